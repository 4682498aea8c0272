"""A user's learner: from plain NumPy to a graph, and from that graph to a fast scorer."""
