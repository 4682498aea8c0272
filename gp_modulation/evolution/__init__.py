"""The first experiment: genetic programming of the modulation function."""
