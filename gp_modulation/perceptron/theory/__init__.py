"""Learning curves in the limit of many inputs, from the equations for ρ and J."""
