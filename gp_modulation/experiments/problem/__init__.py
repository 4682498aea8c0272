"""Evolving the rules of a user's own learner, which is written in NumPy and run as a trace."""
