"""From a problem that a configuration names to settings that hold its trace."""

import io
import logging
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gp_modulation.analysis.validity import LONGER_LIVES
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import printable
from gp_modulation.problems.dealing import longest_life
from gp_modulation.problems.declaring import (
    Declared,
    as_stored,
    declared,
    description_of,
    instance_of,
)
from gp_modulation.problems.defaults import (
    final_defaults,
)
from gp_modulation.problems.recorded.loading import with_recordings
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.problems.rows import read_rows
from gp_modulation.problems.settings import (
    ProblemSettings,
)
from gp_modulation.problems.source import source_text
from gp_modulation.problems.traced import Description, TracedProblem, Variant
from gp_modulation.runs.configuration import override
from gp_modulation.scoring.task import MAX_EXAMPLES
from gp_modulation.search.mixture import conditions_of
from gp_modulation.tables.split import Split
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.problem import (
    Problem,
    Table,
    data_setting,
    settings_of,
    with_settings,
)
from gp_modulation.tracing.tracer import traces_of


class Instance(NamedTuple):
    """A user's problem under one choice of its settings, before it is traced."""

    problem: Problem
    """Its table has the rows that the search sees."""
    held_out: Problem | None
    description: Description
    split: Split | None

    def traced(self, is_longest: bool) -> Variant:
        """The longest life of a mixture is also tried at greater lengths, on the held-out rows."""
        language, examples = self.description.language, self.problem.examples
        lives = [examples, *(factor * examples for factor in LONGER_LIVES if is_longest)]
        lives = [life for life in lives if life <= MAX_EXAMPLES]
        if not self.held_out:
            return Variant(
                self.description, checked_trace(self.problem, language, lives), None, self.split
            )
        trace = checked_trace(self.problem, language)
        return Variant(
            self.description, trace, checked_trace(self.held_out, language, lives), self.split
        )

    def longer_lives(self, own: Variant) -> list[Variant]:
        """Traces for trying a run's program, if the length of a life is part of the problem's step.

        Where a longer life cannot be traced, as past a limit, the present one will just go on.
        """
        variants: list[Variant] = []
        with suppress(InputError), redirect_stdout(io.StringIO()):
            for examples in (factor * self.problem.examples for factor in LONGER_LIVES):
                longer = with_settings(self.held_out or self.problem, examples=examples)
                if traces_of(longer).trace.digest() == (own.held_out_trace or own.trace).digest():
                    break
                lives = self.problem.examples, examples
                trace = checked_trace(longer, self.description.language, lives)
                settings = own.description.settings | {"examples": examples}
                description = own.description.model_copy(update={"settings": settings})
                traces = (own.trace, trace) if self.held_out else (trace, None)
                variants.append(Variant(description, traces[0], traces[1]))
        return variants


@dataclass(frozen=True)
class Configured:
    """A user's problem with all of its settings."""

    instances: list[Instance]
    """One for each combination of the attributes that are mixed."""
    settings: ProblemSettings
    """They do not hold the problem yet."""

    def traced(self) -> ProblemSettings:
        lives = [instance.problem.examples for instance in self.instances]
        variants = [one.traced(one.problem.examples == max(lives)) for one in self.instances]
        scaled = [final_defaults(v.trace, life) for v, life in zip(variants, lives, strict=True)]
        fewest = override({}, {key: min(one[key] for one in scaled) for key in scaled[0]})["final"]
        final = self.settings.final
        final = final.model_copy(update=fewest | final.model_dump(exclude_unset=True))
        for instance, variant in list(zip(self.instances, variants, strict=True)):
            if instance.problem.examples == max(lives):
                variants += instance.longer_lives(variant)
        source = source_text(type(self.instances[0].problem))
        settings = self.settings.model_copy(update={"final": final})
        return settings.with_problem(TracedProblem.of(variants, source))


def traced_settings(
    folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]
) -> ProblemSettings:
    """What the user's code prints meanwhile must not spoil a command's own output."""
    with redirect_stdout(sys.stderr), declared(folder, table, changes) as found:
        if isinstance(found.settings, RecordedSettings):
            return with_recordings(found).traced()
        return configured(found).traced()


def configured(found: Declared) -> Configured:
    settings, spellings = found.settings, found.spellings
    mixed = {key: values for key, values in settings.mixture.items() if key in spellings}
    instances, is_life_chosen = [], "examples" in (*found.fixed, *mixed)
    for condition in conditions_of(mixed):
        attributes = {spellings[key]: value for key, value in condition.items()}
        part = instance_of(found.problem, attributes, mixed)
        instances.append(_with_table(part, found.folder_of, settings.task.held_out, is_life_chosen))
    instances, recorded = _told_apart(instances, mixed)
    mixture = settings.mixture | recorded
    return Configured(instances, settings.model_copy(update={"mixture": mixture}))


def _with_table(
    problem: Problem, folder_of: Callable[[str], Path], share: float, is_life_chosen: bool
) -> Instance:
    """With its table read, and so large a share of the rows held out.

    A life ends with the held-out rows, unless the user has chosen its length.
    """
    recorded = {name.lower(): as_stored(value) for name, value in settings_of(problem).items()}
    name = data_setting(type(problem), Table)
    if not name or getattr(problem, name) is None:
        return Instance(problem, None, description_of(problem, recorded), None)
    rows = read_rows(problem, name, folder_of(name.lower()), share)
    recorded |= {name.lower(): printable(rows.words), "held_out": share}
    problem = with_settings(problem, **{name: rows.searched})
    if not share:
        return Instance(problem, None, description_of(problem, recorded), rows.split)
    longest = longest_life(problem, with_settings(problem, **{name: rows.held_out}), name)
    if problem.examples > longest:
        cause = f"the table's {len(rows.held_out):,} held-out rows last for {longest:,} examples"
        if is_life_chosen or not longest:
            raise InputError(
                f"a life of {problem.examples:,} examples would be scored on rows that it has "
                f"learnt, since {cause}. Lower task.examples, change task.held_out, or set "
                "task.held_out = 0 if rows are meant to recur"
            )
        logging.getLogger(__name__).info(f"A life is cut short, since {cause}.")
        problem, recorded["examples"] = with_settings(problem, examples=longest), longest
    description = description_of(problem, recorded).model_copy(
        update={"held_out_rows": len(rows.held_out)}
    )
    return Instance(
        problem, with_settings(problem, **{name: rows.held_out}), description, rows.split
    )


def _told_apart(
    instances: list[Instance], mixed: Mapping[str, list[Any]]
) -> tuple[list[Instance], dict[str, list[Any]]]:
    """The mixture as a run records it, and the instances under those names.

    A stored part is found by its recorded values. So values that would be recorded alike, as two
    arrays of one shape are, get numbers.
    """
    places = conditions_of({key: list(range(len(values))) for key, values in mixed.items()})
    recorded: dict[str, list[Any]] = {key: [] for key in mixed}
    renamed = []
    for instance, place in zip(instances, places, strict=True):
        own = instance.description.settings
        for key, names in recorded.items():
            if place[key] == len(names):
                name = own.get(key, "None")
                is_taken = isinstance(name, str) and name in names
                names.append(f"{name} #{len(names) + 1}" if is_taken else name)
        settings = own | {key: recorded[key][place[key]] for key in mixed}
        description = instance.description.model_copy(update={"settings": settings})
        renamed.append(instance._replace(description=description))
    return renamed, recorded
