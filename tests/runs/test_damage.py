"""Whatever has happened to a stored file, a command says so or mends it."""

import json
import os
import resource
import shutil
import tempfile
import tomllib
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_modulation as gpm
from gp_modulation.api.questions import stored_run
from gp_modulation.common.errors import Failure
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Contents
from gp_modulation.report.page import write_page
from tests.runs.processes import files, results

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
TINY = {
    "task": {"examples": 8, "replicas": 8},
    "evolution": {"population": 12, "generations": 3},
    "final": {"choose_replicas": 16, "check_replicas": 4, "report_replicas": 16},
}
FEW = "--set", "task.replicas=2", "--threads", 1


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for name, seed in (("run", 1), ("other", 2)):
        gpm.evolve("archive", folder / name, settings=TINY, seed=seed, threads=1)
    return folder


@pytest.fixture
def run(originals, gpmod):
    return shutil.copytree(originals / "run", Path("run"))


def test_an_edited_setting_is_named_and_not_believed(run, gpmod):
    truth = gpmod("evaluate", run, *FEW, "--json").json
    config = run / "config.toml"
    config.write_text(config.read_text().replace("dimension = 11", "dimension = 21"))
    outcome = gpmod("evaluate", run, *FEW, "--json")
    assert outcome.json == truth and outcome.err.count("task.dimension was 11, and is now 21") == 1
    assert gpm.open_run(run).config["task"]["dimension"] == 11
    assert "task.dimension was 11" in gpmod("resume", run).err


def test_an_edited_length_extends_a_run(run, gpmod):
    config = run / "config.toml"
    config.write_text(config.read_text().replace("generations = 3", "generations = 4"))
    outcome = gpmod("resume", run)
    assert "warning" not in outcome.err and len(gpm.open_run(run).history) == 4


@pytest.mark.parametrize(
    "content", [None, "{}", "", "null", "[" * 10**5], ids=lambda c: f"{c!s:.4}"
)
def test_a_foreign_or_damaged_result_is_noticed_and_mended(content, run, originals, gpmod):
    if content is None:
        content = (originals / "other/result.json").read_text()
    (run / "result.json").write_text(content)
    outcome = gpmod("show", run, "--format", "lisp")
    assert outcome.out.strip() == gpm.open_run(originals / "run").result["recommended"]["program"]
    assert "result.json is damaged or not this run's" in outcome.err
    assert gpmod("resume", run).status == 0 and results(run) == results(originals / "run")


def test_a_result_does_not_finish_an_unfinished_run(originals, gpmod):
    gpm.evolve("archive", "run", settings=TINY, callback=lambda record: True, threads=1)
    shutil.copy(originals / "other/result.json", "run")
    outcome = gpmod("status", "run")
    assert outcome.out.startswith("stopped") and "result.json is ignored" in outcome.err


def test_a_foreign_result_is_noticed_in_format_1(gpmod):
    shutil.copytree(FORMAT_1 / "archive", "run")
    shutil.copy(FORMAT_1 / "paper/result.json", "run")
    assert "result.json is not this run's" in gpmod("show", "run").err
    assert gpmod("resume", "run").status == 0
    own = gpm.open_run(FORMAT_1 / "archive").result
    assert gpm.open_run("run").result["evolved"] == own["best_program"]


def test_a_configuration_that_cannot_be_read_is_mended(run, originals, gpmod):
    (run / "config.toml").write_text("[[[")
    assert "using the checkpoint's copy" in gpmod("resume", run).err
    assert (run / "config.toml").read_text() == (originals / "run/config.toml").read_text()


def test_a_foreign_checkpoint_is_no_witness(run, originals):
    shutil.copy(originals / "other/checkpoints/0000000003.npz", run / "checkpoints")
    opened, truth = gpm.open_run(run), gpm.open_run(originals / "run")
    assert (opened.config, opened.history, opened.result) == (
        truth.config,
        truth.history,
        truth.result,
    )


