"""What all experiments that evolve programs share, whatever their learner."""
