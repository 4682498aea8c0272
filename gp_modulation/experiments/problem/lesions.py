"""Lesions: how much a program's cost rises when one input is hidden from one rule.

An input is hidden by putting a constant in its place, the one with which the program does best.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import Output, Query
from gp_modulation.experiments.problem.experiment import ProblemExperiment
from gp_modulation.experiments.problem.programs import problem_entries
from gp_modulation.experiments.programs.cautions import (
    warn_of_rounding,
    warn_of_search_settings,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.output import check_plot_first, task_table
from gp_modulation.language.atoms import Input
from gp_modulation.language.printers import by_rule
from gp_modulation.language.program import Program, expand, substitute
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import gap_cell, print_json, print_table
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer

_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_CHOOSING_REPLICAS, _MEASURING_REPLICAS = 512, 4096
EXPLANATION = (
    "An input is hidden by putting in its place the constant with which the program does best. "
    "The rise is that of the cost."
)
HEADINGS = ("input", "hidden from", "rise in cost", "best constant")


@dataclass(frozen=True)
class Lesion:
    """One input, hidden from one rule."""

    rule: str
    input: str
    rise: float | None = 0.0
    """As a share of the whole program's cost. None if that cost is 0."""
    rise_error: float | None = 0.0
    constant: float | None = None
    """None if the rule does not read this input."""

    def cells(self) -> list[str]:
        if self.constant is None:
            return [self.input, self.rule, "not read", ""]
        rise = gap_cell({"gap": self.rise, "gap_error": self.rise_error})
        return [self.input, self.rule, rise, f"{self.constant:.3g}"]


def _stand_ins(shown: np.ndarray) -> list[float]:
    finite = shown[np.isfinite(shown)]
    typical = np.quantile(finite, _QUANTILES).tolist() if len(finite) else []
    return list(dict.fromkeys([*(float(f"{value:.3g}") for value in typical), 0.0, 1.0]))


def lesions(program: Program, scorer: LearnerScorer, seed: int) -> list[Lesion]:
    """For each input of each rule. Constants are chosen on some replicas, and tried on others."""
    program, found = expand(program), []
    whole = by_rule(program, scorer.language)
    choosing = derive_key(seed, "lesions"), scorer.affordable(_CHOOSING_REPLICAS)
    measuring = derive_key(seed, "traits"), scorer.affordable(_MEASURING_REPLICAS)

    def hidden(rule: str, atom: Input, constant: float) -> Program:
        changed = whole | {rule: substitute(whole[rule], {atom: (constant,)})}
        return sum(changed.values(), ())

    for rule, shown in zip(whole, scorer.situations(program), strict=True):
        for atom in scorer.language.rules[rule]:
            if atom not in whole[rule]:
                found.append(Lesion(rule, atom.name))
                continue
            constants = _stand_ins(shown[atom.name])
            forms = [hidden(rule, atom, constant) for constant in constants]
            best = int(np.argmin(scorer.costs(scorer.forest(forms), *choosing)))
            (score,) = scorer.scores([forms[best]], *measuring, baseline=program)
            found.append(Lesion(rule, atom.name, score.gap, score.gap_error, constants[best]))
    return found


def trait_records(entries: Sequence[Entry], team: Team) -> list[Record]:
    warn_of_unlike_tasks(entries)
    warn_of_rounding(ProblemExperiment, entries)
    records = []
    for entry in entries:
        scorer = ProblemExperiment.scorer(entry.settings, team, True)
        found = list(map(asdict, lesions(entry.program, scorer, entry.settings.seed)))
        records.append({"rule": entry.label, "task": task_table(entry.settings), "lesions": found})
    return records


def print_traits(query: Query, output: Output, team: Team) -> None:
    entries = problem_entries(query)
    if output.plot and len(entries) > 1:
        raise InputError("--plot draws one program")
    check_plot_first(output.plot, 1, team)
    warn_of_search_settings(query)
    records = trait_records(entries, team)
    found = [[Lesion(**row) for row in record["lesions"]] for record in records]
    if plot := output.plot:
        team.lead(lambda: _plot(plot, found[0]))
    if output.as_json:
        print_json(records)
        return
    for entry, own in zip(entries, found, strict=True):
        print(f"{shortened(entry.label, 80)}, on {entry.settings.task_text}")
        print_table(HEADINGS, (lesion.cells() for lesion in own))
        print()
    print(EXPLANATION)


def _plot(path: Path, found: list[Lesion]) -> None:
    from gp_modulation.experiments.problem.figures import lesions_figure
    from gp_modulation.report.curves import save_picture

    save_picture(path, lesions_figure(found))
