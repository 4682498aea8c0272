"""What a RULE stands for in the perceptron, and the task that it is to face.

Besides programs there are the Bayesian learners, which can be simulated, and the theory's curves.
"""

import json
from difflib import get_close_matches
from functools import cache
from typing import Any

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.kind import Query
from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.entries import (
    Entry,
    evaluation_replicas,
    read_entries,
    typed_program,
)
from gp_modulation.experiments.programs.experiment import stored_program
from gp_modulation.experiments.registry import configured_run, kind_of, settings_from
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.perceptron.bound import means_bound
from gp_modulation.perceptron.language import BAYES_LEARNERS
from gp_modulation.perceptron.theory.environment import CURVES
from gp_modulation.runs.configuration import override, read_config
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.runs.settings import flatten


def simulated_entries(query: Query) -> list[Entry]:
    """Rules, and Bayesian learners."""
    theory = worded("gpmod theory", "predict")
    hint = f"is a curve of {theory}; evaluate takes variational, bayes-scalar or bayes-full"
    return read_entries(query, _RuleReader(query, BAYES_LEARNERS, hint).read)


def theoretical_entries(query: Query) -> list[Entry]:
    """Rules, and the theory's own curves."""
    commands = worded("gpmod evaluate; theory", "evaluate; predict")
    hint = f"is simulated by {commands} takes optimal, bayes or gibbs"
    return read_entries(query, _RuleReader(query, CURVES, hint).read)


def _task_of(run: RunDirectory, definitions: bool = False) -> dict[str, Any]:
    """The run's task, without the few replicas of its search."""
    kept = ("experiment", "task.", "mixture.", *["language.define"] * definitions)
    stored = flatten(run.table()).items()
    return override({}, {k: v for k, v in stored if k.startswith(kept) and k != "task.replicas"})


class _RuleReader:
    """Reads the rules of one query. A run brings its own task, unless a configuration is given."""

    def __init__(self, query: Query, names: tuple[str, ...], hint: str) -> None:
        self._query, self._names, self._hint = query, names, hint
        self._config = None
        if run := configured_run(query.config):
            self._config = _task_of(run, definitions=True)
        elif query.config:
            self._config = read_config(query.config)[1]
        self._settings_for = cache(self._settings)

    def read(self, rule: Any) -> Entry:
        if isinstance(rule, str) and holds_run(rule):
            return self._from_run(rule)
        settings = self._settings_for("{}")
        if not isinstance(rule, str):  # DEAP prints a tree as calls, which is valid infix
            return self._entry("", parse_program(str(rule), settings.run_language), settings)
        word = rule.strip().lower().replace("_", "-")
        if word in BAYES_LEARNERS + CURVES:
            if word not in self._names:
                raise InputError(f"'{word}' {self._hint}")
            return Entry(word, (), settings)
        if means_bound(rule):
            return Entry(word, settings.bound, settings)
        try:
            program = typed_program(rule, settings.run_language)
        except InputError:
            for name in get_close_matches(word[:100], (*self._names, "bound"), n=1, cutoff=0.8):
                raise InputError(f"unknown rule '{rule.strip()}': did you mean '{name}'?") from None
            raise
        return self._entry(rule.strip(), program, settings)

    def _from_run(self, path: str) -> Entry:
        run = RunDirectory(path)
        program, own = stored_program(run, self._query.generation, self._query.recommended)
        if not isinstance(own, ModulationSettings):
            raise InputError(f"{path} is not a run of modulation functions, so it goes on its own")
        return self._entry(path, program, self._settings_for(json.dumps(_task_of(run))))

    def _entry(self, label: str, program: Program, settings: ModulationSettings) -> Entry:
        return Entry(label, settings.admit(program), settings)

    def _settings(self, own_task: str) -> ModulationSettings:
        table = self._config or json.loads(own_task)
        if kind_of(override(table, self._query.changes)).Settings is not ModulationSettings:
            raise InputError("these rules need a configuration of the modulation experiment")
        settings = settings_from(table, self._query.changes)
        task = settings.task
        if "replicas" not in task.model_fields_set:
            task = task.model_copy(update={"replicas": evaluation_replicas(settings)})
        return settings.model_copy(update={"task": task})
