"""Small random learners, as the source of a problem. A seed always gives the same one.

A hole such as `{v}` is filled with a form of its kind, which may have holes of its own.
"""

import random
import re

EXAMPLES = 14

LEAVES = {
    "s": "a | c | 0.5 | -1.5 | x[0] | w[2] | age / 7 | random.random()",
    "v": "x | w | u | TABLE[1] | W[0] | W[:, 2] | random.normal(size=3)",
    "m": "W | W.T | TABLE | np.outer(w, x)",
    "i": "i | j | 1 | -1 | age % 3 | k[0]",
    "n": "i | j | age | n | 2 | k[1]",
    "A": "age | n | (age - {late}) | (age // {late})",
    "b": "(a > 0) | on[0] | (age > {late}) | (age == {late}) | (n % 2 == 0) | (c < 0.3)",
    "B": "on | (x > 0) | (w < 0.2) | (k == i)",
    "K": "k | k[::-1] | [0, 0, 2] | random.integers(3, size=3) | random.permutation(3)",
}
"""Scalars, vectors, matrices, indices, whole numbers, those of Python's, truth values, masks and
arrays of indices."""

BRANCHES = {
    "s": """({s} {op} {s}) | ({s} * {n}) | ({s} + {b}) | ({v} @ {v}) | {v}[{i}] | {m}[{i}, {i}]
        | np.{reduce}({v}) | np.{reduce}({m}) | np.{reduce}([{s}, {s}, {n}]) | np.{unary}({s})
        | np.where({b}, {s}, {s}) | np.{binary}({s}, {s}) | 2 ** -({A} // 4) | 0.5 ** ({b} + {b})
        | ({n} / 3) | ({n} // 0.1 % 7) | ({n} * 0.1 % 0.3) | np.linalg.norm({v}) | np.trace({m})
        | logsumexp({v}) | np.float64({n}) | {v}.item(1) | np.linalg.det({m}) | {v}[{B}].sum()
        | np.mean({v}, where={B} + (k >= 0)) | np.var({v}, dtype=float) | np.quantile({m}, 0.3)
        | np.average({v}, weights=1 + k) | random.exponential(abs({s})) | np.round({s}, 1)
        | np.floor(np.log2(1 + abs({n}))) | np.einsum("i,ij,j", {v}, {m}, {v}) | ({n} ** 2 / 9)
        | random.normal({s}, abs({s})) | np.polyval({v}, {s}) | np.interp({s}, [-1, 0, 2], {v})""",
    "v": """({v} {op} {v}) | ({v} {op} {s}) | ({v} * {B}) | ({m} @ {v}) | ({v} @ {m}) | {m}[{i}]
        | {m}[:, {i}] | {v}[::-1] | {v}[{K}] | np.{unary}({v}) | np.{binary}({v}, {v})
        | np.{binary}({v}, {s}) | np.{reduce}({m}, axis={axis}) | np.where({B}, {v}, {s})
        | np.roll({v}, {n}) | np.append({v}[1:], {s}) | np.clip({v}, -0.5, abs({s})) | np.sort({v})
        | np.array([{s}, {n}, {b}], float) | np.maximum([{s}, {s}, 0], {v}) | np.eye(3)[{i}]
        | np.cumsum({v}) | np.diag({m}) | special.{scipy}({v}) | stats.norm.{normal}({v}, {s})
        | np.take({v}, {K} + {n} * np.ones(3, int), mode="{mode}") | np.full(3, {s}) | {v}.copy()
        | np.linalg.solve({m} + 9 * np.eye(3), {v}) | np.nan_to_num({v} / {B}, True, 1, 2, 3)
        | np.add({B}, {B}, dtype=int) / 2 | ({v} // 0.25) | ({v} % {s}) | abs({v}) ** {s}
        | np.convolve({v}, {v}, "same") | np.cross({v}, {v}) | np.select([{B}, {B}], [{v}, {v}])
        | random.poisson(np.minimum(abs({v}), 30)) / 3 | random.binomial(5, special.expit({v})) / 5
        | random.multivariate_normal({v}, TABLE @ TABLE.T) | {m}.ravel()[2:5] | {m}[{K}, {K}]
        | (np.array({K}, np.int8) * 100 + 90) / 50 | np.diff({v}, prepend={s})
        | (np.array({K}) // {n}) * 1.0 | np.asarray({v}) | {v}.astype(float, copy=False)""",
    "m": """({m} {op} {m}) | ({m} {op} {v}) | ({m} @ {m}) | {m}.T | {m}[::-1] | {m}[{K}]
        | {m}[:, {K}] | np.outer({v}, {v}) | np.stack([{v}, {v}, {v}], {axis}) | np.{unary}({m})
        | np.where({B}, {m}, {s}) | np.sort({m}, {axis}) | np.tril({m}) | np.diag({v})
        | np.linalg.inv(np.tanh({m}) + 4 * np.eye(3)) | special.softmax({m}, axis={axis})
        | {m}.reshape(9).reshape(3, 3) | np.roll({m}, {i}, {axis}) | np.cumprod({m}, {axis})""",
    "i": """np.argmax({v}) | {v}.argmin() | ({n} % 3) | np.where({b}, {i}, {i}) | (-{n} % 3 - 3)
        | np.clip({n}, 0, 2) | np.searchsorted([-0.5, 0.5], {s}) | np.digitize({s}, [1, 0])
        | random.choice(3, p=special.softmax(np.tanh({v}))) | ({b} * 1 + {b}) | np.array({K})[{i}]
        | np.argsort({v}, kind="stable")[{i}]""",
    "n": """({n} {whole} {n}) | ({A} {whole} {A}) | {B}.sum() | ({b} * 2) | -{n} | abs({n}) | {i}
        | (3 * np.tanh({s})).astype(int) | ({A} * 2654435761 % 16) | np.maximum({n}, {n})
        | random.poisson(2.5) | random.binomial(age, 0.3) | random.integers(age) | np.sign({n})
        | np.count_nonzero({v} > 0) | round(np.tanh({s}) * 4) | sum([{b}, {b}]) | ({n} // 2)""",
    "A": "({A} + 1) | ({A} * 3) | ({A} // 2) | ({A} % 5) | -{A} | ((age > {late}) + (age > 3))",
    "b": """({s} {test} {s}) | ({n} {test} {n}) | ({A} {test} {late}) | ~{b} | ({b} {logic} {b})
        | {B}[{i}] | {B}.any() | np.all({B}) | np.logical_not({n}) | np.isclose({n}, {n})""",
    "B": """({v} {test} {v}) | ({v} {test} {s}) | ~{B} | ({B} {logic} {B}) | ({B} {logic} {b})
        | ({B} + {B}) | (np.arange(3) {test} {i}) | {B}[::-1] | ({m} > 0).any({axis})
        | np.isfinite({v} / {B}) | np.roll({B}, {i}) | np.array({K}).astype(bool)""",
    "K": """np.argmax({m}, axis={axis}) | np.array([{i}, {i}, {i}]) | np.where({B}, {K}, {i})
        | np.searchsorted([0, 1], {v}) | np.cumsum({B}) % 3 | np.sort({K}) | ({B} * 2)""",
    "statement": """u = {v} * 1.0 | u = W[{i}] | u = W[:, {i}] | u = w[::-1] | u = W.T[{i}]
        | u = np.zeros(3) | u = W.reshape(-1)[3:6] | u = W[:, {i}].ravel() | u = np.asarray(w)
        | {own} {into} {v} | {own} {into} {s} | {own}[{i}] = {s} | {own}[{i}] {into} {s}
        | {own}[1:] = {v}[:2] | {own}[{K}] = {v} | {own}[{B}] = {s} | {own}[{B}] {into} {s}
        | mask = {B}; {own}[mask] = {v}[mask] * 2 | np.add.at({own}, {K}, {v}) | {own}.sort()
        | W {into} {m} | W[{i}] {into} {v} | W[:, {i}] = {v} | W[{i}][{i}] {into} {s}
        | W[:, {B}] = 0 | W[{B}] {into} {v} | W[W > {s}] *= 0.5 | W[{K}, {i}] = {v}
        | W *= 1 + (age > {late}) | np.fill_diagonal(W, {s}) | np.tanh({m}, out=W) | W = {m} * 1.0
        | np.sum({m}, axis={axis}, out={own}) | np.add({v}, {s}, out={own}, where={B})
        | for part in [{own}, np.zeros(3)]: part += {s} | for row in W: row *= np.tanh({s})
        | w = w + {v} | x = {v} + 0.0 | a = {s} | c = np.tanh({s}) | c += {b} | n += {b} | i = {i}
        | n = (n + {n}) % 7 | k[{i}] = {i} | k = np.array({K}) | on[{i}] = {b} | on = on ^ {B}
        | on &= {B} | j = {i} | a = np.where(age > {late}, {s}, a) | x[{n} // 4] = a""",
    "tie": """{} | {} | {} | {} | {"tied": W.T} | {"tied": W[1]} | {"tied": W.copy()}""",
}

