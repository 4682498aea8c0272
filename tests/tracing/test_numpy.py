"""Traced code must mean what it means in NumPy."""

import copy
import itertools
import re
import textwrap

import numpy as np
import pytest
from scipy import linalg, special, stats
from scipy.special import logsumexp

import gp_modulation as gpm
from gp_modulation.tracing.arrays import Traced, traced
from gp_modulation.tracing.graph import STATE, Trace
from gp_modulation.tracing.recording import recording
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.tape import each
from gp_modulation.tracing.ufuncs import FORMULAS

TABLE = np.arange(12.0).reshape(4, 3) ** 2
NAMES = {"np": np, "gpm": gpm, "special": special, "copy": copy, "TABLE": TABLE}
NAMES |= {"linalg": linalg, "stats": stats, "logsumexp": logsumexp}


def inputs(seed):
    random = np.random.default_rng(seed)
    shapes = {"a": (), "b": (), "x": 3, "y": 3, "z": 4, "M": (3, 3), "W": (4, 3), "T": (2, 3, 3)}
    values = {name: random.normal(size=shape)[()] for name, shape in shapes.items()}
    return values | {
        "i": random.integers(3),
        "j": random.integers(-3, 3),
        "k": random.integers(3, size=4),
    }


def value_of(source, values):
    *statements, last = textwrap.dedent(source).split("; ")
    names = NAMES | values
    exec("\n".join(statements), names)
    return eval(last, names)


def assert_as_in_numpy(source, seeds=range(4)):
    examples = inputs(0)
    with recording([NAMES]) as tape:
        places, given = itertools.count(), {}
        for name, value in examples.items():
            codes = each(lambda _: tape.node(STATE, detail=next(places)), value)
            given[name] = Traced(codes, np.asarray(value).dtype)
        result = traced(value_of(source, given))
        step = tape.graph([*result.codes.ravel().tolist(), 0])
    reference = Reference(Trace({}, step, step))
    for seed in seeds:
        state = np.hstack([np.ravel(value) for value in inputs(seed).values()])[:, None]
        found, _ = reference.step(state, {}, np.uint64(0), 0, 1, {})
        with np.errstate(all="ignore"):
            expected = np.asarray(value_of(source, inputs(seed)))
        assert (result.shape, result.dtype.kind) == (expected.shape, expected.dtype.kind), source
        np.testing.assert_allclose(found.ravel(), expected.ravel(), 1e-6, 1e-9, err_msg=source)


