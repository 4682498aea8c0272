"""The second paper's experiment: evolving the settings of backpropagation."""
