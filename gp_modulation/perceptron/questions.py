"""What can be asked only about the perceptron's rules: their transfer, and their theory."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.cautions import warn_of_rounding, warn_of_unlike_tasks
from gp_modulation.evolution.entries import Entry, by_task, score_entries
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.transfer import neighbours
from gp_modulation.perceptron.bound import bound_caveat
from gp_modulation.perceptron.evaluator import refuse_gpu
from gp_modulation.perceptron.language import BAYES_LEARNERS
from gp_modulation.perceptron.settings import ModulationSettings
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text

if TYPE_CHECKING:
    from gp_modulation.perceptron.theory.prediction import Prediction


class Transfer(NamedTuple):
    """A rule's score on its own task, and on each neighbouring one."""

    label: str
    own: Score
    elsewhere: dict[Task, Score]

    def as_json(self) -> dict[str, Any]:
        keys = {"dimension", "examples", "label_noise"}
        rows = [
            t.model_dump(include=keys) | s.figures().as_json() for t, s in self.elsewhere.items()
        ]
        return {"rule": self.label, **self.own.as_json(), "transfer": rows}


def perceptron_settings(
    entry: Entry, refusal: str = "theory is for the perceptron"
) -> ModulationSettings:
    if not isinstance(entry.settings, ModulationSettings):
        raise InputError(refusal)
    return entry.settings


def transfers(entries: Sequence[Entry], team: Team) -> list[Transfer]:
    """A mixture's neighbours are those of its first part."""
    refusal = worded(
        "--transfer is for the perceptron; use --vary task.KEY=A,B",
        "transfer is for the perceptron; call evaluate with other settings",
    )
    warn_of_unlike_tasks(entries)
    warn_of_rounding(entries)
    elsewhere: list[dict[Task, Score]] = [{} for _ in entries]
    for places in by_task(entries):
        settings = perceptron_settings(entries[places[0]], refusal)
        programs = [entries[place].formula() for place in places]
        tasks = list(dict.fromkeys([*settings.tasks, *neighbours(settings.tasks[0])]))
        if caveat := bound_caveat(max(tasks, key=lambda task: task.examples / task.dimension)):
            logging.getLogger(__name__).warning(caveat)
        for task in tasks:
            there = settings.under(task.model_dump())
            scores = score_entries([Entry("", program, there) for program in programs], team)
            for place, score in zip(places, scores, strict=True):
                elsewhere[place][task] = score
    labels = (entry.label for entry in entries)
    return list(map(Transfer, labels, score_entries(entries, team), elsewhere))


def by_environment(entries: Sequence[Entry]) -> list[Entry]:
    """An entry on a mixture gives way to one for each of its parts that the theory tells apart."""
    found = []
    for entry in entries:
        pairs = zip(perceptron_settings(entry).parts, entry.settings.conditions, strict=True)
        distinct = {Environment.of(part.task): (part, condition) for part, condition in pairs}
        for part, condition in distinct.values():
            note = f", {condition_text(condition)}" if len(distinct) > 1 else ""
            found.append(Entry(entry.label + note, entry.program or part.read(entry.label), part))
    return found


def predictions(
    entries: Sequence[Entry], times: Sequence[float] | None, team: Team
) -> list["Prediction"]:
    """Each entry's large-N curve, in the environment of its own task."""
    from gp_modulation.perceptron.theory.prediction import TIMES, checked_times, predict  # SciPy

    refuse_gpu(team, "theory")
    t, work = checked_times(TIMES if times is None else times), []
    if len(by_environment(entries)) > len(entries):
        raise InputError("the theory takes one part of this mixture at a time: set its task's keys")
    for entry in entries:
        name = entry.label.partition(",")[0].lower().replace("_", "-")
        if name in BAYES_LEARNERS:
            commands = worded("gpmod evaluate; theory", "evaluate; predict")
            raise InputError(f"'{name}' is simulated by {commands} takes optimal, bayes or gibbs")
        rule, environment = entry.program or name, Environment.of(entry.settings.parts[0].task)
        environment.admit(rule)
        work.append((rule, environment))
    # One after another: the arrays are so small that threads would only wait for each other.
    return [predict(rule, environment, t, team.halt) for rule, environment in work]
