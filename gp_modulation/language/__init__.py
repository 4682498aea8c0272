"""The language of modulation functions: atoms, text in and out, DEAP trees, machine code."""
