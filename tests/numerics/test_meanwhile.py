import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys
from gp_modulation.numerics.meanwhile import compile_meanwhile
from doubling import doubled

sys.executable = sys.argv[1]
compile_meanwhile(doubled, 1.0)
print(doubled(2.0), len(doubled.stats.cache_hits))
"""
KERNEL = """
from gp_modulation.numerics.jit import kernel

@kernel
def doubled(x):
    return 2 * x
"""


@pytest.mark.parametrize(("python", "hits"), [(sys.executable, 1), ("false", 0), ("/missing", 0)])
def test_a_kernel_comes_from_the_helper_or_else_is_compiled_as_usual(python, hits, tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)
    environment = os.environ | {"GPMOD_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", SCRIPT, python]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert printed == f"4.0 {hits}\n"
