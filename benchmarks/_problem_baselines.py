"""What a user would write for each problem without us: NumPy by hand, across the replicas.

Each function draws the examples once, and returns another that gives a program's cost. That takes
the program's rules as functions from `gp.compile`.
"""

import numpy as np

import gp_modulation as gpm


def _dot(u, v):
    return np.einsum("ri,ri->r", u, v)[:, None]


def _directions(rng, *shape):
    vectors = rng.standard_normal(shape)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _cost(losses, worst):
    return np.where((losses >= 0) & (losses <= worst), losses, worst).mean()


def oja(problem, replicas):
    rng, n = np.random.default_rng(0), problem.inputs
    start, axis = _directions(rng, 2, replicas, n)
    spread = rng.uniform(0.3, 0.8, (replicas, 1))
    noises = rng.standard_normal((problem.examples, replicas, n))
    examples = [spread * noise + (1 - spread) * _dot(noise, axis) * axis for noise in noises]

    def cost(dw):
        w, (along, square) = start, np.empty((2, len(examples), replicas, 1))
        for age, x in enumerate(examples):
            w = w + 0.05 * dw(x, _dot(w, x), w)
            along[age], square[age] = _dot(w, axis), _dot(w, w)
        length = np.sqrt(square)
        return _cost(1 - abs(along) / length + abs(length - 1), problem.worst)

    return cost


def covariance(problem, replicas):
    rng, n = np.random.default_rng(0), problem.dimension
    teacher = _directions(rng, replicas, n)
    points = _directions(rng, problem.examples, replicas, n) * np.sqrt(n)
    examples = [S * np.sign(_dot(teacher, S)) for S in points]

    def cost(F, G):
        J, C = np.zeros((replicas, n)), np.tile(np.eye(n), (replicas, 1, 1))
        overlaps = np.empty((len(examples), replicas, 1))
        for age, x in enumerate(examples):
            d = (C @ x[:, :, None])[:, :, 0]
            V = _dot(x, d)
            root = np.sqrt(abs(V) + 1e-20)
            z, t = _dot(J, x) / root, (age + 1) / n
            J += F(z, V, t) / root * d
            C -= np.einsum("ri,rj->rij", d, G(z, V, t) / V * d)
            overlaps[age] = _dot(teacher, J) / np.sqrt(_dot(J, J))
        return _cost(np.arccos(overlaps) / np.pi, problem.worst)

    return cost


def _sigmoid(a):
    return 1 / (1 + np.exp(-a))


class Network(gpm.Problem):
    """A network with one hidden layer learns a random linear teacher, by backpropagation."""

    inputs: int = 64
    hidden: int = 32
    outputs: int = 10
    examples: int = 100

    rules = {"delta": ["o", "t"]}
    known = {"cross-entropy": "0.1 * (t - o)"}
    worst = 1.0

    def start(self, random):
        return {
            "teacher": random.normal(size=(self.outputs, self.inputs)),
            "W": random.uniform(-0.1, 0.1, (self.hidden, self.inputs)),
            "U": random.uniform(-0.1, 0.1, (self.outputs, self.hidden)),
        }

    def step(self, state, rule, random, age):
        x = random.normal(size=self.inputs)
        t = np.where(state["teacher"] @ x > 0, 1.0, 0.0)
        h = _sigmoid(state["W"] @ x)
        o = _sigmoid(state["U"] @ h)
        delta = rule.delta(o=o, t=t)
        back = (delta @ state["U"]) * h * (1 - h)
        new = {"W": state["W"] + np.outer(back, x), "U": state["U"] + np.outer(delta, h)}
        return state | new, np.mean((t - o) ** 2)


def network(problem, replicas):
    rng = np.random.default_rng(0)
    teacher = rng.standard_normal((replicas, problem.outputs, problem.inputs))
    first_W = rng.uniform(-0.1, 0.1, (replicas, problem.hidden, problem.inputs))
    first_U = rng.uniform(-0.1, 0.1, (replicas, problem.outputs, problem.hidden))
    points = rng.standard_normal((problem.examples, replicas, problem.inputs))
    examples = [(x, 1.0 * ((teacher @ x[:, :, None])[:, :, 0] > 0)) for x in points]

    def cost(rule):
        W, U, losses = first_W.copy(), first_U.copy(), np.empty((len(examples), replicas))
        for age, (x, t) in enumerate(examples):
            h = _sigmoid((W @ x[:, :, None])[:, :, 0])
            o = _sigmoid((U @ h[:, :, None])[:, :, 0])
            delta = rule(o, t) + np.zeros_like(o)
            back = (delta[:, None, :] @ U)[:, 0] * h * (1 - h)
            W += np.einsum("ri,rj->rij", back, x)
            U += np.einsum("ri,rj->rij", delta, h)
            losses[age] = ((t - o) ** 2).mean(axis=1)
        return _cost(losses, problem.worst)

    return cost
