"""What the end of a run, and its page, say of folds and of personal numbers."""

import numpy as np

from gp_modulation.language.mathematics import formulas, with_plain_division
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, expand
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded.personal import personal_form
from gp_modulation.problems.recorded.replayer import with_personal_inputs
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.report.answers import program_ending
from gp_modulation.report.contents import Answer, Ending, Table
from gp_modulation.search.tuning import with_rates

_ON_FOLDS = (
    "This formula is the first search's. The costs are those of the whole method: each held-out "
    "trial is scored under the rule of the search that never saw it."
)


def recorded_ending(settings: RecordedSettings, result: RecordedResult, team: Team) -> Ending:
    usual = program_ending(settings, result, team)
    tables = [*usual.tables, *own_tables(settings, result)]
    return Ending(recorded_answer(usual.answer, settings, result), tables)


def _personal_answer(
    settings: RecordedSettings, result: RecordedResult
) -> tuple[Program, dict[str, float]]:
    """The answer with names in the place of its numbers, and the number that each replaces."""
    if not (settings.task.personal and result.subjects):
        return (), {}
    program = with_rates(expand(parse_program(result.answer.program, settings.run_language)))
    language = settings.learner_language
    inputs = with_personal_inputs(language).inputs[len(language.inputs) :]
    form, places = personal_form(program, inputs)
    numbers = np.array([program[place] for place in places], float).tolist()
    return form, {atom.name: number for atom, number in zip(inputs, numbers, strict=False)}


def personal_numbers(settings: RecordedSettings, result: RecordedResult) -> dict[str, float]:
    """The names of the answer's, each with the value that the formula shows."""
    return _personal_answer(settings, result)[1]


def recorded_answer(usual: Answer, settings: RecordedSettings, result: RecordedResult) -> Answer:
    others, remarks = list(usual.others), [_ON_FOLDS] if result.folds else []
    form, numbers = _personal_answer(settings, result)
    if numbers:
        language = with_personal_inputs(settings.learner_language)
        sentence = (
            "Those are a typical subject's numbers. The costs are with each subject's own, in:"
        )
        others.insert(0, (sentence, formulas(with_plain_division(form), language)))
    return usual._replace(others=others, remarks=[*remarks, *usual.remarks])


def own_tables(settings: RecordedSettings, result: RecordedResult) -> list[Table]:
    tables = []
    if result.folds:
        rows = [[n, one.size, one.cost_text, one.infix] for n, one in enumerate(result.folds, 1)]
        note = "Each search's rule, on the trials that it held out."
        tables.append(Table("The folds", ["search", "nodes", "cost", "rule"], rows, note))
    if shared := personal_numbers(settings, result):
        spreads = (
            np.quantile([row[name] for row in result.subjects], (0.1, 0.5, 0.9)) for name in shared
        )
        rows = [
            [name, *(f"{number:.3g}" for number in (shared[name], *spread))]
            for name, spread in zip(shared, spreads, strict=True)
        ]
        headings = ["number", "in the formula", "10%", "median", "90%"]
        note = "A tenth of the subjects lie below the column 10%, and a tenth above 90%."
        tables.append(Table("The personal numbers", headings, rows, note))
    return tables
