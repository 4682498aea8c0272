"""A mistake gets status 2, the user's file and line, and advice. Nothing is written."""

from pathlib import Path

import pytest

from tests.problems.sources import MEAN, write

LOSS = 'np.mean((w - state["truth"]) ** 2)'
MISTAKES = [
    ("pass", "w = w if error[0] > 0 else -w", "np.where"),
    ("pass", "w = w * max(error[0], 0)", "np.maximum"),
    ("pass", "w = w * math.exp(-age)", "np.exp"),
    ("pass", "w = np.fft.fft(w + error).real", "fft cannot be traced"),
    ("pass", "w = np.linalg.inv(np.outer(w, error))[0]", "at age 1, LinAlgError: Singular"),
    ("pass", "w = np.median(error, overwrite_input=True)", "with `overwrite_input`"),
    ("pass", "w = w + random.normal(0, -1)", "scale must be 0 or more"),
    ("pass", "w = w + random.normal(0, 5 - age)", "at age 6, ValueError: scale must be"),
    ("pass", "w = w + random.choice(2, p=[1.5, -0.5])", "probabilities must be"),
    ("pass", "w = w + random.poisson(-1)", "lam must be"),
    ("pass", "w = w + random.binomial(3, age / 10)", "at age 11, ValueError: p must be"),
    ("pass", "w = w + random.binomial(20 * age, 0.5) / 99", "may be at most 100"),
    ("pass", "w = random.multivariate_normal(w, [[1, 2], [2, 1]])", "positive semidefinite"),
    ("pass", "w = w + 1 // (age - 9)", "at age 9, ZeroDivisionError"),
    ("pass", "w = w + error[age // 6]", "at age 12, IndexError"),
    ("pass", "error[age // 6] = 0", "at age 12, IndexError"),
    ("pass", "w = w + error[(random.normal() > 3) * 2]", "IndexError"),
    ("pass", "for a in [total := TABLE[0] * 0]: a += error; w = w + total", "made outside start"),
    ("pass", "M = random.random((3, 3)); M[:, 2] = M[1]; w = w + M[2, 1:]", "assign a .copy()"),
    ("pass", "w = w + np.exp(error > 0)", "float16"),
    ("pass", "w = w + (PRIVATE.random() < 0.01)", "freeze"),
    ("pass", "self.calls += 1; w = w * (self.calls < 50)", "freeze"),
    ("pass", "for _ in range(10**8): w = w + 1", "2,000,000 lines"),
    ("pass", "w = w + TABLE[random.integers(3)]", "gpm.array"),
    ("pass", "w = w + [1, 2][np.argmax(error)]", "gpm.array"),
    ("pass", "TABLE[0, 0] = error[0]", "np.array(TABLE)"),
    ("pass", "TABLE[0] = error", "np.array(TABLE)"),
    ("pass", "error = error[error > 0]", "np.where"),
    ("pass", "w = sum(w for _ in range(age))", "cannot count a loop"),
    ("pass", "w = w + np.random.normal()", "np.random"),
    ("pass", "w = w + np.random.default_rng().normal()", "freeze"),
    ("pass", "w = w + (np.random.random() > 2)", "np.random"),
    ("pass", "self.calls += 1; w = w / self.calls", "freeze"),
    ("pass", 'w = w + getattr(self, "old", 0); self.old = w', "belongs in the state"),
    ("pass", "w = w + random.gamma(2)", "normal, standard_normal"),
    ("pass", "w = w + np.ones(5)", "broadcast"),
    ("pass", "w = error @ np.ones((3, 3))", "no matrix product"),
    ("pass", "w = w + undefined", "NameError"),
    ("pass", "w = = 1", "SyntaxError"),
    ("pass", "big = np.outer(np.tile(error, 1000), np.ones(1000))", "limit of 500,000"),
    ("pass", "big = random.normal(size=10**9)", "limit of 500,000"),
    ("error=error", "eror=error", "did you mean 'error'"),
    ("error=error, w=w", "error=error", "also needs its input 'w'"),
    ("rule.move", "rule.mvoe", "did you mean 'move'"),
    ('state | {"w": w}', '{"w": w}', "drops state['truth']"),
    ('state | {"w": w}', 'state | {"v": w}', "adds state['v']"),
    ('state | {"w": w}', 'state | {"w": np.append(w, 1)}', "(2,) before the step and (3,)"),
    (f", {LOSS}", "", "the new state and a loss"),
    (LOSS, "w**2", "one number"),
    ("np.zeros(self.size)}", "None}", "must be a number or an array"),
    ("move = error", "move = eror", "in the known program 'average'"),
    ('"error", "w"', '"error", "exp"', "is an operator"),
    ("worst = 10.0", "worst = None", "largest loss"),
    ("worst = 10.0", "worst = 1e25", "within ±1e+20"),
]


def refusal(gpmod):
    outcome = gpmod("run", "mean.py", "--out", "run")
    assert outcome.status == 2 and "Traceback" not in outcome.err
    assert [path.name for path in Path().iterdir()] == ["mean.py"]
    return outcome.err


@pytest.mark.parametrize(("old", "new", "advice"), MISTAKES)
def test_a_mistake_is_named_at_its_line(gpmod, old, new, advice):
    write(old, new, "reshape(3, 2)", "reshape(3, 2); PRIVATE = np.random.default_rng(0)")
    line = 1 + MEAN.count("\n", 0, MEAN.index(old))
    message = refusal(gpmod)
    assert f"mean.py, line {line}:" in message and advice in message


def test_a_rule_that_is_never_called_is_named(gpmod):
    write("rule.rate(age=age, W=w @ w)", "0.1")
    assert "line 22: the rule rate is never called" in refusal(gpmod)


@pytest.mark.parametrize(
    "hidden",
    ["w = w + (np.random.default_rng().random() < 0.05)", "w = w + (age + 3) ** 30 % 7"],
)
def test_what_two_traces_miss_is_found_by_running_the_code(gpmod, hidden):
    write("pass", hidden)
    assert "mean.py, line 2" in refusal(gpmod)
