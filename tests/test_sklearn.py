import pickle
import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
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
@pytest.mark.parametrize("standardise", [True, False])
def test_it_passes_the_checks_of_scikit_learn(standardise):
    check_estimator(EvolvedClassifier(standardise=standardise))


@pytest.mark.parametrize("rule", [*Classifier.known, "F = tanh(m - z) / t, G = m * V / (V + 2)"])
def test_it_learns_as_the_problem_does(rule):
    X, y = table()
    rows, module = np.column_stack([X, y]), {}
    exec(gpm.render(rule, "python", problem="classifier"), module)
    problem, deck = Classifier(table=rows), iter(rows)
    state, random = problem.start(None), SimpleNamespace(deal=lambda _: next(deck))
    for age in range(1, len(rows) + 1):
        state, _ = problem.step(state, SimpleNamespace(**module), random, age)
    model = EvolvedClassifier(rule, standardise=False).fit(X, y)
    assert np.allclose([*model.coef_[0], *model.intercept_], state["J"], rtol=1e-3, atol=1e-4)
    assert model.mistakes_ == state["mistakes"]


@pytest.mark.parametrize("cuts", [[1, 70], [3, 4, 31, 32, 33], range(1, 300)])
def test_pieces_and_a_pickle_between_them_make_no_difference(cuts):
    X, y = table()
    X[:, 2] = np.arange(300) ** 3  # which outgrows its unit again and again
    model, whole = EvolvedClassifier(), EvolvedClassifier().fit(X, y)
    for rows in np.split(np.arange(300), cuts):
        model = pickle.loads(pickle.dumps(model.partial_fit(X[rows], y[rows], classes=[1, -1])))
    assert np.array_equal(model.coef_, whole.coef_) and model.mistakes_ == whole.mistakes_
    assert np.array_equal(model.predict_proba(X), whole.predict_proba(X))


def test_mistakes_are_those_of_predicting_each_row_before_learning_it():
    X, y = table(80)
    X = np.exp(3 * X)
    model, mistakes = EvolvedClassifier().partial_fit(X[:1], y[:1], [-1, 1]), 0.5
    for row, label in zip(X[1:, None], y[1:, None], strict=True):
        mistakes += model.predict(row) != label
        model.partial_fit(row, label)
    assert model.mistakes_ == mistakes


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


@pytest.mark.slow
def test_the_rule_may_be_a_run(tmp_path):
    settings = SMALL | {"task.examples": 20, "task.features": 2, "evolution.list_nodes": 0}
    run = gpm.evolve("classifier", tmp_path / "run", settings=settings)
    for rule in (run, str(run.path), run.recommended()):
        model = EvolvedClassifier(rule).fit(*table(20))
        assert model.rule_ == gpm.render(run.path, "infix")


def scaled_in_advance():
    return make_pipeline(StandardScaler(), EvolvedClassifier(standardise=False))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_real_features_as_they_come_are_as_good_as_scaled_ones(load):
    X, y = load(return_X_y=True)
    raw, scaled = (cross_val_score(m, X, y) for m in (EvolvedClassifier(), scaled_in_advance()))
    assert raw.mean() > scaled.mean() - 0.02


@pytest.mark.parametrize(
    ("factor", "shift"),
    [(50, 0), (1, 1), (1, 1.7e9), ([1e-4, 1, 1, 1, 1], 0), ([1e200, -1e-200, 1, 3, 1], 0)],
)
def test_the_units_and_origins_of_features_make_no_difference(factor, shift):
    X, y = table()
    moved = X * factor + shift
    expected = EvolvedClassifier().fit(X, y).decision_function(X)
    found = EvolvedClassifier().fit(moved, y).decision_function(moved)
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_feature_that_is_constant_but_for_rounding_gets_no_weight():
    X, y = table()
    constants = np.column_stack([0 * y, 0 * y + 1e6, np.where(y > 0, 0.3, 0.1 + 0.2)])
    model, without = (EvolvedClassifier().fit(rows, y) for rows in (np.hstack([constants, X]), X))
    assert np.allclose(model.coef_[0], [0, 0, 0, *without.coef_[0]], rtol=1e-9, atol=0)


def awkward_table(kind):
    """3,000 rows to learn, and as many to test on."""
    X, y = table(6000, noise=0.3)
    random, learnt = np.random.default_rng(1), np.arange(3000)
    match kind:
        case "sparse":
            X = 1.0 * (random.random((6000, 40)) < np.geomspace(0.003, 0.2, 40))
            y = X @ random.normal(size=40) + 0.1 * random.normal(size=6000) > 0.1
        case "heavy tails":
            X = np.exp(2 * X)
        case "sorted":
            learnt = X[:3000, 0].argsort()
        case "quiet at first":
            X[:200, 0] *= 1e-12
        case "constant at first":
            X[:200, 0] = 0
        case "a wild cell":
            X[1500, 4] = 1e12
    return X[learnt], y[learnt], X[3000:], y[3000:]


@pytest.mark.parametrize(
    "kind",
    ["sparse", "heavy tails", "sorted", "quiet at first", "constant at first", "a wild cell"],
)
def test_awkward_features_are_learnt_on_line_as_well_as_if_scaled_in_advance(kind):
    X, y, *test = awkward_table(kind)
    on_line = EvolvedClassifier().partial_fit(X, y, np.unique(y))
    scaled = scaled_in_advance().set_params(evolvedclassifier__shuffle=False).fit(X, y)
    assert on_line.score(*test) > scaled.score(*test) - 0.02


def test_a_row_that_comes_again_and_again_with_either_label_does_no_harm():
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = 1.0 * (random.random((5000, 8)) < 0.02)
        y = 3 * X.sum(axis=1) + random.normal(size=5000) > 0
        assert EvolvedClassifier().fit(X, y).predict(np.eye(8)).all()


LARGE_SCORES = Classifier.known["arow"].replace("1 - u", "300 - u")


@pytest.mark.parametrize("rule", ["shipped", "probit", LARGE_SCORES])
@pytest.mark.parametrize(("classes", "signal"), [(2, 0.0), (2, 1.0), (2, 4.0), (4, 1.5)])
def test_the_probabilities_are_calibrated(rule, classes, signal):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(8000, 4)), signal * random.normal(size=(4, classes))
    y = (X @ weights + random.gumbel(size=(8000, classes))).argmax(axis=1)
    (X, new), (y, truth) = np.split(10 * X + 3, 2), np.split(y, 2)
    model = EvolvedClassifier(rule).fit(X, y)
    found = model.predict_proba(new)
    assert np.array_equal(found.argmax(axis=1), model.predict(new))
    assert found.max(axis=1).mean() == pytest.approx(model.score(new, truth), abs=0.03)
    if rule == "shipped":
        best = LogisticRegression().fit(X, y).predict_proba(new)
        assert log_loss(truth, found) < log_loss(truth, best) + 0.05


def test_a_few_rows_make_nothing_certain():
    model = EvolvedClassifier().fit([[0], [1], [0], [1]], [0, 1, 0, 1])
    assert 0.5 < model.predict_proba([[1e9]])[0, 1] < 0.95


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
        (lambda X, y: EvolvedClassifier(standardise="no").fit(X, y), "standardise should be"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse(*table(20))


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r"install gp-modulation\[sklearn\]"):
        runpy.run_path(sys.modules[EvolvedClassifier.__module__].__file__)
