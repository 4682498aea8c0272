import sys

import pytest

import validation
from tests.support import SMALL
from validation import _studies
from validation.__main__ import main

TOPICS = {
    "sound": "def claims(work): yield 'it adds up', '4', str(work.is_dir()), True",
    "unsound": "def claims(work): yield 'it is exact', '4', '5', False",
    "broken": "def claims(work): raise KeyError",
    "missed": "KNOWN_MISSES = {'a'}\ndef claims(work): yield 'a', '4', '5', False",
    "wanting": "import validation\ndef claims(work): raise validation.UnavailableError('get x')",
    "stale": "KNOWN_MISSES = {'a'}\ndef claims(work): yield 'b', '4', '4', True",
}


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    for name, source in TOPICS.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.setattr(validation, "__path__", [str(tmp_path)])
    yield lambda *topics: (
        main([*topics, "--work", str(tmp_path / "a/b")]),
        capsys.readouterr().out,
    )
    for name in TOPICS:
        sys.modules.pop(f"validation.{name}", None)


def test_a_named_topic_runs_alone(validate):
    status, out = validate("sound")
    assert status == 0
    assert out.splitlines()[1].split() == "holds it adds up 4 True".split()


def test_a_false_claim_or_an_error_fails_and_the_rest_still_run(validate):
    status, out = validate()
    assert (status, out.count("FAILS")) == (1, 3)
    assert "2 of 6 claims hold" in out


def test_a_known_miss_is_shown_and_is_no_failure(validate):
    status, out = validate("missed")
    assert status == 0 and out.splitlines()[1].split() == "known a 4 5".split()


def test_a_topic_that_lacks_a_program_is_skipped_and_counted(validate):
    status, out = validate("wanting", "sound")
    assert status == 0 and out.splitlines()[1].split() == "skip get x".split()
    assert out.endswith("1 of 1 claims hold. Known misses: 0. Failures: 0. Skips: 1.\n")


def test_runs_are_kept_apart_by_their_code_and_their_settings(tmp_path, monkeypatch):
    def folder(**changes):
        settings = SMALL | {"evolution.generations": 1} | changes
        return _studies.study(tmp_path / "work", "paper", [1], settings)[0].path

    monkeypatch.setattr(_studies, "PACKAGE", tmp_path)
    first = folder()
    assert folder() == first != folder(task={"examples": 5})
    (tmp_path / "kernel.py").write_text("changed")
    assert folder() != first


def test_an_unknown_topic_is_bad_input(validate):
    with pytest.raises(SystemExit, match="2"):
        validate("sonud")
