import pickle
import runpy
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

import gp_modulation as gpm
from gp_modulation.problems.built_in.classifier import Classifier
from gp_modulation.sklearn import EvolvedClassifier
from tests.support import SMALL


def table(rows=300, features=5, noise=0.5):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features))
    return X, np.sign(X[:, 0] - X[:, 1] + 0.5 + noise * random.normal(size=rows))


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(EvolvedClassifier())


@pytest.mark.parametrize("rule", [*Classifier.known, "F = tanh(m - z) / t, G = m * V / (V + 2)"])
def test_it_learns_as_the_problem_does(rule):
    X, y = table()
    rows, module = np.column_stack([X, y]), {}
    exec(gpm.render(rule, "python", problem="classifier"), module)
    problem, deck = Classifier(table=rows), iter(rows)
    state, random = problem.start(None), SimpleNamespace(deal=lambda _: next(deck))
    for age in range(1, len(rows) + 1):
        state, _ = problem.step(state, SimpleNamespace(**module), random, age)
    model = EvolvedClassifier(rule).fit(X, y)
    assert np.allclose([*model.coef_[0], *model.intercept_], state["J"], rtol=1e-3, atol=1e-4)
    assert model.mistakes_ == state["mistakes"]


def test_pieces_and_a_pickle_between_them_make_no_difference():
    X, y = table()
    model = EvolvedClassifier().partial_fit(X[:1], y[:1], classes=[1, -1])
    model = pickle.loads(pickle.dumps(model.partial_fit(X[1:70], y[1:70])))
    whole = EvolvedClassifier().fit(X, y)
    assert np.array_equal(model.partial_fit(X[70:], y[70:]).coef_, whole.coef_)


def test_each_class_is_learnt_against_the_rest():
    X, places = make_blobs(300, 4, random_state=1)
    X, y = scale(X), np.array(["oak", "ash", "elm"])[places]
    model = EvolvedClassifier().fit(X, y)
    alone = EvolvedClassifier().fit(X, y == "elm")
    assert np.allclose(model.decision_function(X)[:, 1], alone.decision_function(X))
    assert model.score(X, y) > 0.95


def test_rows_that_are_grouped_by_class_are_shuffled():
    X, y = table()
    X, y = X[y.argsort()], np.sort(y)
    auto, always, never = (EvolvedClassifier(shuffle=s).fit(X, y) for s in ("auto", True, False))
    assert np.array_equal(auto.coef_, always.coef_)
    assert not np.allclose(auto.coef_, never.coef_)
    assert auto.score(X, y) > 0.85


def test_a_grid_search_over_a_pipeline_finds_the_better_rule():
    X, y = table()
    pipeline = make_pipeline(StandardScaler(), EvolvedClassifier())
    grid = {"evolvedclassifier__rule": ["F = -1, G = 0", None]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(1000 * X + 5, y)
    assert search.best_index_ == 1
    assert search.best_score_ > 0.85


@pytest.mark.parametrize("noise", [0, 0.5, 3])
def test_the_default_rule_stays_sound_far_past_the_lives_that_it_evolved_in(noise):
    X, y = table(100_000, noise=noise)
    best = np.mean(np.sign(X[:, 0] - X[:, 1] + 0.5) == y)
    assert EvolvedClassifier().fit(X, y).score(X, y) > best - 0.005


def test_the_rule_may_be_a_run(tmp_path):
    settings = SMALL | {"task.examples": 20, "task.features": 2, "evolution.list_nodes": 0}
    run = gpm.evolve("classifier", tmp_path / "run", settings=settings)
    for rule in (run, str(run.path), run.best()):
        model = EvolvedClassifier(rule).fit(*table(20))
        assert model.rule_ == gpm.render(run.path, "infix")


@pytest.mark.parametrize(
    ("factor", "shift", "count"), [(1, 0, 0), (50, 0, 1), (1, 8, 1), (0.01, 0, 1)]
)
def test_it_warns_once_of_features_that_are_far_from_standardised(factor, shift, count):
    X, y = table()
    model = EvolvedClassifier()
    with warnings.catch_warnings(record=True, action="always") as caught:
        for i in range(100):
            model.partial_fit(factor * X[i : i + 1] + shift, y[i : i + 1], [-1, 1])
    assert [warning.filename for warning in caught] == [__file__] * count


def test_weights_that_overflow_are_an_error_and_change_nothing():
    X, y = table(2000)
    model = EvolvedClassifier("F = 1, G = -9")
    with pytest.raises(ValueError, match="no longer finite at row"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = model.fit(X[:5], y[:5]).coef_.copy()
    with pytest.raises(ValueError, match="no longer finite at row"):
        model.partial_fit(X, y)
    assert np.array_equal(model.coef_, before)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda X, y: EvolvedClassifier().fit(np.tile(X, 401), y), "limit of 2,000"),
        (lambda X, y: EvolvedClassifier().partial_fit(np.tile(X, 400), y, range(-1, 99)), "2 GB"),
        (lambda X, y: EvolvedClassifier().partial_fit(X, y), "classes must be passed"),
        (lambda X, y: EvolvedClassifier().partial_fit(X, y, [0, 1]), "y holds -1"),
        (lambda X, y: EvolvedClassifier().fit(X, y).partial_fit(X, y, [0, 1]), "not the same"),
        (lambda X, y: EvolvedClassifier("arrow").fit(X, y), "did you mean 'arow'"),
        (lambda X, y: EvolvedClassifier(shuffle="no").fit(X, y), "shuffle should be"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse(*table(20))


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r"install gp-modulation\[sklearn\]"):
        runpy.run_path(sys.modules[EvolvedClassifier.__module__].__file__)
