"""A problem as a kind of run."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from gp_modulation.problems.settings import ProblemSettings
from gp_modulation.problems.traced import SUFFIX
from gp_modulation.report.kind import Kind
from gp_modulation.runs.configuration import override, settings_from


def configure(
    model: type[ProblemSettings], folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]
) -> ProblemSettings:
    """Only here may `problem` name code, as the user has chosen this configuration.

    The model is that of a stored problem. Code decides its own.
    """
    if str(override(table, changes).get("problem")).endswith(SUFFIX):
        return settings_from(model, folder, table, changes)
    from gp_modulation.problems.loading import traced_settings  # a stored one needs no tracer

    return traced_settings(folder, table, changes)


KIND = Kind(ProblemSettings, configure=partial(configure, ProblemSettings))
