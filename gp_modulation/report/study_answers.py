"""Whether what a study found is real, in sentences and tables."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from gp_modulation.analysis.seeds import Contrast, Spread
from gp_modulation.common.digits import brief, gap_text, with_error
from gp_modulation.common.text import listed, shortened
from gp_modulation.evolution.evidence import Agreed, Evidence, Findings
from gp_modulation.evolution.learner import Learner, Words
from gp_modulation.report.contents import Table
from gp_modulation.report.tables import condition_title

_MOST_NAMED, _MOST_PIECES, _LONGEST_PIECE = 4, 12, 120
_PLURALS = {"term": "terms", "memory": "memories", "input": "inputs"}


def on_seeds(words: Words) -> str:
    """What an error over the seeds covers."""
    if words.sample or words.on_errors:
        return "An error over seeds covers the luck of the search, and not the choice of the data."
    return "An error over seeds covers the luck of the search, and that of the lives."


def rival_name(learner: Learner) -> str:
    if learner.tunes_known:
        return "the best tuned known program"
    return learner.words.rivals.get(str(learner.baseline), f"'{learner.baseline}'").split(",")[0]


def quantity_name(found: Evidence, learner: Learner) -> str:
    if found.quantity == "cost":
        return "cost"
    if found.quantity == "gap" and learner.tunes_known:  # a run from before there was tuning
        return f"gap to '{learner.baseline}'"
    return f"gap to {rival_name(learner)}"


def _writer(found: Evidence) -> Callable[[float], str]:
    return brief if found.quantity == "cost" else gap_text


def _p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def how_surely(contrasts: Sequence[Contrast]) -> str:
    """Whether the leader's lead is more than luck."""

    def others(own: Sequence[Contrast]) -> str:
        if len(own) > _MOST_NAMED:
            return f"{len(own):,} of the other conditions"
        return listed(
            f"{condition_title(one.other)} (lower on {one.wins} of {one.lead.seeds} seeds, "
            f"{_p_text(one.p_value or 0)})"
            for one in own
        )

    tested = [one for one in contrasts if one.p_value is not None]
    sentences = []
    if sure := [one for one in tested if one.is_sure]:
        sentences.append(f"It is clearly better than {others(sure)}.")
    if unsure := [one for one in tested if not one.is_sure]:
        sentences.append(f"These seeds cannot tell it from {others(unsure)}.")
    if len(tested) < len(contrasts):
        sentences.append("One seed cannot tell a better setting from luck, so run more.")
    return " ".join(sentences)


def comparison(found: Evidence, learner: Learner) -> str:
    """The verdict on several conditions."""
    quantity, written = quantity_name(found, learner), _writer(found)
    if found.is_clipped:
        return "The conditions cannot be compared, since some of their costs are mostly clipped."
    if not found.is_one_task and found.quantity == "cost":
        return "The conditions face different tasks, so their costs cannot be compared."
    if not found.contrasts:
        return "The conditions cannot be compared until they have finished the same seeds."
    leader, nearest = found.contrasts[0].leader, found.contrasts[0].other
    own, other = (written(found.conditions[name].spread.mean) for name in (leader, nearest))
    text = (
        f"The mean {quantity} is lowest with {condition_title(leader)}: {own}, against {other} "
        f"with {condition_title(nearest)}. {how_surely(found.contrasts)}"
    )
    if not found.is_one_task:
        text += " The tasks differ, so this compares the gaps, and not the costs."
    return text


def on_spread(found: Evidence, spread: Spread, learner: Learner) -> str:
    """The verdict on one condition."""
    subject = f"The best {learner.words.noun}'s {quantity_name(found, learner)}"
    written = _writer(found)
    if found.is_clipped:
        return "Some runs cannot be judged, since their costs are mostly clipped."
    if not spread.interval:
        return f"{subject} is {written(spread.mean)}. One seed cannot show how much of it is luck."
    low, high = map(written, spread.interval)
    return (
        f"{subject} is {written(spread.mean)} on average over {spread.seeds:,} seeds, with a 95% "
        f"interval from {low} to {high}."
    )


