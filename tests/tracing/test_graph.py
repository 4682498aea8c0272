"""A stored graph is input like any other, and becomes machine code, so damage must be refused."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_modulation.common.errors import InputError
from gp_modulation.language.parser import parse_program
from gp_modulation.tracing.graph import Trace
from tests.tracing.graphs import LANGUAGE, RULES, random_trace, scorer_of

PACKED = random_trace(1, operations=6).pack()
PROGRAM = parse_program("F = a, G = b", LANGUAGE)


def test_a_trace_outlives_a_change_to_the_table_of_kinds():
    last = len(PACKED["kind_names"]) - 1
    turned = {name: last - array for name, array in PACKED.items() if name.endswith("_kinds")}
    again = Trace.unpack(PACKED | turned | {"kind_names": PACKED["kind_names"][::-1]}, RULES).pack()
    assert all(np.array_equal(again[name], PACKED[name]) for name in PACKED)


@settings(max_examples=120)
@given(
    name=st.sampled_from([name for name in PACKED if name != "kind_names"]),
    place=st.integers(0, 999),
    value=st.sampled_from([-2, -1, 0, 1, 3, 5, 20, 10**6, 2**62, "cut", "missing", "text"]),
)
def test_a_damaged_trace_is_refused_or_is_safe_to_run(name, place, value):
    arrays = PACKED | {name: PACKED[name].copy()}
    if value == "missing":
        del arrays[name]
    elif value == "cut":
        arrays[name] = arrays[name][..., :-1]
    elif value == "text":
        arrays[name] = arrays[name].astype(str)
    else:
        arrays[name].flat[place % arrays[name].size] = value
    try:
        scorer = scorer_of(Trace.unpack(arrays, RULES), examples=2)
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert 0 <= scorer.scores([PROGRAM], np.uint64(1), 16)[0].cost <= 1e4
