import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gp_modulation
from gp_modulation.common.caching import cached_property


def test_threads_compute_a_property_at_once_and_get_the_same_value():
    meeting = threading.Barrier(2, timeout=20)

    class Owner:
        @cached_property
        def value(self):
            return [meeting.wait()]

    owner = Owner()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: owner.value, range(2))
    assert first is second is owner.value


def test_no_module_uses_the_locking_one():
    for path in Path(gp_modulation.__file__).parent.rglob("*.py"):
        assert not re.search("^from functools .*cached_property", path.read_text(), re.M), path
