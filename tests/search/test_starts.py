from gp_modulation.search.starts import Member, Prices, Progress, Start

PRICES = Prices(origin=0.0, node_price=2e-4)


def member(size, cost):
    return Member((1.0,) * size, cost, (0, 0))


def is_progress(before, after, others=(), polishes=False):
    progress = Progress(1, polishes=polishes).after([before], [before, *others], 0.0)
    return progress.after([after], [after, *others], 0.0).idle == 0


def test_mere_growth_is_progress_only_while_polishing():
    assert not is_progress(member(20, 540.0), member(40, 538.0))
    assert is_progress(member(20, 540.0), member(40, 538.0), polishes=True)


def test_a_start_that_is_far_behind_must_gain_more():
    before, leader = member(20, 600.0), member(20, 500.0)
    assert is_progress(before, member(20, 590.0))
    assert not is_progress(before, member(20, 590.0), [leader])
    assert is_progress(before, member(20, 570.0), [leader])


def test_polishing_has_twice_the_patience():
    assert Progress(1, idle=10).has_stalled(10) and not Progress(1, idle=999).has_stalled(0)
    assert not Progress(1, idle=19, polishes=True).has_stalled(10)


def test_the_elites_are_the_best_of_each_class_that_keep_up_with_the_smaller_ones():
    members = [member(*one) for one in ((6, 600), (1, 700), (7, 550), (10, 553), (14, 560))]
    assert PRICES.elites_among(members) == [members[1], members[2], members[3]]


def test_new_starts_take_turns_but_the_best_rule_is_polished_first():
    known = [member(3, 700.0), member(7, 600.0), member(30, 500.0)]
    behind, leader = Start(known[:2], Progress(1)), Start(known[2:], Progress(2))
    following = [behind.successor(count, known, PRICES) for count in (3, 4, 5, 6)]
    assert [start.elites for start in following] == [known[:2], known, [], []]
    assert [start.progress.polishes for start in following] == [False, True, False, False]
    polishing = leader.successor(5, known, PRICES)
    assert polishing.progress.polishes and polishing.elites == known
    assert polishing.successor(6, known, PRICES).elites == []
