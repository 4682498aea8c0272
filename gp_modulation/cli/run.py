"""`gpmod run`."""

from argparse import Namespace
from pathlib import Path

from gp_modulation.cli.common import changes, print_next_steps, progress, report_step
from gp_modulation.experiments import jobs
from gp_modulation.experiments.kind import ExperimentKind
from gp_modulation.experiments.registry import experiment_class, load_settings
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import print_answer, print_paragraph
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.loop import step_name
from gp_modulation.runs.settings import RunSettings


def command(arguments: Namespace, team: Team) -> None:
    settings = team.lead(lambda: load_settings(arguments.config, changes(arguments)))
    conduct(settings, arguments.out, team, arguments.resume)


def conduct(settings: RunSettings, out: Path | None, team: Team, resume: bool) -> None:
    kind, note = experiment_class(settings.experiment), ""
    with progress(step_name(kind), team) as show:

        def watch(done: int, total: int, record: Record | None) -> None:
            nonlocal note
            note = kind.describe(record) if record else note
            show(done, total, note)

        path, result = jobs.conduct_run(settings, out, team, resume, watch)
    if team.rank == 0:
        _print_ending(kind, settings, result, path, Team(team.threads))


def _print_ending(
    kind: type[ExperimentKind], settings: RunSettings, result: Record, path: Path, team: Team
) -> None:
    print_paragraph(kind.task_in_words(settings))
    print()
    kind.print_tables(settings, result)
    print(flush=True)
    print_answer(kind.answer(settings, result, team))
    print(f"\nSaved in {path}")
    print_next_steps([report_step(path), *kind.advice(settings, result)])
