import sys

import pytest

import validation
from validation.__main__ import main

TOPICS = {
    "sound": "def claims(work): yield 'it adds up', '4', str(work.is_dir()), True",
    "unsound": "def claims(work): yield 'it is exact', '4', '5', False",
    "broken": "def claims(work): raise KeyError",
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
    assert (status, out.count("FAILS")) == (1, 2)
    assert "1 of 3 claims hold" in out


def test_an_unknown_topic_is_bad_input(validate):
    with pytest.raises(SystemExit, match="2"):
        validate("sonud")
