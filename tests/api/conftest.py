import pytest

import gp_modulation as gpm
from tests.api.support import TINY


@pytest.fixture(scope="session")
def archive_run(tmp_path_factory):
    """Finished, and on a task that is not the default one. No test may change it."""
    settings = TINY | {"task.examples": 10, "task.label_noise": 0.1}
    return gpm.evolve("archive", tmp_path_factory.mktemp("archive"), settings=settings, threads=1)
