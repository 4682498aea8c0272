"""The first paper's experiment: evolving the perceptron's modulation function."""
