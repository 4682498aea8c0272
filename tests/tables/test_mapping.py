import gzip
import re
from pathlib import Path

import numpy as np
import pytest

from gp_modulation.common.errors import InputError
from gp_modulation.tables.lines import MAX_CELLS
from tests.support import flags
from tests.tables.support import given

CLEAN = "0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
HEADER = "a,b,sum,carry out\n"


@pytest.fixture
def read(tmp_path):
    def read(content, outputs=2):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tuple(part.tolist() for part in given(path).mapping(outputs))

    return read


def spelled(zero, one, separator=","):
    return CLEAN.translate({ord("0"): zero, ord("1"): one, ord(","): separator})


SAME_TABLE = {
    "clean": CLEAN,
    "header": HEADER + CLEAN,
    "numbered columns": "0,1,2,3\n" + CLEAN,
    "two header rows": "in,,out,\n" + HEADER + CLEAN,
    "title": "Half adder\n\n" + CLEAN,
    "title with commas": "Half adder, 2 inputs; version,1\n" + CLEAN,
    "groups of columns": "inputs,targets\n" + CLEAN,
    "comment below the header": HEADER + "# by hand\n" + CLEAN,
    "padded title and header": "Half adder,,,\n,,,\n" + HEADER + CLEAN,
    "separator hint": "sep=;\n" + spelled("0", "1", ";"),
    "tabs": spelled("0", "1", "\t"),
    "spaces": HEADER.replace(",", " , ") + spelled(" 0 ", "\xa01"),
    "decimal points": spelled("0.0", "1.00"),
    "decimal commas": spelled("0,0", "1,0", ";"),
    "quoted decimal commas": spelled('"0,0"', '"1,0"', ", "),
    "scientific": spelled("0.0e+00", "1.0e+00"),
    "words": spelled("FALSE", "True"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "margins": re.sub(r"(?m)^(.+),(.+),(.+)$", r",\1,,\2,\3,,", HEADER + CLEAN),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r").rstrip(),
    "utf-16": spelled("0", "1", "\t").encode("utf-16"),
    "latin-1 header": ("é,b,c,d\n" + CLEAN).encode("latin-1"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one(read, form):
    inputs, targets = read(SAME_TABLE[form])
    assert inputs == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert targets == [[0, 0], [1, 0], [1, 0], [0, 1]]


def test_two_columns_with_decimal_commas_are_not_cut_at_the_commas(read):
    assert read("1,0;0,0\n0,0;1,0\n", 1) == ([[1], [0]], [[0], [1]])


def test_targets_are_found_by_name_in_any_place_and_letter_case(read):
    content = "Half adder\n" + HEADER + "bit,bit,bit,bit\n" + CLEAN
    assert read(content, ("carry out", "sum")) == read(CLEAN)
    assert read(content, (" A",))[1] == [[0], [0], [1], [1]]


def test_a_table_may_be_very_wide(read):
    bits = np.random.default_rng(0).integers(0, 2, (2, 6000)).tolist()
    inputs, targets = read("\n".join(",".join(f"{bit:.18e}" for bit in row) for row in bits), 3)
    assert [a + b for a, b in zip(inputs, targets, strict=True)] == bits


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + HEADER + CLEAN + "1,0.5,0,1\n", "line 8, column 2: 0.5 is not binary"),
        ("1,2,0,1\n" + CLEAN, "line 1, column 2: 2 is not binary"),
        ("n/a,1,0,1\n" + CLEAN, "line 1, column 1: a gap is not binary"),
        ("2,3,5,7\n" + CLEAN, "line 1, column 1: 2 is not binary"),
        ("1;1;0;1\n" + CLEAN, "line 1 has 1 cells"),
        (HEADER + spelled("no", "yes"), "line 2, column 1: 'no' is not binary"),
        (CLEAN + "1,,0,1\n", "line 5, column 2: a gap is not binary"),
        (CLEAN + "1,1,0\n", "line 5 has 3 cells"),
        ("1,1,0\n" + CLEAN, "line 1 has 3 cells"),
        (CLEAN + "1,1,0,1,1\n", "line 5 has 5 cells"),
        ("a,b,c,d,e\n" + CLEAN, "line 1 names 5 columns and the rows have 4"),
        (HEADER + spelled("0,0", "1,0"), "with decimal commas"),
        ("0,1\n1,0\n", "leaves none of the 2 columns as an input"),
        (HEADER, "no rows of data"),
        ("", "no rows of data"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        pytest.param('"' + CLEAN * 5000, "line 1: a cell opens", id="open quote"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"data.csv: .*{re.escape(message)}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,summe,d\n" + CLEAN, "did you mean 'summe'"),
        ("a,b,sum,Sum\n" + CLEAN, "2 columns are called 'sum'"),
        (CLEAN, "no header"),
    ],
)
def test_a_name_must_belong_to_exactly_one_column(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, ("sum",))


def test_a_table_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="limit of 10,000,000 cells"):
        read(CLEAN * (MAX_CELLS // 16 + 1))


def test_targets_may_be_chosen_by_number_with_or_without_a_header(read):
    expected = [[0, 0, 0], [1, 1, 0], [0, 1, 0], [1, 0, 1]], [[0], [0], [1], [1]]
    assert read(CLEAN, (1,)) == read(HEADER + CLEAN, (1,)) == expected
    assert read(SAME_TABLE["margins"], (2,)) == expected  # as the spreadsheet counts
    for number in (0, -1, 5):
        with pytest.raises(InputError, match=f"column {number}, which is not in the table"):
            read(CLEAN, (number,))


def test_a_run_says_which_columns_are_which_and_warns_if_none_were_chosen(gpmod):
    names = [f"x{n}" for n in range(10)] + ["y1", "y2"]
    Path("wide.csv.gz").write_bytes(gzip.compress(f"{','.join(names)}\n{'0,1,' * 5}0,1\n".encode()))
    small = {"task.mapping": "wide.csv.gz", "evolution.years": 1, "evolution.population": 4}
    unchosen = gpmod("run", "backprop", *flags(small), "--out", "a").err
    assert "warning: task.outputs is not given" in unchosen and "inputs: x0, x1, x2;" in unchosen
    chosen = gpmod("run", "backprop", *flags(small | {"task.outputs": [11, 12]})).err
    assert "x9; targets: y1, y2" in chosen and "warning" not in chosen + gpmod("resume", "a").err
