"""Questions about backprop runs, which hold genes and no rule."""

from gp_modulation.api.kinds import load_settings, run_settings
from gp_modulation.api.query import Query
from gp_modulation.backprop import export
from gp_modulation.backprop.genotypes import measure_run, median_genes
from gp_modulation.backprop.records import BackpropResult
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.callers import warn_of_ignored, worded
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.reading import RuleSource, is_run
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory, holds_study
from gp_modulation.runs.settings import flatten


def _on_their_own() -> InputError:
    others = worded("rules, --file or --reference", "rules or reference=")
    return InputError(f"evaluate backprop runs on their own: without {others}")


def opened(path: RuleSource, query: Query) -> tuple[RunDirectory, BackpropSettings]:
    """The run, and the settings that it is to be measured under."""
    if isinstance(path, str) and holds_study(path):
        advice = worded("name its runs, or use gpmod report", "pass its .runs, or call .report()")
        raise InputError(f"{path} is a study of backprop; {advice}")
    if not (is_run(path) and isinstance(run_settings(RunDirectory(path)), BackpropSettings)):
        raise _on_their_own()
    run, config, changes = RunDirectory(path), query.config, query.changes
    settings = load_settings(config, changes) if config else run_settings(run, changes)
    if not isinstance(settings, BackpropSettings):
        raise InputError(f"{path} needs a configuration of the backprop experiment")
    return run, settings


def measured(
    query: Query, team: Team, reference: bool, is_varied: bool
) -> list[tuple[BackpropSettings, BackpropResult]]:
    """How the newest genes of each of the query's runs learn."""
    runs = team.lead(lambda: [opened(path, query) for path in query.rules])
    if query.file or reference:
        raise _on_their_own()
    if is_varied:
        vary, instead = worded("--vary", "vary="), worded("--set", "settings=")
        raise InputError(f"{vary} is for rules; for a backprop run, use {instead} for each value")
    of_the_search = ("evolution.", "checkpoint.")
    ignored = (key for key in flatten(query.changes) if key.startswith(of_the_search))
    warn_of_ignored(ignored, "nothing is evolved here")
    return [(settings, measure_run(run, settings, team)) for run, settings in runs]


def exported(path: RuleSource, form: str, year: int | None = None) -> str:
    run, settings = opened(path, Query([path]))
    if form != "python":
        advice = worded("--format python", '"python"')
        raise InputError(f"a backprop run has no {form} form; use {advice}")
    return export.python_module(settings.learning, median_genes(run, year)[1])
