"""`gpmod evaluate` for programs, whatever their learner."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import EvaluateOptions, Query
from gp_modulation.experiments.programs.cautions import (
    warn_of_caveats,
    warn_of_rounding,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.experiments.programs.output import (
    check_plot_first,
    score_as_json,
    score_cells,
    score_headings,
    task_table,
)
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import print_json, print_key, print_table
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.mixture import whole_score
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text

if TYPE_CHECKING:
    from gp_modulation.experiments.programs.experiment import ProgramExperiment
    from gp_modulation.report.curves import Curve

    Kind = type[ProgramExperiment]


def score_entries(
    kind: "Kind", entries: Sequence[Entry], team: Team, reference: bool = False
) -> list[Score]:
    """Each entry's score on its own task or mixture."""
    scores: dict[int, Score] = {}
    for places in by_task(entries):
        settings, table = entries[places[0]].settings, []
        examples = sum(part.task.examples for part in settings.parts)
        require_memory(32 * len(places) * examples, f"the curves of {len(places):,} rules")
        for number, part in enumerate(settings.parts):
            group = [replace(entries[place], settings=part) for place in places]
            found = kind.task_scores(group, team, number, reference)
            table.append([replace(score, task=task_table(part)) for score in found])
        for place, parts in zip(places, zip(*table, strict=True), strict=True):
            whole = whole_score(parts) if settings.mixture else parts[0]
            scores[place] = replace(whole, task=task_table(settings))
    return [scores[place] for place in range(len(entries))]


def evaluate(kind: "Kind", query: Query, options: EvaluateOptions, team: Team) -> None:
    entries = kind.entries(query)
    check_plot_first(options.plot, sum(len(entry.settings.parts) for entry in entries), team)
    warn_of_unlike_tasks(entries)
    scores = score_entries(kind, entries, team, options.reference)
    if not options.reference:
        warn_of_caveats(entries, scores)
        warn_of_rounding(kind, entries)
    if plot := options.plot:
        team.lead(lambda: _plot(kind, plot, entries, scores))
    if options.as_json:
        print_json([score_as_json(e.label, s) for e, s in zip(entries, scores, strict=True)])
        return
    for number, places in enumerate(by_task(entries)):
        print(end="\n" if number else "")
        labels = [shortened(entries[place].label) for place in places]
        _print_group(kind, entries[places[0]].settings, labels, [scores[p] for p in places])
    print_key(f"Fitness is minus the cost, so higher is better. {kind.quantities_key}")


def _print_group(kind: "Kind", settings: Any, labels: list[str], scores: Sequence[Score]) -> None:
    """A mixture's table is followed by one for each part."""
    ages = {} if settings.mixture else kind.tabulated_ages(settings.task)
    replicas = settings.task.replicas
    print(f"{settings.task_text}, {replicas:,} {'replicas' if replicas > 1 else 'replica'}")
    print_table(
        [kind.noun, *score_headings(settings, "fitness"), *ages],
        (
            [label, *score_cells(settings, score.figures(), "fitness")]
            + [f"{score.curve[age - 1]:#.4g}" for age in ages.values()]
            for label, score in zip(labels, scores, strict=True)
        ),
    )
    for number, part in enumerate(settings.parts if settings.mixture else ()):
        print()
        _print_group(kind, part, labels, [score.parts[number] for score in scores])


def curves_of(kind: "Kind", label: str, settings: Any, score: Score) -> list["Curve"]:
    """The learning curve, or one for each part of a mixture."""
    from gp_modulation.report.curves import Curve

    parts = zip(settings.parts, settings.conditions, score.parts or [score], strict=True)
    return [
        Curve.simulated(label, found, kind.examples_a_unit(part.task), condition_text(condition))
        for part, condition, found in parts
    ]


def _plot(kind: "Kind", path: Path, entries: list[Entry], scores: list[Score]) -> None:
    """The title names the task. Where there are several, each curve's note names its own."""
    from gp_modulation.report.curves import save_plot

    curves, is_one_task = [], len(by_task(entries)) == 1
    for entry, score in zip(entries, scores, strict=True):
        own = curves_of(kind, entry.label, entry.settings, score)
        for curve, part in zip(own, entry.settings.parts, strict=True):
            curves.append(curve if is_one_task else curve._replace(note=part.task_text))
    title = entries[0].settings.task_text if is_one_task else "Each on a task of its own"
    save_plot(path, curves, kind.quantities(), title)
