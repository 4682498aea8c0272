"""One life by the user's own code, which is not traced for it."""

from collections.abc import Mapping
from typing import Any

from gp_modulation.evolution.entries import evaluation_key
from gp_modulation.evolution.reading import RuleSource, program_of
from gp_modulation.problems.loading import configured
from gp_modulation.runs.configuration import read_config
from gp_modulation.tracing.rule_functions import rule_functions
from gp_modulation.tracing.simulation import Life, live


def simulate(config: Any, rule: RuleSource, changes: Mapping[str, Any]) -> Life:
    """It meets the random numbers of the first replica of `evaluate`, in a mixture's first part."""
    folder, table = read_config(config)
    with configured(folder, table, changes) as found:
        problem, held_out, description, _ = found.instances[0]
        program = program_of(rule, description.language, found.settings.language.define)
        rules = rule_functions(program, description.language.rules)
        return live(held_out or problem, rules, evaluation_key(found.settings, 0))
