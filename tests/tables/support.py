from pathlib import Path

from gp_modulation.tables.given import GivenTable


def given(table):
    return GivenTable(table, Path(), "task.data")
