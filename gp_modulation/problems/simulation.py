"""One life by the user's own code, which is not traced for it."""

from collections.abc import Mapping
from typing import Any

from gp_modulation.evolution.entries import evaluation_key
from gp_modulation.evolution.reading import RuleSource, program_of
from gp_modulation.problems.declaring import declared
from gp_modulation.problems.loading import configured
from gp_modulation.problems.recorded.loading import with_recordings
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.runs.configuration import read_config
from gp_modulation.tracing.rule_functions import rule_functions
from gp_modulation.tracing.simulation import Life, live


def simulate(config: Any, rule: RuleSource, changes: Mapping[str, Any]) -> Life:
    """It meets the random numbers of the first replica of `evaluate`, in a mixture's first part.

    On recordings it replays the longest of the sessions that are scored.
    """
    with declared(*read_config(config), changes) as found:
        session = None
        if isinstance(found.settings, RecordedSettings):
            loaded = with_recordings(found)
            (problem, session), description = loaded.longest_session(), loaded.description
        else:
            searched, held_out, description, _ = configured(found).instances[0]
            problem = held_out or searched
        program = program_of(rule, description.language, found.settings.language.define)
        rules = rule_functions(program, description.language.rules)
        return live(problem, rules, evaluation_key(found.settings, 0), session)
