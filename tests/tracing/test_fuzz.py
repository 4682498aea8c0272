"""A slice of the random learners of `validation/tracer.py`."""

from collections import Counter

from gp_modulation.tracing.ufuncs import FORMULAS
from validation import tracer


def test_random_learners_agree_with_numpy_or_are_refused():
    counts = Counter(tracer.verdicts(range(101)).values())
    assert not counts[tracer.DIFFERS] and counts[tracer.AGREES] >= 95


def test_a_fault_that_the_checks_missed_would_be_noticed(monkeypatch):
    monkeypatch.setitem(FORMULAS, "absolute", lambda x: 1.001 * FORMULAS["fabs"](x))
    assert tracer.verdict(1) == tracer.REFUSED
    monkeypatch.setattr(tracer, "checked_trace", lambda problem, _: tracer.traces_of(problem).trace)
    assert tracer.verdict(1) == tracer.DIFFERS