def on_recurrence(findings: Findings, noun: str) -> str:
    seeds, parts = findings.spread.seeds, []
    has_rules = len({one.rule for one in findings.recurring}) > 1
    for kind, plural in _PLURALS.items():
        common = [one for one in findings.recurring if one.kind == kind and one.seeds > seeds / 2]
        texts = [
            f"{shortened(one.text, _LONGEST_PIECE)}{f' in {one.rule}' if has_rules else ''} "
            f"(in {one.seeds})"
            for one in common[:_MOST_PIECES]
        ]
        if texts:
            parts.append(f"the {kind if len(texts) == 1 else plural} {listed(texts)}")
    if not parts:
        return f"No term or input stands in most of the {seeds} seeds' {noun}s."
    text = f"Most of the {seeds} seeds' {noun}s have {'; '.join(parts)}."
    return f"{text} A # is any positive number." if "#" in text else text


def on_agreement(agreed: Agreed, seeds: int, learner: Learner) -> str:
    rival = ""
    if agreed.rival_cost is not None:
        rival = f", against {brief(agreed.rival_cost)} for {rival_name(learner)}"
    return (
        f"The simplest {learner.words.noun} that most seeds agree on was found by "
        f"{len(agreed.seeds)} of {seeds}, each with its own numbers. Its mean cost is "
        f"{brief(agreed.cost)}{rival}. In seed {agreed.seeds[0]} it is:"
    )


def conditions_table(found: Evidence, learner: Learner, good_runs: Mapping[str, str]) -> Table:
    written = _writer(found)
    mean = with_error if found.quantity == "cost" else partial(gap_text, scale=None)
    spreads = {name: own.spread for name, own in found.conditions.items()}
    rows = [
        [condition_title(name), good_runs[name], mean(one.mean, one.standard_error)]
        + [written(value) for value in (one.lowest, one.median, one.highest)]
        for name, one in spreads.items()
    ]
    note = (
        f"Each figure is the {quantity_name(found, learner)}, of a finished run's best "
        f"{learner.words.noun}. {on_seeds(learner.words)}"
    )
    headings = ["condition", "good runs", "mean", "lowest", "median", "highest"]
    return Table("The conditions", headings, rows, note)


def contrasts_table(found: Evidence) -> Table:
    written = _writer(found)
    rows = [
        [
            condition_title(one.other),
            written(one.lead.mean),
            " to ".join(map(written, one.lead.interval or ())),
            f"{one.wins} of {one.lead.seeds}",
            "" if one.p_value is None else _p_text(one.p_value),
        ]
        for one in found.contrasts
    ]
    leader = condition_title(found.contrasts[0].leader) if rows else ""
    note = (
        f"Each condition against {leader}, seed by seed, with a paired t-test. The test and the "
        "interval allow for the number of pairs of conditions, by Bonferroni's correction."
    )
    headings = ["condition", "higher by", "95% interval", "seeds on which it is higher", "test"]
    return Table("Which is better", headings, rows, note)


def recurrence_table(found: Evidence, noun: str) -> Table:
    """Without what only one seed has found."""
    counts = {
        name: {(one.kind, one.rule, one.text): one.seeds for one in own.recurring}
        for name, own in found.conditions.items()
    }
    pieces = list(dict.fromkeys(key for own in counts.values() for key in own if own[key] > 1))
    pieces.sort(key=lambda key: -sum(own.get(key, 0) for own in counts.values()))
    rows = []
    for kind in _PLURALS:
        for key in [key for key in pieces if key[0] == kind][:_MOST_PIECES]:
            cells = (
                f"{counts[name].get(key, 0)} of {own.spread.seeds}"
                for name, own in found.conditions.items()
            )
            rows.append([shortened(key[2], _LONGEST_PIECE), f"{kind} of {key[1]}", *cells])
    note = (
        f"In how many seeds' {noun}s each piece stands. The formulas are multiplied out, and a "
        "term keeps only the sign of its factor. A # is any positive number. A piece that no two "
        f"seeds share is left out, and at most {_MOST_PIECES} of a kind are shown."
    )
    return Table("What recurs", ["piece", "kind", *map(condition_title, counts)], rows, note)