WORDS = {
    "op": "+ - * /",
    "whole": "+ - * // %",
    "into": "+= -= *=",
    "test": "< <= > >= == !=",
    "logic": "& | ^",
    "own": "u w x",
    "axis": "0 1 -1",
    "late": "4 7 9 12 13",
    "mode": "wrap clip",
    "reduce": "sum mean max min std median ptp prod",
    "unary": """tanh sin cos exp abs sign floor ceil rint trunc square sqrt log1p expm1 arctan cbrt
        arcsinh negative exp2""",
    "binary": "maximum minimum fmax hypot arctan2 logaddexp copysign heaviside fmod",
    "scipy": "expit erf ndtr log_ndtr log_softmax softmax log_expit",
    "normal": "cdf pdf logcdf",
}

_FRAME = """\
import numpy as np
from scipy import special, stats
from scipy.special import logsumexp

import gp_modulation as gpm


class Learner(gpm.Problem):
    examples: int = EXAMPLES
    rules = {"f": ["x", "y"]}
    known = {"delta": "0.3 * (x - y)"}
    worst = 100.0

    def start(self, random):
        W = random.normal(size=(3, 3))
        state = {"w": random.normal(size=3), "W": W, "n": 0, "c": 0.25} | {tie}
        return state | {"k": random.integers(3, size=3), "on": random.random(3) < 0.5}

    def step(self, state, rule, random, age):
        TABLE = np.array([[0.3, -1.2, 2.0], [1.1, 0.7, -0.4], [-0.9, 0.2, 1.6]])
        w, W, n, c, k, on = (state[name] for name in ("w", "W", "n", "c", "k", "on"))
        x, u, a = random.normal(size=3), np.ones(3), random.normal()
        i, j = random.integers(3), random.integers(-3, 3)
        STATEMENTS
        w = tame(w + rule.f(x=tame(x + u), y=tame(a)))
        W[...] = tame(W) + 0.3 * np.outer(w, [1.0, -0.7, 0.4])
        shown = np.concatenate([w, W[1], k, on, tame(np.array([c, np.sum(state.get("tied", 0))]))])
        loss = 40 + np.sum(shown * np.linspace(1, 2, 14)) + n / 9
        return state | {"w": w, "W": W, "n": n, "c": c, "k": k, "on": on}, loss


def tame(values):
    return np.where(abs(values) < 50, values / (1 + abs(values) / 2), 0.3)
"""
_HOLE = re.compile(r"\{(\w+)\}")


def _forms(text: str) -> list[str]:
    return [form.strip() for form in re.split(r"\s\|\s", text)]


def _filled(text: str, dice: random.Random, depth: int) -> str:
    def filling(hole: re.Match) -> str:
        kind = hole[1]
        if kind in WORDS:
            return dice.choice(WORDS[kind].split())
        is_leaf = kind in LEAVES and (depth <= 0 or dice.random() < 0.3)
        form = _filled(
            dice.choice(_forms((LEAVES if is_leaf else BRANCHES)[kind])), dice, depth - 1
        )
        return f"({form})" if kind in LEAVES and not form.isidentifier() else form

    return _HOLE.sub(filling, text)


def learner_source(seed: int) -> str:
    dice = random.Random(seed)
    statements = "\n        ".join(["{statement}"] * dice.randint(2, 5))
    frame = _FRAME.replace("STATEMENTS", statements).replace("EXAMPLES", str(EXAMPLES))
    return _filled(frame, dice, 3)