AS_PEOPLE_WRITE_IT = """
a + 2 * x - M / b
-x + +y + abs(M)
[x**2, x**3, x**-2, x**0, x**1, abs(x) ** 0.5, x**0.5, abs(x) ** -0.5, abs(x) ** 1.7, 2**x, x**y]
[0.9**i, (-1.0) ** j, a**j, np.power(x, [1, 2, 3])[1], 0.0 ** abs(a), pow(a, 2)]
[2**i, i**2, j // 2, j % 2, -j, i * j, abs(j), divmod(j, 2)[1], round(3 * a)]
[x % 0.7, x // 0.3, x % -0.7, np.round(10 * x), np.round(x, 2), x.round(1)]
[x > y, x <= 0, x == x, x != y, (x > 0) & (y > 0), (x > 0) | (y > 0), ~(x > 0), (x > 0) ^ (y > 0)]
[(x > 0) + (y > 0), (x > 0) * (y > 0), np.logical_and(x, y > 0), np.isclose(x, x + 1e-12)]
[(x > 0) * 1.0, 2 * (x > 0) - 1, (x > 0) / 2, (x > 0).astype(float), (3 * x).astype(int)]
[x @ y, np.dot(x, y), x.dot(y), np.inner(x, y), np.vdot(M, M), x @ M @ y, np.dot(a, b)]
[M @ x, x @ M, TABLE[:3] @ x, x @ TABLE[:3], np.matmul(M, x), M.T.dot(x), np.cross(x, y)]
[T @ M, M @ T, T @ T, T.mT, np.dot(T, M)]
[T @ x, x @ T, np.vecdot(T, x), np.tensordot(T, x, 1)]
np.dot(M, T)
(M > 0) @ (x > 0)
[np.outer(x, y), x[:, None] * y[None, :], np.multiply.outer(x, y), np.einsum("i,j->ij", x, y)]
[np.einsum("i,ij,j", x, M, y), np.einsum("ii", M), np.trace(M), M.trace(), np.einsum("ij->", W)]
[np.einsum("...ij,j->...i", T, x), np.einsum("bij,ij->bj", T, TABLE[:3]), np.einsum("bii->bi", T)]
np.einsum("ij,jk,k->i", W, M, x, optimize=True)
np.kron(x, z)
[W.sum(), W.mean(), W.max(), W.min(), W.prod(), W.var(), W.std(ddof=1), np.ptp(W), sum(x)]
[W.sum(0), np.mean(W, axis=0), np.max(W, 0), W.min(axis=-2), np.linalg.norm(W, axis=0), sum(W)]
[T.sum((0, 2), keepdims=True), T.mean(axis=(0, -1), keepdims=True), T.max((0, 2), keepdims=True)]
W / np.linalg.norm(W, axis=1, keepdims=True)
[np.linalg.norm(v, n) for v, n in [(x, 1), (x, 2), (x, 3), (x, np.inf), (M, "fro"), (T, None)]]
[(x > 0).sum(), np.sum(k), np.count_nonzero(x > 0), k.max(), np.sum(k[:0])]
[(x > 0).mean(), np.average(x, weights=y**2), np.max(x, initial=0), np.sum(x, where=y > 0)]
[np.any(x > 1), (x > -1).all(), np.all(x)]
[np.cumsum(x), x.cumprod(), np.maximum.accumulate(x), np.diff(z), np.add.reduce(M)]
[np.cumsum(M, axis=1), np.diff(W, axis=0), np.average(T, 0, [1, 3])]
[np.convolve(z, [0.5, 0.5], "valid"), np.polyval([1, 2, 3], x), np.polyval(y, x)]
[np.where(x > 0, x, 0.1 * x), np.where(a > 0, x, y), np.where(True, x, y), np.where(x, 1.0, 2)]
[np.clip(x, -0.5, 0.5), x.clip(0), x.clip(max=0), np.clip(x, None, b), np.clip(0.3, x, x + 1)]
[np.select([x > 0.5, x > 0], [x, y], -1), np.nan_to_num(np.log(x)), np.maximum(np.log(x), 0)]
[np.exp(x) / np.exp(x).sum(), special.expit(x), special.erf(x), special.ndtr(x)]
[x[::-1], W[1], W[1:, 0], W[-1, ...], z[[0, 0, 3]], z[np.array([True, False, True, True])]]
[W.reshape(3, 4), W.T, W.reshape((-1, 4)), np.transpose(W), W.swapaxes(0, 1), W.transpose(1, 0)]
[W.ravel(), W.flatten(), np.concatenate([x, y, M[0], [1, 2, a]]), np.tile(x, 4), np.repeat(z, 3)]
[np.stack([x, y, np.ones(3)]), np.vstack((x, M[1:])), np.column_stack([x, y, x]), np.diag(x)]
[np.append(x, 1), np.append(a, x), np.hstack([x, a]), np.insert(x, 0, 1), np.pad(x, (1, 0))]
[np.roll(z, 1), np.roll(z, -2), np.roll(z, j), np.flip(z), np.pad(x, (0, 1), constant_values=a)]
[np.roll(M, 1, axis=0), np.roll(M, i, 1), np.tril(M), np.triu(M, 1), np.broadcast_to(x, (3, 3))]
[np.diag(M), M.diagonal(), np.split(W.ravel(), 4)[1], np.delete(z, 1), np.squeeze(x[None])]
[np.argmax(x), x.argmin(), W.argmax(), np.argmax(np.log(x)), np.argmax(x > 0), np.argmin(k)]
[W.argmax(axis=0), np.argmin(M, 1), W.argmax(0, keepdims=True)[0]]
[x[i], x[j], x[np.argmax(y)], M[i, j], M[i][j], M[1, i], T[1, ..., j][0], gpm.array(TABLE)[i, j]]
[M[i], M[:, j], T[0, :, i], W[None, j][0], gpm.array(TABLE)[j], np.take(TABLE, i, axis=0)]
[x[k], W[np.arange(4), k], W[k, k], gpm.array(TABLE)[k, 1]]
np.take_along_axis(W, k[:, None], 1)
[M[k], gpm.array(TABLE)[k], gpm.array(np.eye(3))[k], (np.arange(3) == k[:, None]) * 1.0]
T[[0, 1], :, i]
[np.array([a, b, 1]), np.asarray(x, dtype=float), np.array(x), np.full(3, a), np.exp([a, b, a])]
[np.mean([a, b]), np.max([a, 0]), np.sum([x, y]), np.linalg.norm([a, b]), np.dot([a, b], [1, 2])]
[np.zeros_like(x), np.ones_like(x), np.full_like(x, a), np.maximum(np.array([a, b, 0]), 0)]
[len(x), x.size, W.shape[0], W.ndim, np.shape(W)[1], np.ndim(a), np.size(W)]
p, q, r = x; [p * q, r.item(), *x.tolist(), *(v**2 for v in x)]
v = x; v += y; v *= 2; [v, x]
c = a; c += 1; [c, a]
v = np.zeros(3); v += x; v -= a; v
v = x.copy(); w = copy.deepcopy(x); v[0] = a; w[1:] = y[:2]; [v, w, x]
x[1:] = x[:-1]; x[0] = 7; x
row = M[1]; row += x; M.T[0] *= 2; M
M[:, 1] -= a * x; M[[0, 2]] = y; M
x[x < 0] = 0; M[y > 0] = x; M
x[i] += 1; y[j] = a; y[k] = z; [x, y]
M[i] += x; M[:, j] *= 2; M[i, j] = 0; M
M[i][j] += a; row = M[j]; row[:2] = 5; M
v = gpm.array(np.zeros(3)); v[i] = 1; v[0] += a; v
v = np.zeros_like(k); v[1] = 3.7 * a; v
np.fill_diagonal(M, 0); np.clip(M, -1, a**2, out=M); np.add(M, 1, out=M, where=M > 0); M
np.linalg.inv(gpm.array(np.eye(3) * 2)) @ x
x[x < 0] *= 0.01; y[x > 0] = 2 * x[x > 0] + a; y[y > 1] += 1; [x, y]
W[:, x > 0] = 0; W[z > 0] *= y; W[W > 0.5] -= 1; W[1, y > 0] = a; W[i, y < 0] += 1; W
T[..., x > 0] = b; T[:, M > 0] /= 2; T
[x[x > -3].mean(), x[y > 0].sum(), np.max(W[W < 0]), W[z > -9].std(), np.exp(x[x > 0]).prod()]
[np.eye(3)[i], np.array([[1, 2, 3], [4, 5, 6.0]])[i % 2], np.linspace(0, 1, 9)[k[:3]]]
v = np.zeros(3); w = v; v[i] = a; v[:2] += y[1:]; w += x; [v, w]
for v in [np.zeros(2)]: v += a; v
[np.float32(x), np.float64(x), np.int64(3 * x), x.astype(np.float32), np.maximum([a, b, 0], 0)]
v = np.zeros(3); np.add.at(v, k, z); np.add.at(x, [0, 0], 1); np.maximum.at(y, k, z); [v, x, y]
np.add.at(M, k, W); np.subtract.at(M, (k, k[::-1]), 1); np.add.at(M, M > 0, 1); M
[np.sort(z), np.sort(W, 0)[:, 1], np.sort(W, None)[3:7], np.sort(np.log(z)), np.argsort(z)]
z.sort(); [z, np.argsort(k, kind="stable"), np.argsort(W, 0)[:, 0], np.sort([a, b, 0, 1])]
[np.median(x), np.median(W), np.median(np.log(z)), np.quantile(W, 0.3), np.median([a, b, 1])]
[np.median(W, axis=0), np.percentile(z, [10, 50, 100]), np.median(T, (0, 1), keepdims=True)[0, 0]]
[np.interp(x, [-1, 0, 0.5], [3, 1, 2]), np.interp([-1, 0, 1], np.sort(z), z, -7, a)]
[np.searchsorted([0, 1, 1], k), np.sort(x).searchsorted(z), np.searchsorted([0, 1], k, "right")]
[np.digitize(z, [-1, 0, 1]), np.digitize(k, [2, 1, 0]), np.digitize(k, [0, 1], right=True)]
[np.linalg.solve(M, x), np.linalg.inv(M)[1], np.linalg.solve(M * (1 - np.eye(3)), [1, 2, a])]
[np.linalg.inv(T), np.linalg.solve(T, M), np.linalg.cholesky(T @ T.mT + np.eye(3))]
[np.linalg.trace(T), np.linalg.diagonal(T)[:, 1], np.linalg.det(T), np.linalg.outer(x, y)[0, 1:]]
[special.logsumexp(900 * x), logsumexp(M), logsumexp([a, b]), special.logsumexp(x, b=y**2)]
[special.log_softmax(x), special.softmax(900 * x), logsumexp(M, axis=1), special.log_ndtr(30 * x)]
[stats.norm.cdf(x), stats.norm.pdf(x, a, 2), stats.norm(1, 2).sf(x), stats.norm.logpdf(x, scale=b)]
[x.mean(where=y > -2), np.var(x, dtype=float), x.std(where=y > -2), np.subtract.reduce(z)]
M.sum(0, out=x); np.take(y, k[:3] + 2, mode="wrap", out=M[0]); [x, M[0]]
[y.take(5 * k[1:], mode="clip"), TABLE[np.arange(3), np.ones(3, int)] + x, M.flat[::4]]
M[...] = linalg.expm(np.eye(3)); v = np.arange(3.0); np.put(v, 0, 7); v += x; M + v
[np.add(x > 0, y > 0, dtype=int), k[:3] // (k[1:] - 1), k[:3] % (k[1:] - 1), np.diff(z > 0)]
[(1 + 0 * a) // 0.1, (1 + 0 * a) % 0.1, np.floor(np.log10(1000 + 0 * a)), 1 / -(i * 0)]
[np.nan_to_num(np.log(x), 1.0), np.nan_to_num(x / 0, True, 1, 2, 3), x * np.isscalar(x[0])]
v = x.astype(float, copy=False); v += 1; x
ms = [M.T * 2, M.T.cumsum(0), np.roll(M.T, i, 1), M[:, k[:3]]]; [m.ravel().fill(a) for m in ms]; ms
stats.norm.pdf(np.arange(3))[x > 0].sum() + 2 ** -round(a * a + 1)
[isinstance(v, np.ndarray) for v in (x, a, np.zeros(2), x > 0)]
[k.astype(np.int8) * 100, k.astype(np.uint8) - 1, (200 * z).astype(int).astype(np.int8).cumsum()]
row = M[i]; M *= 2; row += 1; part = row[1:]; M[j] = y; part *= 3; [*M, row]
row = M[np.where(a > 0, 0, 1)]; row += 1; c = np.where(a > 0, a, b); d = c; c += 1; M + d
""".strip().splitlines()


