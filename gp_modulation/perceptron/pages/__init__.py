"""The sections and figures of a page that are the perceptron's own."""
