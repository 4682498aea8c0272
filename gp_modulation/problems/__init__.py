"""A user's own learner, from its code to its settings and its scorer; and the built-in ones."""
