"""The kernel cache, with kernels of its own that compile in a moment."""

import importlib
import os
import re
import sys
import tempfile

import pytest

from gp_modulation.numerics import jit
from tests.runs.processes import Process, files, mpiexec

CALLEE = """
from gp_modulation.numerics.jit import loop

@loop
def offset():
    return {}
"""
CALLER = """
from gp_modulation.numerics.jit import kernel
from sample.callee import offset

@kernel
def shift(x):
    return x + offset()
"""
AS_RANKS_HAVE_IT = {"_PACKAGE": jit._PACKAGE, "_IMPORT": jit._IMPORT}
# Ranks compile three signatures in different orders, which is what corrupts a shared index.
RANK = """
from mpi4py import MPI
from sample.caller import shift

rank, numbers = MPI.COMM_WORLD.rank, [2, 2.5, 2j]
MPI.COMM_WORLD.barrier()
for number in numbers[rank % 3 :] + numbers[: rank % 3]:
    assert repr(shift(number)) == repr(number + 1)
"""


def forget():
    """Become like a new process."""
    for memory in (jit.cache_folder, jit._imports, jit.source_digest, jit._announce):
        memory.cache_clear()
    for name in ("sample", "sample.caller", "sample.callee"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and a package whose kernel calls into another file."""
    (tmp_path / "sample").mkdir()
    (tmp_path / "sample/callee.py").write_text(CALLEE.format(1))
    (tmp_path / "sample/caller.py").write_text(CALLER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(jit, "_PACKAGE", tmp_path / "sample")
    imports = re.compile(jit._IMPORT.pattern.replace("gp_modulation", "sample"), jit._IMPORT.flags)
    monkeypatch.setattr(jit, "_IMPORT", imports)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("GPMOD_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    forget()


def start_anew(*numbers):
    """The kernel's values, and how many signatures had to be compiled for them."""
    forget()
    shift = importlib.import_module("sample.caller").shift
    return [shift(number) for number in numbers], sum(shift.stats.cache_misses.values())


def test_each_signature_is_compiled_once(cache):
    assert start_anew(2) == ([3], 1)
    assert start_anew(2, 2.5) == ([3, 3.5], 1)
    assert start_anew(2.5, 2) == ([3.5, 3], 0)
    assert len(files(cache)) == 2 and cache.stat().st_mode & 0o077 == 0


def test_an_edit_to_a_callee_in_another_file_is_noticed(cache, tmp_path):
    start_anew(2)
    (tmp_path / "sample/callee.py").write_text(CALLEE.format(5))
    assert start_anew(2) == ([7], 1)


def test_another_release_of_numba_has_entries_of_its_own(cache, monkeypatch):
    start_anew(2)
    monkeypatch.setattr(jit.numba, "__version__", "99")
    assert start_anew(2) == ([3], 1) and len(files(cache)) == 2


@pytest.mark.parametrize(
    "setting", ["BOUNDSCHECK=1", "OPT=2", "OPT=max", "LOOP_VECTORIZE=0", "DEBUGINFO=1"]
)
def test_code_compiled_under_another_setting_is_not_loaded_without_it(cache, setting):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(*f"NUMBA_{setting}".split("="))
        jit.numba.config.reload_config()
        first = [start_anew(2), start_anew(2)]
    jit.numba.config.reload_config()
    assert [*first, start_anew(2)] == [([3], 1), ([3], 0), ([3], 1)]


def test_every_setting_in_the_key_is_one_of_numbas():
    assert all(hasattr(jit.numba.config, name) for name in jit._CODE_SETTINGS)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-9] + bytes(9)])
def test_a_damaged_entry_is_compiled_again_and_replaced(cache, damage):
    start_anew(2)
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [start_anew(2), start_anew(2)] == [([3], 1), ([3], 0)]


def test_an_unusable_folder_gives_way_to_a_temporary_one(cache, tmp_path):
    cache.write_text("a file")
    assert [start_anew(2), start_anew(2)] == [([3], 1), ([3], 0)]
    assert jit.cache_folder().parent == tmp_path


def test_folders_of_another_user_are_not_used_and_kernels_work_without_any(cache, monkeypatch):
    start_anew(2)
    stranger = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: stranger)
    assert start_anew(2) == ([3], 1) and jit.cache_folder() is None


def test_a_failed_write_leaves_no_entry_and_no_draft(cache, monkeypatch):
    def full(*paths):
        raise OSError("No space left on device")

    monkeypatch.setattr(jit.Path, "replace", full)
    assert start_anew(2) == ([3], 1) and not files(cache)


@pytest.mark.slow
def test_eight_ranks_on_a_cold_cache_are_right_and_leave_it_sound(cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ranks = Process([*mpiexec("openmpi", 8), sys.executable, "-c", RANK], tmp_path / "log", {})
    try:
        ranks.expect(0)
    finally:
        ranks.kill()
    for name, value in AS_RANKS_HAVE_IT.items():
        monkeypatch.setattr(jit, name, value)
    values, compiled = start_anew(2, 2.5, 2j)
    assert (repr(values), compiled, len(files(cache))) == ("[3, 3.5, (1+2j)]", 0, 3)
