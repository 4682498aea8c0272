import gzip
import re

import numpy as np
import pandas as pd
import pytest

from gp_modulation.common import text
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import read_text
from gp_modulation.tables.labelled import features_and_labels, gaps_filled
from gp_modulation.tables.reader import array_table, text_table

HEADER = "age,smoker,weight,outcome\n"
BODY = "34,yes,71.25,ill\n51,no,80.5,well\n29,no,-6.5,well\n62,yes,65.75,ill\n45,no,90,well\n"
CLEAN = HEADER + BODY
FEATURES = [[34, 1, 71.25], [51, 0, 80.5], [29, 0, -6.5], [62, 1, 65.75], [45, 0, 90]]
LABELS = [-1, 1, 1, -1, 1]


def read(content, label=-1, ignore=()):
    table = text_table(content) if isinstance(content, str) else array_table(content)
    features, labels = features_and_labels(table, label, ignore)
    return gaps_filled(features, features).tolist(), labels.tolist()


def numbered(header):
    return header + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.splitlines()))


SAME_TABLE = {
    "clean": CLEAN,
    "no header": BODY,
    "numbered columns": "0,1,2,3\n" + BODY,
    "years as names": "2019,smoker,2020,outcome\n" + BODY,
    "title": "Patients, spring\nWard 4,,,\n\n" + CLEAN,
    "title alone": "Patients\n" + BODY,
    "row of units": HEADER + "years,,kg,class\n" + BODY,
    "note below": CLEAN + "\nSource: our ward\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "  "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "margins": re.sub(r"(?m)^.+$", r",\g<0>,,", CLEAN),
    "windows": CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.replace("well", "WELL ", 1).replace("yes", "Yes", 1),
    "units": re.sub(r"(,[-\d.]+),", r"\1 %,", CLEAN),
    "numbers as labels": CLEAN.replace("ill", "2").replace("well", "4.0", 1).replace("well", "4"),
    "truth values": CLEAN.replace("ill", "FALSE").replace("well", "TRUE"),
    "index of pandas": numbered("," + HEADER),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form):
    assert read(SAME_TABLE[form]) == (FEATURES, LABELS)


def test_a_packed_file_is_unpacked_but_not_past_the_limit(tmp_path, monkeypatch):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode("utf-16")))
    assert read_text(path) == CLEAN
    monkeypatch.setattr(text, "MAX_BYTES", len(CLEAN))
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="cannot unpack"):
        read_text(path)


@pytest.mark.parametrize("label", [1, -3, "smoker", " Smoker"])
def test_the_label_may_be_in_any_column(label):
    features, labels = read("Patients\n" + HEADER + "years,word,kg,class\n" + BODY, label, ["age"])
    assert (features[:2], labels) == ([[71.25, 0], [80.5, 1]], [1, -1, -1, 1, -1])


@pytest.mark.parametrize("heading", ["", "party,first,second\n", "Votes\nparty,first,second\n"])
def test_a_table_may_be_all_text(heading):
    body = "left,y,n\nright,n,n\nleft,y,y\nright,n,y\nleft,y,y\n"
    assert read(heading + body, 0) == ([[1, 0], [0, 0], [1, 1], [0, 1], [1, 1]], [-1, 1, -1, 1, -1])


def test_categories_become_features_and_gaps_get_the_mean(warnings):
    table = "size,town,kind\n1,York,a\n,Leeds,b\n5,Bath,a\nNA,?,b\n3,York,a\n9,Hull,\n"
    features, labels = read(table)
    assert np.allclose(
        features, [[1, 0, 0, 1], [3, 0, 1, 0], [5, 1, 0, 0], [3, 0.25, 0.25, 0.5], [3, 0, 0, 1]]
    )
    assert labels == [-1, 1, -1, 1, -1]
    said = " ".join(warnings)
    assert all(words in said for words in ("1, first at line 7", "in 'size', 'town'", "3 feat"))


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("n", np.arange(40)),
        ("n", np.arange(1001, 1041)),
        ("after deletions", np.arange(1001, 1061)[np.arange(60) % 3 > 0][::-1]),
        ("patientID", np.arange(40) ** 2),
    ],
)
def test_a_column_of_ids_is_left_out(warnings, name, ids):
    noise = np.random.default_rng(0).normal(size=40)
    frame = pd.DataFrame({name: ids, "noise": noise, "label": [0] * 20 + [1] * 20})
    assert read(frame.to_csv(index=False))[0] == noise[:, None].tolist()
    assert warnings == [f"The column {name!r} is left out, since it only numbers the rows."]