def test_a_copy_with_windows_line_ends_is_no_damage(run, gpmod):
    for path in (run / name for name in ("config.toml", "history.jsonl", "result.json")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert gpmod("status", run)[::2] == (0, "")


def test_a_missing_history_and_a_damaged_provenance_are_messages(run, gpmod):
    (run / "provenance.json").write_text('{"a": 1}')
    outcome = gpmod("status", run)
    assert outcome.status == 0 and "provenance.json is damaged" in outcome.err
    (run / "history.jsonl").unlink()
    outcome = gpmod("show", run, "--ancestry")
    assert "history.jsonl is missing" in outcome.err and "has no history" in outcome.err


def test_a_history_that_was_copied_early_is_read_and_an_edited_one_is_not(run, caplog):
    path, whole = run / "history.jsonl", gpm.open_run(run).history
    text = path.read_text()
    path.write_text(text[:-5])
    assert gpm.open_run(run).history == whole[:2] and "cut short" in caplog.text
    path.write_text(text.replace('"best_fitness": -', '"best_fitness": -1'))
    with pytest.raises(gpm.InputError, match="not this run's.*resume=True"):
        gpm.open_run(run).best(0)


def test_a_damaged_or_foreign_population_is_skipped(run, originals, caplog):
    (run / "populations/0000000000.npz").write_bytes(b"")
    shutil.copy(originals / "other/populations/0000000001.npz", run / "populations")
    assert stored_run(run, Team(1)).generations == [2]
    assert "generation 0 is skipped" in caplog.text and "generation 1 is skipped" in caplog.text


ODD_VALUES = st.sampled_from([None, True, -1, 0, 10**30, 0.5, "", "..", "(", [], [0], {}, {"a": 1}])


def mutated(value, draw):
    """With one part, at any depth, replaced or left out."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 9))):
        return draw(ODD_VALUES)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 3)):
        value[key] = mutated(value[key], draw)
    else:
        del value[key]
    return value


def edited(path, draw):
    """Still valid as JSON or TOML, where that is possible."""
    text = path.read_text()
    if path.suffix == ".json":
        return json.dumps(mutated(json.loads(text), draw))
    if path.suffix == ".jsonl":
        records = mutated(list(map(json.loads, text.splitlines())), draw)
        return "".join(
            f"{json.dumps(r)}\n" for r in (records if type(records) is list else [records])
        )
    try:
        return tomli_w.dumps(mutated(tomllib.loads(text), draw))
    except (TypeError, AttributeError):
        return ""


def damage(folder, strangers, draw):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    texts = [path for path in paths if path.suffix in (".json", ".jsonl", ".toml")]
    way = draw(st.sampled_from(["edit"] * 5 + ["cut", "flip", "delete", "folder", "swap"]))
    path = draw(st.sampled_from(texts if way == "edit" else paths))
    content = bytearray(path.read_bytes())
    if way == "edit":
        path.write_text(edited(path, draw))
    elif way == "cut":
        path.write_bytes(content[: draw(st.integers(0, len(content)))])
    elif way == "flip" and content:
        content[draw(st.integers(0, len(content) - 1))] ^= 1 << draw(st.integers(0, 7))
        path.write_bytes(content)
    elif way == "swap":
        shutil.copy(draw(st.sampled_from([*paths, *strangers]).filter(lambda p: p != path)), path)
    else:
        path.unlink()
        if way == "folder":
            path.mkdir()


@pytest.mark.parametrize("name", ["present", "archive", "backprop", "study"])
@settings(max_examples=12)
@given(data=st.data())
def test_any_damage_gives_a_message_and_never_a_traceback(name, originals, gpmod, data):
    source = originals / "run" if name == "present" else FORMAT_1 / name
    folder = shutil.copytree(source, Path(tempfile.mkdtemp(dir="."), "run"))
    damage(folder, sorted((originals / "other").rglob("*.*")), data.draw)
    if name != "present" and data.draw(st.booleans()):  # so that only the files' form can tell
        for checkpoints in list(folder.rglob("checkpoints")):
            shutil.rmtree(checkpoints)
    for words in (["status"], ["show"], ["show", "--ancestry"], ["show", "--generation", 1]):
        outcome = gpmod(words[0], folder, *words[1:])
        assert outcome.status == 0 or "gpmod: error: " in outcome.err
    if name == "present":
        is_mended = gpmod("resume", folder, "--threads", 1).status == 0
        if is_mended and gpm.open_run(folder).config == gpm.open_run(source).config:
            assert gpm.open_run(folder).result == gpm.open_run(source).result


def test_a_name_that_is_not_utf_8_is_drawn_read_and_shown(run, gpmod):
    name = os.fsdecode("café".encode("latin-1"))
    run.rename(name)
    assert gpmod("evaluate", name, *FEW, "--plot", "p.svg", "--json").status == 0
    assert (
        "caf\ufffd" in Path("p.svg").read_text() and "caf\ufffd" in gpm.open_run(name)._repr_html_()
    )
    Path(f"{name}.csv").write_text("0,1\n1,0\n")
    settings = {"task.mapping": f"{name}.csv", "task.outputs": 1, "evolution.years": 1}
    assert gpm.evolve("backprop", f"{name}-2", settings=settings, threads=1).result


def test_a_page_that_cannot_be_written_is_named_and_leaves_the_old_one(tmp_path):
    (tmp_path / "report.html").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(Failure, match="cannot write .*report.html: File too large"):
            write_page(tmp_path, "", Contents(), "", {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files(tmp_path) == {"report.html": b"old"}


def test_a_users_own_provenance_is_not_overwritten(gpmod):
    Path("mine").mkdir()
    Path("mine/provenance.json").write_text('{"lab": "book"}')
    outcome = gpmod("run", "paper", "--out", "mine")
    assert outcome.status == 2 and "provenance.json" in outcome.err
    assert Path("mine/provenance.json").read_text() == '{"lab": "book"}'
