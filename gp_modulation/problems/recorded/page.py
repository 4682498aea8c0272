"""The page of a run on recordings. It names no subject, unless that is asked for."""

from collections.abc import Iterator

import numpy as np

from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.program import Program, compute, substitute, trees
from gp_modulation.language.unrolling import unrolled_rules
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded import figures
from gp_modulation.problems.recorded.ending import own_tables, personal_numbers, recorded_answer
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.problems.recorded.scorer import RecordedScorer
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.report.contents import Contents
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.run_page import run_contents
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.scoring.score import Measure
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.situations import situations_in

PREDICTED, OBSERVED = "predicted", "observed"
"""The measures that a problem returns, for these two to be drawn against each other."""
_BINS, _MOST_TRIALS, _MOST_PANELS = 10, 250, 10


def recorded_contents(directory: RunDirectory, settings: RecordedSettings, team: Team) -> Contents:
    contents, run = run_contents(directory, settings, team), StoredRun(directory, settings, team)
    if not contents.answer:
        return contents
    result, (first, *tables) = run.result, contents.tables
    assert isinstance(result, RecordedResult)
    notes = [contents.on_figures]
    if result.folds:
        notes.append("Only that of each subject has all folds; the others have the first.")
    return contents._replace(
        answer=recorded_answer(contents.answer, settings, result),
        tables=[first, *own_tables(settings, result), *tables],
        figures=[*_figures(run, settings, result), *contents.figures],
        on_figures=" ".join(notes),
    )


def _figures(
    run: StoredRun, settings: RecordedSettings, result: RecordedResult
) -> Iterator[ReportFigure]:
    scorer, shows_names = run.scorer, settings.report.names
    assert isinstance(scorer, RecordedScorer)
    programs = {"evolved rule": run.answer}
    if result.rival:
        programs[f"tuned {result.rival}"] = run.parse(result.tuned[result.rival].rule)
        log_loss = settings.design.found.log_loss
        yield figures.subjects_figure(result.subjects, result.rival, log_loss, shows_names)
    if _predicts(scorer):
        yield figures.predictions_figure({n: _bins(one, scorer) for n, one in programs.items()})
    session = _middling_session(run.answer, scorer)
    whose = f", of {settings.design.found.names[session.subjects[0]]}" if shows_names else ""
    outcomes, panels = _outcomes(run.answer, scorer, session), _panels(run.answer, scorer, session)
    yield figures.session_figure(outcomes, panels, whose)
    if numbers := personal_numbers(settings, result):
        yield figures.personal_figure(result.subjects, list(numbers), shows_names)


def _predicts(scorer: RecordedScorer) -> bool:
    return {PREDICTED, OBSERVED} <= set(scorer.replayer.trace.measures)


def _bins(program: Program, scorer: RecordedScorer) -> tuple[np.ndarray, Measure]:
    """Equal predictions share a bin."""
    predicted, observed = (scorer.measured(program, name) for name in (PREDICTED, OBSERVED))
    edges = np.quantile(np.nan_to_num(predicted), np.arange(1, _BINS) / _BINS)
    bins = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    return scorer.sample.in_groups(bins, predicted).curve, scorer.sample.in_groups(bins, observed)


def _middling_session(program: Program, scorer: RecordedScorer) -> Sessions:
    """Among the longer half. All of its first trials are scored here, so that they can be drawn."""
    sessions = scorer.sessions
    places = sessions.by_trial(np.arange(sessions.size))[sessions.is_scored]
    costs = np.bincount(places, scorer.losses(program).counted) / np.bincount(places)
    longer = np.argsort(costs[: (sessions.size + 1) // 2], kind="stable")
    one = sessions.take(longer[[len(longer) // 2]])
    rows = one.rows[:_MOST_TRIALS]
    return Sessions(rows, np.ones(len(rows), bool), np.array([0, len(rows)]), one.subjects)


def _outcomes(program: Program, scorer: RecordedScorer, session: Sessions) -> dict[str, np.ndarray]:
    if _predicts(scorer):
        return {name: scorer.measured(program, name, session) for name in (PREDICTED, OBSERVED)}
    return {"loss": scorer.losses(program, session).counted}


def _panels(program: Program, scorer: RecordedScorer, session: Sessions) -> dict[str, np.ndarray]:
    """By trial and element, under the subject's own numbers."""
    (form, numbers, *_), replayer = scorer.personal(program), scorer.replayer
    values = zip(replayer.personal_inputs, numbers[:, session.subjects[0]].tolist(), strict=False)
    own, trace = substitute(form, {atom: (number,) for atom, number in values}), replayer.trace
    reference, panels = Reference(trace, session.rows_at), dict[str, np.ndarray]()
    situations = situations_in(reference, trace.rules, own, len(session.rows), replicas=1)
    rules = unrolled_rules(own, scorer.language).items()
    for (rule, (memories, _)), tree, shown in zip(rules, trees(own), situations, strict=True):
        zeros = np.zeros_like(next(iter(shown.values()), np.zeros((len(session.rows), 1))))
        read = (atom.name for atom in scorer.language.rules[rule] if atom in tree)
        panels |= {name: shown[name] for name in read if (shown[name] == shown[name][:, :1]).all()}
        for kept in memories:
            panels[f"memory {kept.symbol.name}"] = compute(kept.branch, shown) + zeros
        panels[rule] = compute(tree, shown) + zeros
    return dict(list(panels.items())[-_MOST_PANELS:])
