"""How a run on recordings speaks of its data and its result."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from gp_modulation.common.digits import brief, counted
from gp_modulation.evolution.learner import Axes, Words
from gp_modulation.problems.recorded.design import NEVER, Design
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.problems.traced import Description

_OUR_KEYS = "subject session order missing split held_out folds examples".split()
_PERSONAL = (
    "Each subject has the same formula with numbers of their own. Those are fitted to the "
    "subject's searched trials, and drawn towards the group's. A subject who is held out whole is "
    "fitted on the first half of their trials, and scored on the rest."
)
_TERMS = {
    "session": "The trials that a subject did in one go. A rule starts each with empty memories.",
    "loss": "What the problem's `step` returns for a trial.",
    "cost": "The mean loss over the scored trials. Lower is better.",
    "held-out": "Kept from the search, from the tuning, and from the choice of the recommended "
    "rule. After ± stands a standard error.",
}


def _trials_of(design: Design, among: np.ndarray, kind: str = "") -> str:
    subjects = counted(len(np.unique(design.subjects[among])), "subject")
    return f"{counted(int(among.sum()), f'{kind}trial')} of {subjects}"


def _split(design: Design, settings: dict[str, Any]) -> str:
    split, folds, is_held_out = settings["split"], settings["folds"], design.folds != NEVER
    if not design.holds_out:
        return "Nothing is held out, so a rule's cost is on the very trials that it was fitted to."
    if folds > 1:
        return f"There are {folds} searches, of which one holds out each of the {split}."
    trials = _trials_of(design, is_held_out)
    if split == "subjects":
        return f"Whole subjects are held out: {trials}."
    if split == "sessions":
        sessions = counted(len(np.unique(design.sessions[is_held_out])), "session")
        return f"Held out are {sessions}: {trials}."
    text = f"The column {split!r} holds out {trials}."
    is_inside = is_held_out[:-1] & ~is_held_out[1:] & (np.diff(design.sessions) == 0)
    if is_inside.any():
        text += " Some stand before searched trials of their session, and the search skips them."
    return text


def preface(description: Description, design: Design) -> str:
    found, lengths = design.found, np.bincount(design.sessions)
    span = f"{lengths.min():,} to {lengths.max():,}" if np.ptp(lengths) else f"{lengths[0]:,}"
    gaps = " and ".join(f"{count:,} for a gap in {name}" for name, count in found.skipped.items())
    return "\n".join(
        [
            f"The recordings have {counted(len(found.names), 'subject')}, "
            f"{counted(len(lengths), 'session')} and {counted(int(lengths.sum()), 'trial')}, "
            f"with {span} to a session.",
            f"The problem reads {', '.join(found.columns)}.",
            f"Trials skipped: {gaps or 'none'}.",
            _split(design, description.settings),
            "The run's folder will hold these columns and the subjects' names, which may be "
            "personal data.",
        ]
    )


def recorded_words(
    usual: Words, description: Description, design: Design, is_personal: bool
) -> Words:
    settings, found = description.settings, design.found
    own = [f"{key} = {value}" for key, value in settings.items() if key not in _OUR_KEYS]
    in_short = ", ".join([description.name, *own, *["personal numbers"] * is_personal])
    everything = np.ones(len(design.folds), bool)
    sample = sample_in_words(design, [0], is_personal)
    if settings["folds"] > 1:
        sample += " in the first fold"
    unit = "subject" if len(found.names) > 1 else "session"
    task = [
        f"The problem is {in_short}.",
        description.paragraphs[0],
        f"It replays {_trials_of(design, everything)}.",
        _split(design, settings),
    ]
    terms = {**usual.terms, **_TERMS} | ({"personal numbers": _PERSONAL} if is_personal else {})
    chance = "chance" if found.log_loss else "rules of 0"
    return usual._replace(
        task=" ".join(filter(None, task)),
        task_in_short=in_short,
        on_errors=f"Errors are over {unit}s, and two cover the truth about 95% of the time.",
        sample=sample,
        has_likelihood=found.log_loss,
        chance=chance,
        verdict=partial(_verdict, chance, design.holds_out),
        axes=Axes(
            "scored trial of the session",
            "mean loss (lower is better)",
            "The mean loss over the sessions that last so long. Where those are few, neighbouring "
            "trials are averaged.",
        ),
        terms=terms,
        source="",
    )


def sample_in_words(design: Design, folds: Iterable[int], is_personal: bool) -> str:
    scored = np.any([design.is_scored(fold, is_personal) for fold in folds], axis=0)
    return _trials_of(design, scored, "held-out " if design.holds_out else "")


def _verdict(chance: str, holds_out: bool, result: RecordedResult, usual: str) -> str:
    """To beat a known program means nothing, unless the rule also beats chance."""
    if not holds_out:
        return (
            f"The {result.answer_name} program has a cost of {brief(result.answer.cost)}. Nothing "
            "was held out, so that flatters it, and it cannot be compared with the known programs."
        )
    if not (result.to_chance and result.chance) or result.answer.is_mostly_clipped:
        return usual
    if not result.beats_chance:
        return (
            f"On the held-out trials, the {result.answer_name} program cannot be shown to beat "
            f"{chance}. The recordings may be too few, or may hold no pattern that the rule's "
            "inputs can show."
        )
    if result.score is None:
        return f"{usual} With {chance}, the cost is {brief(result.chance.cost)}."
    level = math.exp(-result.chance.cost)
    return f"{usual} It scores {result.score:.4f}, where chance is {level:.4f}."
