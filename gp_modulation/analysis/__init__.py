"""Questions about a rule, whatever its learner."""
