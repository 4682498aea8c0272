"""From the settings of a search for programs to its result, whatever the learner."""
