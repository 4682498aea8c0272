"""`gpm.simulate`: one life by the user's own code, which is not traced for it."""

from collections.abc import Mapping
from typing import Any

from gp_modulation.experiments.problem.loading import configured
from gp_modulation.experiments.problem.programs import carried_over, given_program
from gp_modulation.experiments.programs.experiment import stored_program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.configuration import read_config
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.tracing.reference import rule_functions
from gp_modulation.tracing.simulation import Life, live


def simulate(config: Any, rule: Any, changes: Mapping[str, Any]) -> Life:
    """It meets the random numbers of the first replica of `evaluate`, in a mixture's first part."""
    folder, table = read_config(config)
    with configured(folder, table, changes) as found:
        problem, held_out, description = found.instances[0]
        language = found.settings.language.language(description.language)
        if isinstance(rule, str) and holds_run(rule):
            stored, own = stored_program(RunDirectory(rule))
            program = carried_over(stored, own.run_language, language, rule)
        else:
            program = given_program(rule, language)
        key = derive_key(found.settings.seed, "evaluate")
        return live(held_out or problem, rule_functions(program, language.rules), key)
