"""The learner of the `classifier` problem, for one life on the rows of a real table."""