def test_code_as_people_write_it():
    for source in AS_PEOPLE_WRITE_IT:
        try:
            assert_as_in_numpy(source)
        except (ValueError, TypeError, IndexError, AttributeError) as error:
            raise AssertionError(source) from error


def test_every_elementwise_function_on_every_type():
    for name in FORMULAS:
        module, ufunc = (
            ("np", getattr(np, name)) if hasattr(np, name) else ("special", getattr(special, name))
        )
        for arguments in (["x", "y"], ["2 * M", "0.7"], ["k + 1", "2"]):
            assert_as_in_numpy(f"{module}.{name}({', '.join(arguments[: ufunc.nin])})")


def test_a_wrong_formula_would_be_noticed(monkeypatch):
    monkeypatch.setitem(FORMULAS, "square", lambda x: x * x * 1.0001)
    with pytest.raises(AssertionError):
        assert_as_in_numpy("np.square(x)")


GRAMMAR = {
    "s": "a|b|i|0.5|(v @ v)|v.sum()|np.mean(m)|v[i]|m[i, j]|v.max()"
    "|np.linalg.norm(v)|(s * s)|v[np.argmax(v)]",
    "v": "x|y|(v + v)|(s * v)|(m @ v)|m[j]|m.min(axis=0)|np.tanh(v)|np.where(v > s, v, v)"
    "|np.roll(v, 1)|np.append(v[1:], s)"
    "|np.clip(v, -1, 1)|(v / (1 + v**2))|np.sign(v)|np.array([s, 1.0, s])",
    "m": "M|np.outer(v, v)|m.T|(m - v[:, None])|(m @ m)|np.stack([v, v, v])|np.maximum(m, s)",
}


def random_source(random, kind, depth):
    forms = GRAMMAR[kind].split("|")
    form = random.choice(forms if depth else forms[: 1 + (kind != "m")])
    return re.sub(r"\b[svm]\b", lambda hole: random_source(random, hole[0], depth - 1), form)


def test_random_steps():
    random = np.random.default_rng(0)
    for _ in range(150):
        parts = (random_source(random, kind, 3) for kind in "vmsm")
        assert_as_in_numpy("x += {}; M[j] = ({})[0]; y[i] = {}; {} + x * y".format(*parts), [0, 1])


def test_numpy_is_left_as_it_was_found():
    before = dict(vars(np))
    with pytest.raises(ZeroDivisionError), recording():
        _ = 1 / 0
    assert all(getattr(np, name) is value for name, value in before.items())
    assert type(np) is type(copy) and "cdf" not in vars(type(stats.norm))
    assert type(gpm.array([1, 2])) is np.ndarray and gpm.array([1, 2]).dtype == float
