"""The fast evaluator on an NVIDIA GPU. Nothing here is imported unless `cuda` is asked for."""