def test_whole_numbers_that_differ_are_still_a_feature_in_a_table_sorted_by_them():
    frame = pd.DataFrame({"paid": np.arange(40) ** 2, "label": [0] * 20 + [1] * 20})
    assert read(frame)[0] == frame[["paid"]].to_numpy().tolist()


@pytest.mark.parametrize("words", [("+", "-"), ("EU", "NA")])
def test_a_word_that_looks_like_a_gap_is_a_category_among_its_like(words):
    table = "kind,same\n" + "".join(f"{word},{word}\n" for word in words * 3)
    assert read(table) == ([[0], [1]] * 3, [-1, 1] * 3)


def test_a_column_of_ticks_is_no_constant_and_truth_values_can_be_among_words():
    assert read("tick,y\nx,1\n-,0\n,0\nx,1\n")[0] == [[1], [0], [0], [1]]
    assert read("says,y\n" + "true,1\nfalse,0\nmaybe,1\n" * 2)[0][0] == [0, 0, 1]


def test_gaps_are_filled_from_the_given_rows_alone():
    features = np.array([[1, np.nan], [3, np.nan], [np.nan, 5], [999, np.nan]])
    assert gaps_filled(features, features[:2]).tolist() == [[1, 0], [3, 0], [2, 5], [999, 0]]


def test_arrays_and_data_frames_read_like_files():
    rows = [line.split(",") for line in BODY.splitlines()]
    assert read(rows) == read(np.column_stack([FEATURES, LABELS])) == (FEATURES, LABELS)
    frame = pd.DataFrame({"kind": [True, False, True], "x": [1, None, 3], "y": ["a", "b", pd.NA]})
    assert read(frame, "kind") == ([[1, 0], [2, 1], [3, 0.5]], [1, -1, 1])


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        (CLEAN + "1,no,2,wel\n", -1, "has 3: 'well', 'ill', 'wel' (the last at line 7, column 4)"),
        (CLEAN, "age", "task.label may be the column 'smoker'"),
        (CLEAN.replace("ill", "well"), -1, "'outcome' has 1"),
        (CLEAN, "outcom", "did you mean 'outcome'"),
        (BODY, "outcome", "no header names the columns"),
        (CLEAN, 4, "they count from 0 to 3"),
        (CLEAN + "1,no,heavy,ill\n", -1, "line 7, column 3: the column 'weight' mixes text"),
        ("3x4,yes,71,ill\n" + BODY, -1, "line 1, column 1: the column at index 0 mixes text"),
        (CLEAN + "1,no,2%,ill\n", -1, "'2%' and '71.25' above it differ in their units"),
        (CLEAN + '1,no,"2,500",ill\n', -1, "could be 2.5 or 2500"),
        (CLEAN + "1,2,ill\n", -1, "line 7 has 3 cells"),
        (CLEAN + "1,no,2,5,ill\n", -1, "line 7 has 5 cells"),
        (numbered(HEADER), -1, "names 4 columns and the rows have 5"),
        ("name,x,y\nAda,1,0\nBo,2,1\nCy,4,0\n", -1, "'name' holds 3 different texts"),
        (HEADER, -1, "no rows of data"),
        ("1\n0\n1\n", -1, "no column is left"),
        ("", -1, "no rows of data"),
        ([[1, 0, 1], [0, 1]], -1, "all have one length"),
        ([[1, 0], [np.inf, 1]], -1, "[1, 0]: inf is not a finite number"),
        ([[None, 0], [None, 1]], -1, "no column is left"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(content, label, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, label)
