from tests.release.program_of_format_1 import PARTS


def test_a_program_written_against_the_first_release_still_runs(gpmod, monkeypatch):
    monkeypatch.setattr("sys.argv", [])
    for part in PARTS:
        part()
