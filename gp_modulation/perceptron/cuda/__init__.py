"""The fast evaluator on an NVIDIA card. Nothing here is imported unless `cuda` is asked for."""
