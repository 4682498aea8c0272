"""The problem `alignment`, against a plain loop with NumPy's own random numbers."""

import numpy as np
import pytest

import gp_modulation as gpm

SIZES, LIVES, EXAMPLES = (10, 8, 8, 4), 2048, 100
RULES = {
    "feedback-alignment": lambda w, pre, post, e_pre, e_post: -0.5 * e_post * pre,
    "-0.1 * e_post * (pre - 3 * e_pre) - 0.01 * post * (post * w - pre)": (
        lambda w, pre, post, e_pre, e_post: (
            -0.1 * e_post * (pre - 3 * e_pre) - 0.01 * post * (post * w - pre)
        )
    ),
}


def learn(forward, feedback, x, label, rule):
    """One example for each life, which is the first axis. Gives the cross-entropy."""
    activities = [x]
    for layer, weights in enumerate(forward):
        field = np.einsum("lij,lj->li", weights, activities[-1])
        activities.append(np.tanh(field) if layer < 2 else np.exp(field))
    activities[3] /= activities[3].sum(axis=1, keepdims=True)
    error = activities[3] - (np.arange(4) == label[:, None])
    for layer in (2, 1, 0):
        pre, post = activities[layer], activities[layer + 1]
        below = np.einsum("lji,li->lj", feedback[layer], error) * (1 - pre**2 if layer else 1)
        forward[layer] += rule(
            forward[layer], pre[:, None], post[..., None], below[:, None], error[..., None]
        )
        error = below
    return -np.log(activities[3][np.arange(len(label)), label])


def plain_costs(rule, transposed=False):
    """With `transposed`, errors go back as in backpropagation."""
    random = np.random.default_rng(0)
    prototypes, shapes = (
        random.normal(size=(LIVES, 4, 10)),
        list(zip(SIZES[1:], SIZES, strict=False)),
    )
    forward = [random.normal(0, n**-0.5, (LIVES, m, n)) for m, n in shapes]
    feedback = [random.normal(0, 8**-0.5, (LIVES, n, m)) for m, n in shapes]
    if transposed:
        feedback = [weights.transpose(0, 2, 1) for weights in forward]
    losses = []
    for label in random.integers(4, size=(EXAMPLES, LIVES)):
        x = prototypes[np.arange(LIVES), label] + 0.3 * random.normal(size=(LIVES, 10))
        losses.append(learn(forward, feedback, x, label, rule))
    return np.mean(losses, axis=0)


def agrees(score, costs):
    error = np.hypot(score.standard_error, costs.std() / LIVES**0.5)
    return abs(score.cost - costs.mean()) < 3.5 * error


@pytest.mark.parametrize("text", RULES)
def test_a_rule_costs_what_it_does_in_a_plain_loop(text):
    score = gpm.evaluate(text, problem="alignment", settings={"task.replicas": LIVES})
    assert agrees(score, plain_costs(RULES[text]))
    assert not agrees(score, plain_costs(RULES[text], transposed=True))


def test_each_step_moves_the_weights_as_the_plain_loop_does():
    text, rule = list(RULES.items())[1]
    life = gpm.simulate("alignment", text, settings={"task.noise": 0, "task.examples": 10})
    for before, after, loss in zip(life.states, life.states[1:], life.losses, strict=False):
        losses = []
        for label, x in enumerate(before["prototypes"]):
            forward = [weights[None].copy() for weights in before["forward"]]
            feedback = [weights[None] for weights in life.states[0]["feedback"]]
            (own,) = learn(forward, feedback, x[None], np.array([label]), rule)
            if all(map(np.allclose, forward, after["forward"])):
                losses.append(own)
        assert losses == [pytest.approx(loss)]
