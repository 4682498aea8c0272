TINY = {
    "evolution.population": 12,
    "evolution.generations": 3,
    "final.choose_replicas": 16,
    "final.check_replicas": 4,
    "final.report_replicas": 16,
}
"""Settings of a run that is only there to be handled."""
FEW = {"task.replicas": 4, "task.examples": 10}
