"""Settings, run directories, and the loop that drives an experiment from step to step."""
