"""The perceptron's large-N theory, and plots that set it beside simulations."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from gp_modulation.api.boundary import (
    PathLike,
    Rule,
    Settings,
    Whole,
    changes_of,
    path_of,
    query_of,
    whole_number,
)
from gp_modulation.api.query import entries_of
from gp_modulation.common.callers import called_from_python
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import plain
from gp_modulation.evolution.learner import Axes
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.questions import predictions
from gp_modulation.perceptron.words import ERROR_AGAINST_TIME
from gp_modulation.report.progress import progress_bar
from gp_modulation.scoring.score import Score

if TYPE_CHECKING:
    from gp_modulation.perceptron.theory.prediction import Prediction
    from gp_modulation.perceptron.theory.sights import Sight


@called_from_python()
def predict(
    rule: Rule,
    t: ArrayLike | None = None,
    *,
    settings: Settings | None = None,
    progress: bool = True,
) -> "Prediction":
    """Do what `gpmod theory` does for a rule, or for "optimal", "bayes" or "gibbs".

    The result has `t`, `error`, `cost`, `exponent`, `coefficient` and `statement`.

    >>> gpm.predict("hebb", t=np.geomspace(1, 100, 20)).error
    """
    times = plain(t)
    times = [times] if type(times) in (int, float) else times
    are_numbers = isinstance(times, list) and all(type(one) in (int, float) for one in times)
    if not (times is None or are_numbers):
        raise InputError(f"t should be a number or a list of numbers, not {t!r:.60}")
    entries = entries_of(query_of([rule], changes_of(settings)))
    with progress_bar("integrating", progress, at_once=False):
        return predictions(entries, times, Team(1))[0]


@called_from_python()
def restricted_optima(*, progress: bool = True) -> list["Sight"]:
    """The rows of `gpmod theory --sights`: the best rule for each restricted sight.

    >>> gpm.restricted_optima()[0]  # doctest: +SKIP
    """
    from gp_modulation.perceptron.theory import sights

    with progress_bar("optimising", progress, at_once=False):
        return sights.restricted_optima()


@called_from_python()
def plot_curves(results: Mapping[str, Any], path: PathLike, *, dimension: Whole = 11) -> None:
    """Draw labelled results of `predict` and `evaluate`.

    `dimension` is the N of a score that does not name its own task.

    >>> gpm.plot_curves({"N = 11": gpm.evaluate("hebb"), "theory": gpm.predict("hebb")}, "a.svg")
    """
    from gp_modulation.perceptron.pages.curves import is_perceptrons, labelled_curves
    from gp_modulation.perceptron.theory.prediction import Prediction
    from gp_modulation.report.curves import check_plot, curves_figure, save_picture

    if not isinstance(results, Mapping):
        raise InputError('results should give each one a label, as in {"hebb": score}')
    for label, result in results.items():
        if not isinstance(result, Score | Prediction):
            raise InputError(f"{label!r:.40} is not a result of evaluate or predict for one rule")
    kinds = set(map(is_perceptrons, results.values()))
    if len(kinds) > 1:
        raise InputError("the perceptron and a problem have different axes, so draw them apart")
    labelled = {str(label): result for label, result in results.items()}
    curves = labelled_curves(labelled, whole_number(dimension, "dimension"))
    check_plot(file := path_of(path, "path"), len(curves))
    save_picture(file, curves_figure(curves, ERROR_AGAINST_TIME if all(kinds) else Axes(), ""))
