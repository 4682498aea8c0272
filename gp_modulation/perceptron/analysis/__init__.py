"""What a perceptron's rule senses, when populations learn to sense it, and where a rule holds."""
