"""What the page holds for a run, and for a study, of the second experiment."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean, median
from typing import Any, get_args

from gp_modulation.analysis.seeds import contrasts
from gp_modulation.backprop.answer import age_text, answer, task_in_words
from gp_modulation.backprop.cross_entropy import DWARFING, Likeness, likeness
from gp_modulation.backprop.figures import MeasuredRun, run_figures, study_figures
from gp_modulation.backprop.genes import OFFSETS
from gp_modulation.backprop.genotypes import history_of, measure_run
from gp_modulation.backprop.records import LAST_AGE, BackpropResult
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.backprop.summary import result_tables, stuck_text
from gp_modulation.common.digits import counted
from gp_modulation.common.text import listed
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Answer, Contents, Equations, MemberPage, Table
from gp_modulation.report.pages import Pages
from gp_modulation.report.study_answers import how_surely
from gp_modulation.report.tables import condition_title
from gp_modulation.runs.directory import CHECKPOINTS, RunDirectory

_SOURCE = (
    "The experiment follows John A. Bullinaria, “Evolving Efficient Learning Algorithms for Binary "
    "Mappings”. That is “the paper” on this page."
)
_TERMS = {
    "mapping": "A table of binary input patterns, each with the binary outputs to be learnt.",
    "SSE, CE": (
        "The two costs that backpropagation can descend. With squared error (SSE) the error signal "
        "of an output o with the target t is (t − o)·o·(1 − o). With cross-entropy (CE) it is "
        "t − o."
    ),
    "year, age": (
        "In a year each network trains for a fixed number of passes through the patterns. Then "
        "some die, and children of the others take their place. A network's age is its years of "
        "training. A child inherits genes, and no weights."
    ),
    "gene": (
        "A number that a network inherits and that sets how it learns, such as a learning rate η. "
        "A gene that is held does not evolve."
    ),
    "spo1": (
        "The sigmoid prime offset of the hidden units. It is added to their slope h·(1 − h), so "
        "that a saturated unit still learns."
    ),
    "spo2": (
        "The same for the outputs, added to o·(1 − o). Beyond 0.25 it outweighs that slope, and "
        f"squared error is partly cross-entropy. From {DWARFING:g} on, it counts as cross-entropy."
    ),
    "toff": (
        "The target offset. The targets 0 and 1 become toff and 1 − toff, which keeps the outputs "
        "from saturating."
    ),
    "neutral": "A gene that nothing reads. It shows how far chance alone moves a gene.",
    "error": "An output that is more than 0.2 from its target.",
    "solving age": (
        "The age by which half of the networks have been free of errors, when the evolved genes "
        f"are trained from new weights. Lower is better, and training stops at {LAST_AGE}."
    ),
    "stuck share": (
        f"Of the outputs that are still wrong at age {LAST_AGE}, the share that is wrong by over "
        "0.99. There squared error has almost no slope left to learn from."
    ),
}


def measured_run(run: RunDirectory, settings: BackpropSettings, team: Team) -> MeasuredRun | None:
    """By its result or, until there is one, by its newest checkpoint."""
    result = run.result(BackpropResult)
    if result is None and run.steps_in(CHECKPOINTS):
        result = measure_run(run, settings, team)
    return MeasuredRun(settings, history_of(run, result), result) if result else None


def _summary(settings: BackpropSettings, result: BackpropResult) -> Contents:
    tables = result_tables(settings, result)[::-1]
    return Contents(answer(settings, result), tables=tables, terms=_TERMS, source=_SOURCE)


def _run_contents(directory: RunDirectory, settings: BackpropSettings, team: Team) -> Contents:
    if run := measured_run(directory, settings, team):
        return _summary(settings, run.result)._replace(figures=run_figures(run))
    return Contents()


def _study_contents(
    runs: Iterable[tuple[str, RunDirectory, BackpropSettings]], team: Team
) -> Contents:
    members: dict[Path, MemberPage] = {}
    begun, finished = dict[str, list[MeasuredRun]](), dict[str, list[MeasuredRun]]()
    for name, directory, settings in runs:
        if run := measured_run(directory, settings, team):
            page = MemberPage(_cells(settings, run.result), _summary(settings, run.result))
            members[directory.path] = page
            begun.setdefault(name, []).append(run)
            if run.is_finished:
                finished.setdefault(name, []).append(run)
    unfinished = len(members) - sum(map(len, finished.values()))
    note = f"The figures include the newest population of each unfinished run, {unfinished} in all."
    return Contents(
        _study_answer(finished) if finished else None,
        members=members,
        tables=[_conditions_table(finished)],
        figures=study_figures(begun),
        on_figures=note if unfinished else "",
        terms=_TERMS,
        source=_SOURCE,
    )


def _cells(settings: BackpropSettings, result: BackpropResult) -> dict[str, Any]:
    evolved = [name for name in OFFSETS if name not in settings.learning.held]
    return {
        "solving age": age_text(result.solving_age),
        "stuck share": stuck_text(result),
        **{name: f"{result.genes[name]:.3g}" for name in evolved},
        "error signal": Equations(answer(settings, result).formulas),
    }


def _median_age(runs: list[MeasuredRun]) -> float:
    """Infinite if half of the runs or more have no solving age."""
    return median(run.result.solving_age or float("inf") for run in runs)


def _solved(runs: list[MeasuredRun]) -> str:
    return f"{sum(run.result.solving_age is not None for run in runs)} of {len(runs)}"


def _conditions_table(finished: dict[str, list[MeasuredRun]]) -> Table:
    rows = [
        [condition_title(name), own[0].settings.condition, _solved(own), age_text(_median_age(own))]
        for name, own in finished.items()
    ]
    headings = "condition", "in words", "runs that learn the mapping", "median solving age"
    return Table("The conditions", headings, rows, "Only finished runs count.")


def _study_answer(finished: dict[str, list[MeasuredRun]]) -> Answer:
    runs = [run for own in finished.values() for run in own]
    verdict = (
        f"In {_solved(runs)} finished runs, half of the evolved networks learn the mapping "
        f"within {LAST_AGE} years of training."
    )
    if len(finished) > 1:
        verdict = f"{_comparison(finished)} {verdict}"
    elif _median_age(runs) <= LAST_AGE:
        verdict += f" The median solving age is {_median_age(runs):g}."
    return Answer("", verdict, remarks=_on_turning(runs))


def _comparison(finished: dict[str, list[MeasuredRun]]) -> str:
    never = LAST_AGE + 1
    ages = {
        name: {run.settings.seed: run.result.solving_age or never for run in own}
        for name, own in finished.items()
    }
    if not (found := contrasts(ages)):
        return "The conditions cannot be compared until they have finished the same seeds."
    leader = found[0].leader
    if min(ages[leader].values()) == never:
        return "No condition is better, since none has a solving age."
    text = (
        f"The mean solving age is lowest with {condition_title(leader)}: "
        f"{fmean(ages[leader].values()):.3g}. {how_surely(found)}"
    )
    if any(never in own.values() for own in ages.values()):
        text += f" A run that has no solving age counts as {never}."
    return text


def _on_turning(runs: list[MeasuredRun]) -> list[str]:
    """The runs of squared error, apart by whether spo2 could evolve."""
    openings = {
        False: "Has squared error turned into cross-entropy? Of the {} in which spo2 evolved",
        True: "Does squared error act as cross-entropy? Of the {} in which spo2 was held",
    }
    squared, remarks = [run for run in runs if run.settings.learning.cost == "sse"], []
    for is_held, opening in openings.items():
        if own := [run for run in squared if ("spo2" in run.settings.learning.held) == is_held]:
            counts = Counter(likeness(run.result.genes["spo2"]) for run in own)
            each = listed(f"{word} in {counts[word]}" for word in get_args(Likeness))
            remarks.append(f"{opening.format(counted(len(own), 'run'))}, {each}.")
    return remarks


PAGES = Pages(_run_contents, _study_contents, task_in_words)
