import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.perceptron.cuda import ptx


@pytest.fixture(scope="session")
def extra():
    if not find_spec("numba_cuda"):
        give_up = pytest.fail if os.environ.get("GPMOD_SKIP_NOTHING") else pytest.skip
        give_up("the cuda extra is not installed")


@pytest.fixture(scope="session")
def assembly(extra):
    """Each kernel's PTX for an H100."""
    from numba import cuda

    from gp_modulation.perceptron.cuda.gpu import SIGNATURES

    with pytest.MonkeyPatch.context() as patch:
        # numba asks the current GPU what to compile a device function for.
        h100 = SimpleNamespace(compute_capability=(9, 0))
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
        return {
            kernel.__name__: cuda.compile_ptx(kernel, signature, cc=(9, 0))[0]
            for kernel, signature in SIGNATURES.items()
        }


@pytest.fixture(params=["hardware", "interpreted"])
def gpu(request, extra, monkeypatch):
    """Makes the device `cuda` a real GPU, if there is one, and then the PTX interpreter."""
    from numba import cuda

    # Tests count launches, so only those of the trial let it run.
    monkeypatch.setattr("gp_modulation.perceptron.evaluator._test_gpu", lambda index: None)
    if request.param == "hardware":
        if not cuda.is_available():
            pytest.skip("there is no GPU")
        return
    assembly, stand_in = request.getfixturevalue("assembly"), ptx.Gpu()
    monkeypatch.setattr("gp_modulation.perceptron.cuda.discovery.find_gpu", lambda: 0)
    monkeypatch.setattr("gp_modulation.perceptron.cuda.gpu.cuda", stand_in)
    monkeypatch.setattr(
        "gp_modulation.perceptron.cuda.gpu.launchable",
        lambda kernel, _: ptx.Kernel(assembly[kernel.__name__], stand_in),
    )


@pytest.fixture
def python(tmp_path):
    """A new process in an empty folder, since numba reads its variables once."""

    def call(*words, **variables):
        return subprocess.run(
            [sys.executable, *map(str, words)],
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])} | variables,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )

    return call
