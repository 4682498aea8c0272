"""Rules beside what lies beyond the language: the Bayesian learners, and the large-N theory.

A name that is no program stands as a `Subject` whose program is empty.
"""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from gp_modulation import jobs
from gp_modulation.errors import InputError
from gp_modulation.language.program import Program
from gp_modulation.perceptron.bayes import LEARNERS, bayes_score, check_task
from gp_modulation.perceptron.score import Score
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.directory import holds_run
from gp_modulation.runs.team import Team
from gp_modulation.subjects import Subject, resolve
from gp_modulation.theory.environment import CURVES, Environment

if TYPE_CHECKING:
    from gp_modulation.theory.prediction import Prediction

Assess = Callable[[Sequence[Program], Task, int, Team], list[Score]]


def simulated(rule: str) -> Subject:
    """A rule, or one of the Bayesian learners."""
    hint = "is a curve of gpmod theory; evaluate takes variational, bayes-scalar or bayes-full"
    return _resolve(rule, LEARNERS, hint)


def theoretical(rule: str) -> Subject:
    """A rule, or one of the theory's own curves."""
    hint = "is simulated by gpmod evaluate; theory takes optimal, bayes or gibbs"
    return _resolve(rule, CURVES, hint)


def _resolve(rule: str, names: tuple[str, ...], hint: str) -> Subject:
    word = rule.strip().lower().replace("_", "-")
    if word in LEARNERS + CURVES and not holds_run(rule):
        if word not in names:
            raise InputError(f"'{word}' {hint}")
        return Subject(word, ())
    try:
        return resolve(rule)
    except InputError:
        for name in get_close_matches(word[:100], names, n=1, cutoff=0.8):
            raise InputError(f"unknown rule '{rule.strip()}': did you mean '{name}'?") from None
        raise


def refuse_card(team: Team, work: str) -> None:
    if team.device != "cpu":
        raise InputError(f"{work} has no kernel for the device {team.device!r}; use the CPU")


def scores(
    subjects: Sequence[Subject], task: Task, seed: int, team: Team, assess: Assess = jobs.assess
) -> list[Score]:
    """Each subject's score on one task. `assess` scores those that are programs."""
    learners = dict.fromkeys(subject.label for subject in subjects if not subject.program)
    for name in learners:
        refuse_card(team, name)
        check_task(name, task, task.replicas)
    programs = [subject.program for subject in subjects if subject.program]
    assessed = iter(assess(programs, task, seed, team) if programs else ())
    learned = {name: bayes_score(name, task, task.replicas, seed, team) for name in learners}
    return [next(assessed) if subject.program else learned[subject.label] for subject in subjects]


def predictions(
    subjects: Sequence[Subject],
    config: str | None,
    changes: Mapping[str, Any],
    times: Sequence[float] | None,
    team: Team,
) -> list["Prediction"]:
    """Each subject's large-N curve, in the environment of its own task."""
    from gp_modulation.theory.prediction import TIMES, checked_times, predict  # SciPy is slow

    refuse_card(team, "theory")
    t = checked_times(TIMES if times is None else times)
    environments: dict[int, Environment] = {}
    for task, _, places in jobs.group_by_task(subjects, config, changes):
        environments |= dict.fromkeys(places, Environment.of(task))
    work = [(s.program or s.label, environments[place]) for place, s in enumerate(subjects)]
    for rule, environment in work:
        environment.admit(rule)
    # One after another: the arrays are so small that threads would only wait for each other.
    return [predict(rule, environment, t, team.halt) for rule, environment in work]
