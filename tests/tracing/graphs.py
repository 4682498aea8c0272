"""Graphs made by hand, which reach corners of the back end that a traced problem seldom does."""

import numpy as np

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.parallel.team import Team
from gp_modulation.tracing.draws import CARD, INTEGER, NORMAL, UNIFORM
from gp_modulation.tracing.graph import KIND, Graph, Trace
from gp_modulation.tracing.scorer import TracedScorer

RULES = {"F": ("a", "b"), "G": ("b",)}
A, B = Input("a"), Input("b")
LANGUAGE = Language({"F": (A, B), "G": (B,)})
DRAWS = [[NORMAL, 0, 0, 0, 0], [NORMAL, 1, 0, 0, 0], [UNIFORM, 2, 0, 0, 0]]
DRAWS += [[INTEGER, 3, 5, 0, 0], [CARD, 0, 4, 0, 1]]


class Nodes:
    def __init__(self, numbers=()):
        self.rows, self.numbers = [], np.array(numbers, float)

    def add(self, kind, *operands, detail=0):
        self.rows.append([KIND[kind], detail, *operands, *[-1] * (3 - len(operands))])
        return len(self.rows) - 1

    def graph(self, outputs):
        table = np.array(self.rows)
        return Graph(
            table[:, 0],
            table[:, 2:],
            table[:, 1],
            self.numbers,
            np.array(DRAWS),
            np.array(outputs, int),
        )


def random_trace(seed, state_size=6, operations=40):
    """Its values stay small and are smooth in each other, so that float32 can follow float64."""
    random = np.random.default_rng(seed)

    def grown(nodes, count, with_rules):
        known = list(range(len(nodes.rows)))
        draws = [nodes.add("draw", detail=row) for row in range(len(DRAWS))]
        known += [*draws, nodes.add("constant", detail=1), nodes.add("lookup", draws[3], detail=2)]
        for _ in range(count):
            a, b = map(int, random.choice(known, 2))
            kind = random.choice(
                ["add", "subtract", "multiply", "maximum", "F", "G"][: 4 + 2 * with_rules]
            )
            if kind in RULES:
                made = nodes.add("rule", *(a, b)[: len(RULES[kind])], detail=int(kind == "G"))
            else:
                made = nodes.add(kind, a, b)
            known.append(
                nodes.add("tanh", made) if kind in ("add", "subtract", "multiply") else made
            )
        return known

    start, step = Nodes(random.normal(size=6)), Nodes(random.normal(size=6))
    born = random.choice(grown(start, 10, False), state_size)
    state = [step.add("state", detail=place) for place in range(state_size)]
    step.add("sin", step.add("age"))
    known = [node for node in grown(step, operations, True) if node != state_size]
    # Some of the state stays, some changes places, and the rest is computed.
    following = [
        random.choice([old, random.choice(state), *random.choice(known, 3)]) for old in state
    ]
    loss = step.add("absolute", known[-1])
    for node in following:
        loss = step.add("add", loss, step.add("absolute", node))
    return Trace(RULES, start.graph(born), step.graph([*following, loss]))


def scorer_of(trace, threads=1, **options):
    task = {"examples": 7, "replicas": 64, "objective": "mean", "worst": 1e4, "baseline": None}
    return TracedScorer(trace, LANGUAGE, Team(threads), **task | options)
