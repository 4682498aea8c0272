from gp_modulation.backprop.trainer import FastestWay


def share_of_way_zero(race, seconds, turns=5000):
    ways = []
    for _ in range(turns):
        ways.append(race.choose())
        race.note(ways[-1], seconds[ways[-1]])
    return ways.count(0) / turns


def test_the_faster_way_is_taken_also_after_a_stall_or_a_change_of_load():
    race = FastestWay(2)
    race.note(0, 10_000)
    assert share_of_way_zero(race, [2, 3]) > 0.9
    assert share_of_way_zero(race, [4, 3]) < 0.1
    assert share_of_way_zero(race, [2, 3]) > 0.9
