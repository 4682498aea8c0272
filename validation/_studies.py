"""Runs or resumes a study, in a folder that is named after all that produces it.

So runs made by other code, other versions of its libraries or other settings are never reused.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gp_modulation
from gp_modulation.api.jobs import plan_study
from gp_modulation.api.runs import Run
from gp_modulation.common.errors import Failure
from gp_modulation.parallel.team import Team
from gp_modulation.runs.study import Study
from validation import Claim

PACKAGE = Path(gp_modulation.__file__).parent
_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy")
_SHOW_ONLY = ("cli", "report")
"""Folders of the package that no run's result depends on."""


def fingerprint(planned: Study) -> str:
    settings = {name: one.model_dump(mode="json") for name, one in planned.conditions.items()}
    digest = hashlib.sha256(json.dumps([settings, *map(version, _LIBRARIES)]).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        if (name := path.relative_to(PACKAGE)).parts[0] not in _SHOW_ONLY:
            digest.update(name.as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:12]


def conducted(
    planned: Study, watch: Callable[[int, int, str], None] = lambda *_: None
) -> dict[str, list[Run]]:
    """The finished runs of each condition."""
    planned = planned._replace(path=planned.path / fingerprint(planned))
    runs: dict[str, list[Run]] = {}
    for row in planned.conduct(Team(), True, watch).runs:
        if row.state != "finished":
            raise Failure(f"{row.path} has not finished; see: gpmod status {planned.path}")
        runs.setdefault(row.condition, []).append(Run(planned.path / row.path))
    return runs


def study(
    path: Path, config: Any, seeds: Iterable[int], changes: Mapping[str, Any] | None = None
) -> list[Run]:
    (runs,) = conducted(plan_study(config, changes or {}, {}, list(seeds), path)).values()
    return runs


def runs_under(claim: str, results: list[Any], limit: float, wanted: int) -> Claim:
    """That so many of the runs' best programs cost less than the limit, on held-out replicas."""
    costs = sorted(result["cost"] for result in results)
    count = sum(cost < limit for cost in costs)
    ours = f"{count} of {len(costs)}; from {costs[0]:.4f} to {costs[-1]:.4f}"
    return claim, f"{wanted} of {len(costs)}", ours, count >= wanted
