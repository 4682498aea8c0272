"""Bullinaria's experiment: evolve the parameters of backpropagation on a binary mapping."""
