"""A user's program, written against commit cdef241. It must always run, so never change it."""

import contextlib
import io
import json
import random
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
from deap import gp

import gp_modulation as gpm

SMALL = {
    "evolution.population": 30,
    "evolution.generations": 4,
    "final": {"choose_replicas": 128, "check_replicas": 32, "report_replicas": 256},
}
SET = (
    "--set evolution.population=30 --set evolution.generations=4 --set final.check_replicas=32 "
    "--set final.choose_replicas=128 --set final.report_replicas=256 --threads 1"
)


def gpmod(line, status=0):
    """What `python -m gp_modulation` prints."""
    sys.argv, out = ["gpmod", *shlex.split(line)], io.StringIO()
    with contextlib.redirect_stdout(out):
        try:
            runpy.run_module("gp_modulation", run_name="__main__")
        except SystemExit as end:
            assert end.code == status, line
    return out.getvalue()


def runs():
    run = gpm.evolve("paper", "a", settings=SMALL, seed=3, resume=False, threads=1, device="cpu")
    longer = gpm.evolve(
        "paper", "a", settings=SMALL | {"evolution.generations": 5}, seed=3, resume=True
    )
    assert isinstance(longer, gpm.Run) and gpm.open_run(Path("a")).path == run.path
    assert len(run.history) == 5 and run.config["task"]["dimension"] == 11
    assert gpm.render(run.best(generation=2)) == run.history[2]["best_program"]
    assert gpm.render(run.best(), "infix") == run.result["infix"]
    assert gpm.parse("a") == run.best()


def scores():
    settings = {"task.replicas": 256, "task.label_noise": 0.1}
    one = gpm.evaluate("hebb", settings=settings, seed=2, threads=1, device="cpu")
    tree = gpm.parse("ABS(h − σ_B)")
    many = gpm.evaluate(["1", tree, "(abs (- h sigma_B))", Path("a")], settings=settings, seed=2)
    assert isinstance(one, gpm.Score) and one.cost == -one.fitness == many[0].cost
    assert many[1].fitness == many[2].fitness and one.curve.shape == (100,)
    assert one.replicas == 256 and one.standard_error > 0 and one.gap > one.gap_error > 0
    assert gpm.evaluate("bayes-scalar", settings={"task.replicas": 8}).gap is None
    curve = gpm.predict("hebb", [1, 10], settings={"task.label_noise": 0.0})
    assert abs(curve.error[0] - 0.2856) < 1e-3 and curve.exponent == 0.5
    assert curve.cost > 0 and curve.coefficient > 0 and "t^" in curve.statement
    gpm.plot_curves({"simulated": one, "theory": curve}, "curves.svg", dimension=11)
    for bad in ("(abs)", "dot(B, S)", "rho"):
        try:
            gpm.parse(bad)
        except gpm.InputError as error:
            assert isinstance(error, ValueError) and error.status == 2
        else:
            raise AssertionError(bad)


def deap_trees():
    random.seed(1)
    primitives = gpm.primitive_set()
    assert primitives.arguments == ["h", "sigma_B", "sigma_J", "S", "J"]
    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 1, 3)) for _ in range(4)]
    assert len(gpm.evaluate(trees, settings={"task.replicas": 8})) == 4
    function = gp.compile(gpm.parse("h^2 / (sigma_B - 1) + dot(J, S)"), primitives)
    assert function(3.0, 1.0, 1.0, np.ones(2), np.ones(2)) == 3
    few = gpm.primitive_set(["sigma_B", "H"], ["add", "*", "tanh"])
    assert gp.compile("mul(h, add(sigma_B, sigma_B))", few)(2.0, 5.0) == 20
    assert str(gpm.parse("h * 2 - 1")) == "sub(mul(h, 2.0), 1.0)"


def forms():
    rule = "max(0, 1 / h) * sqrt(dot(J, J))"
    assert gpm.render(rule) == "(* (max 0 (/ 1 h)) (sqrt (dot J J)))"
    assert gpm.render(rule, form="infix") == rule
    assert r"\frac{1}{h}" in gpm.render(rule, "latex") and "digraph" in gpm.render(rule, "dot")
    assert gpm.render(rule, "svg").startswith("<svg") and "└─ sqrt" in gpm.render(rule, "tree")
    module = {}
    exec(gpmod(f"show '{rule}' --format python"), module)
    assert module["modulation"](h=0.5, sigma_B=1, sigma_J=1, S=[1, 0], J=[3, 4]) == 10


def commands():
    gpmod(f"run archive --seed 2 --out b --resume --device cpu --time-limit 10m {SET}")
    gpmod("resume b --set evolution.generations=5 --threads 1")
    assert json.loads(gpmod("status b --json"))["done"] == 5
    result = gpm.open_run("b").result
    assert gpmod("show b --recommended --format lisp").strip() == result["recommended"]["program"]
    assert "born" in gpmod("show b --generation 3 --ancestry")
    short = gpmod("show 'h * 0 + 2' --simplify --tolerance 0 --seed 2 --format infix")
    assert short.strip() == "2"

    Path("rules.txt").write_text("adatron  # a comment\n")
    few = "--set task.replicas=32 --json"
    rows = json.loads(gpmod(f"evaluate b -h2 --file rules.txt --config committee {few}"))
    keys = {"rule", "fitness", "standard_error", "curve", "replicas", "gap", "gap_error"}
    assert [row["rule"] for row in rows] == ["b", "-h2", "adatron"] and set(rows[0]) >= keys
    assert json.loads(gpmod(f"evaluate hebb --reference --plot p.svg {few}"))[0]["fitness"] < 0
    assert json.loads(gpmod(f"evaluate hebb --transfer {few}"))[0]["transfer"][0]["dimension"] == 11
    (traits,) = json.loads(gpmod("traits 'abs(h - sigma_B)' --json"))
    assert traits["surprise"] and not traits["performance"] and traits["surprise_ratio"] > 1
    assert json.loads(gpmod("theory optimal --t 1,2 --json"))[0]["t"] == [1, 2]
    gpmod("evaluate nonsense", status=2)

    gpmod(f"study paper --seeds 1-2 --vary task.dimension=5,7 --out s {SET}")
    assert len(json.loads(gpmod("status s --json"))["runs"]) == 4
    gpmod("run backprop --set evolution.years=10 --set learning.hidden=4 --out c --threads 1")
    assert "def train_epoch" in gpmod("show c --format python")
    assert json.loads(gpmod("evaluate c --json"))[0]["year"] == 10


PARTS = runs, scores, deap_trees, forms, commands
