import gzip
import io
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

import gp_modulation as gpm
from gp_modulation.common.errors import InputError
from gp_modulation.tables.labelled import features_and_labels
from gp_modulation.tables.reader import text_table
from gp_modulation.tables.views import frame_of, mapping_of, numbers_of
from tests.support import SMALL, flags
from tests.tables.support import given

DECIMALS = "0.5,1.5\n0.7,2.1\n0.2,0.9\n"
ROWS = [[0.5, 1.5], [0.7, 2.1], [0.2, 0.9]]
TRIALS = "who,Pair,choice\n1,Ab ,1\n1,CD,0\n1,NA,NA\n2,CD,1\n"


def numbers(text):
    return numbers_of(text_table(text)).tolist()


def frame(text):
    return frame_of(text_table(text))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (DECIMALS, [0, 1]),
        ("0,1\n" + DECIMALS, ["0", "1"]),
        ("# From the rig\n# a b\n" + DECIMALS.replace(",", " "), ["a", "b"]),
        ("# From the rig\n# 3 2\na b\n" + DECIMALS.replace(",", "   "), ["a", "b"]),
        (",x,y\n0,0.5,1.5\n1,0.7,2.1\n2,0.2,0.9\n", ["x", "y"]),
        ('"","x","y"\n"Ada",0.5,1.5\n"Bo",0.7,2.1\n"Cy",0.2,0.9\n', ["x", "y"]),
        ('"x\nin mm",y\n' + DECIMALS, ["x\nin mm", "y"]),
        ("x;y\n" + DECIMALS.replace(",", ";").replace(".", ","), ["x", "y"]),
    ],
)
def test_headers_are_found_as_numpy_pandas_and_r_write_them(text, names):
    assert numbers(text) == ROWS
    assert list(frame(text).columns) == names


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0,1\n1,0\n1,1\n", [[0, 1], [1, 0], [1, 1]]),
        ("x,y\n1,5\n2,25\n", [[1, 5], [2, 25]]),
        ("x\n0\n0.5\n", [[0], [0.5]]),
        ("1,5;1.234,5\n2,25;1,234\n", [[1.5, 1234.5], [2.25, 1.234]]),
    ],
)
def test_what_only_looks_doubtful_is_read(text, rows):
    assert numbers(text) == rows


@pytest.mark.parametrize(
    "first", ["1,2,3,yes", "4,5,6,rare", "Ada,,,", ",,,rare", "NaN,NaN,NaN,NaN"]
)
def test_the_first_row_below_a_header_is_data(first, warnings):
    names = ["Bo", "Cy", "Di", "Ed"] if "Ada" in first else [0.5, 1.5, 2.5, 3.5]
    body = "".join(
        f"{name},2.5,3.5,{word}\n" for name, word in zip(names, ["yes", "no"] * 2, strict=True)
    )
    assert len(frame(f"a,b,c,d\n{first}\n{body}")) == 5
    assert len(frame(f"a,b,c,d\n{body}{first}\n")) == 5
    assert not warnings


def test_a_first_row_of_words_that_do_not_recur_is_data():
    assert len(frame("tint,shape\nmauve,star\n" + "red,ring\nblue,box\n" * 4)) == 9
    assert len(frame("4.6,tan\n-1,red\n0.6,red\n0.8,red\n")) == 4


def test_a_row_that_is_left_out_is_named_unless_it_is_a_title_above_the_header(warnings):
    assert numbers(f"Survey\n\nx,y\nmm,kg\n{DECIMALS}\nSource: us\n") == ROWS
    assert [warning[:6] for warning in warnings] == ["Line 4", "Line 9"]


@pytest.mark.parametrize("open_at", [[4], [4, 5], [4, 60], [104]])
@pytest.mark.parametrize("end", ["", "\n"])
def test_an_open_quote_swallows_no_rows(open_at, end):
    lines = [f"{n / 2},{n % 2}," + ('"big' if n in open_at else "ok") for n in range(1, 105)]
    with pytest.raises(InputError, match=f"line {open_at[0]}: a cell opens"):
        text_table("\n".join(lines) + end)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,5\n2,25\n3,75\n", "line 1: '1,5' may be two numbers, or one with a decimal comma"),
        ("x\n1,5\n2\n3,75\n", "line 2: '1,5' may be two numbers"),
        ("0,1,2\n5,7,3\n4,1,9\n", "line 1 may number the columns"),
        ("x;y\n1.234;2\n3;4\n", "line 2, column 1: '1.234' could be 1.234 or 1234"),
        ('"x" "y"\n"1" 0.5 1.5\n"2" 0.7 2.1\n', "line 1 names 2 columns and the rows have 3"),
        ('"x\nin mm",y\n1.5,2\n2.5,inf\n', "line 4, column 2: inf is not a number"),
        (TRIALS, "line 2, column 2: 'Ab' is not a number; for text and gaps, define read_table"),
    ],
)
def test_a_doubt_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        numbers(text)


