import pytest

from gp_modulation.parallel.crowding import crowding


@pytest.mark.parametrize(
    ("cores", "host_cores", "remedy"),
    [(1, 8, "--bind-to none"), (1, 1, "ask for more cores"), (2, 8, None)],
)
def test_a_command_warns_if_its_threads_lack_cores(gpmod, monkeypatch, cores, host_cores, remedy):
    monkeypatch.setattr("gp_modulation.parallel.crowding.available_cores", lambda: cores)
    monkeypatch.setattr("gp_modulation.parallel.crowding.cores_on_host", lambda: host_cores)
    outcome = gpmod("evaluate", "hebb", "--set", "task.replicas=64", "--threads", 2)
    assert outcome.status == 0
    assert remedy in outcome.err if remedy else not outcome.err


def test_only_ranks_on_one_host_crowd_each_other():
    def ranks(*hosts):
        return [{"host": host, "threads": 2, "cores": 4, "host_cores": 4} for host in hosts]

    assert crowding(ranks("a", "a", "b", "b")) is None
    assert crowding(ranks("a", "b", "b", "b")).startswith("b has more threads than cores, 6 on 4")
