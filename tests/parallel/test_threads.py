import threading

import pytest

from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.team import Team


def test_pieces_run_side_by_side_and_keep_their_order():
    meeting = threading.Barrier(3, timeout=60)
    assert Team(3).each(lambda n: (meeting.wait(), n)[1], [5, 6, 7]) == [5, 6, 7]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_pieces_can_share_their_own_work_at_any_depth(threads):
    team = Team(threads)

    def total(depth):
        return sum(team.each(total, [depth - 1] * 3)) if depth else sum(team.map(abs, [-1, 1]))

    assert total(4) == 2 * 3**4 and team.free_workers == threads


def test_a_thread_whose_piece_has_ended_helps_with_another():
    team, meeting = Team(2), threading.Barrier(2, timeout=60)

    def long_piece():
        while team.free_workers < 2:
            pass
        return sorted(team.each(lambda _: meeting.wait(), range(2)))

    assert team.at_once(long_piece, list) == [[0, 1], []]
    assert team.at_once(list, long_piece) == [[], [0, 1]]


def test_a_failure_is_not_hidden_by_the_stop_that_it_causes():
    team = Team(2)

    def goes_on():
        while True:
            team.share(None, heeds_halt=True)

    with pytest.raises(ZeroDivisionError):
        team.at_once(goes_on, lambda: team.map(lambda n: 1 / n, [0]))
    with pytest.raises(Stopped):
        team.agree(True)