def test_a_slip_far_down_a_long_file_is_found():
    with pytest.raises(InputError, match="line 3002, column 2: '2.1x' is not"):
        numbers("x,y\n" + DECIMALS * 1000 + "0.5,2.1x\n" + DECIMALS)
    with pytest.raises(InputError, match="line 3002 has 1 cells"):
        numbers("x,y\n" + DECIMALS * 1000 + "0.5\n" + DECIMALS)


def test_single_quotes_are_quotes_but_an_apostrophe_is_not():
    table = text_table(
        "'size','tint','kept'\n'1','dark, red','no'\n'2','?','yes'\n'3','tan','no'\n"
    )
    features, _ = features_and_labels(table, "kept")
    assert np.array_equal(features, [[1, 0], [2, np.nan], [3, 1]], equal_nan=True)
    assert list(frame("town,n\n's-Hertogenbosch,1\nSt John's,2\n").n) == [1, 2]


def test_a_frame_has_the_text_as_written_and_the_gaps(tmp_path):
    path = tmp_path / "trials.csv.gz"
    path.write_bytes(gzip.compress(TRIALS.encode()))
    expected = pd.DataFrame(
        {"who": [1, 1, 1, 2], "Pair": ["Ab", "CD", None, "CD"], "choice": [1, 0, None, 1]}
    )
    pd.testing.assert_frame_equal(given(path).frame(), expected)
    pd.testing.assert_frame_equal(given(expected).frame(), expected)


def test_a_given_frame_is_not_changed():
    mine = pd.DataFrame({"x": ["1", " 2"], "y": [1.0, 2.0]})
    given(mine).numbers()[:] = 0
    assert mine.to_numpy().tolist() == [["1", 1], [" 2", 2]]


def test_masked_values_are_gaps():
    masked = np.ma.masked_equal([[1, 0], [999, 1], [3, 1]], 999)
    for rows in (masked, list(masked)):
        assert given(rows).labelled()[0].tolist() == [[1], [2], [3]]
        with pytest.raises(InputError, match=r"task.data: \[1, 0\]: a gap is not a number"):
            given(rows).numbers()


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_every_number_is_read_to_the_last_bit(dialect):
    random = np.random.default_rng(0)
    rows = random.normal(size=(500, 4)) * 10.0 ** random.integers(-30, 30, (500, 4))
    assert numbers(pd.DataFrame(rows).to_csv(**dialect)) == rows.tolist()
    saved = io.StringIO()
    np.savetxt(saved, rows, header="a b c d")
    assert numbers(saved.getvalue()) == rows.tolist()


@for_any(st.lists(st.sampled_from([*",,;\n\n\n\r\t \"'#01-.%a", "NA", "2,5", "TRUE"]), max_size=30))
def test_any_text_is_read_or_refused(pieces):
    views = numbers_of, frame_of, lambda t: mapping_of(t, 1), lambda t: features_and_labels(t, -1)
    for view in views:
        with suppress(InputError):
            view(text_table("".join(pieces)))


class Chosen(gpm.Problem):
    data: gpm.Table = None
    rules = {"guess": ["age"]}
    defaults = {"task.held_out": 0}
    worst = 10.0

    def read_table(self, table):
        return table.frame().query("Pair == 'CD'")[["who", "choice"]]

    def start(self, random):
        return {}

    def step(self, state, rule, random, age):
        return state, random.deal(self.data).sum() + rule.guess(age=age)


def test_a_problem_makes_its_rows_of_a_frame(tmp_path):
    (path := tmp_path / "trials.csv").write_text(TRIALS)
    assert set(gpm.simulate(Chosen(data=path, examples=2), "0").losses) == {1, 3}


def test_pandas_is_imported_only_when_a_table_is_read(tmp_path):
    script = """
import sys
import gp_modulation as gpm
from gp_modulation.cli.main import main
from gp_modulation.problems.error_signal import ErrorSignal

assert main("run archive --threads 1".split() + sys.argv[1:]) == 0
gpm.simulate(ErrorSignal(mapping="what", examples=2), "t")
assert "pandas" not in sys.modules
gpm.simulate(ErrorSignal(mapping=[[0, 1], [1, 0]], outputs=1, examples=2), "t")
assert "pandas" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, *flags(SMALL)], cwd=tmp_path, check=True)
