"""What every kernel stands on: compilation, the vector type, functions and random streams."""
