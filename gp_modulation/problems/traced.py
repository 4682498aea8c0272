"""A problem as a run holds it: a description and traces, which are data and never code."""

import hashlib
import json
import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import read_text
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.problems.dealing import Deck, decks_of
from gp_modulation.runs.arrays import Arrays, decode, encode
from gp_modulation.tables.split import Split
from gp_modulation.tracing.graph import Trace

SUFFIX, _SOURCE_SUFFIX = ".npz", ".py.txt"
_DESCRIPTION, _HELD_OUT, _SPLIT, _RECORDED = "problem.json", "held_out_", "split_", "recorded_"


def _checked_name(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError("is not a name")
    return name


_Name = Annotated[str, AfterValidator(_checked_name)]


class Description(BaseModel):
    """What a problem declares. Its names go into exported code, so a stored one is checked."""

    model_config = ConfigDict(frozen=True)

    name: str
    rules: dict[_Name, tuple[_Name, ...]] = Field(min_length=1)
    known: dict[str, str]
    worst: float
    settings: dict[str, Any]
    """The keys of `[task]` that are built into the traces, with their values."""
    docstring: str = ""
    held_out_rows: int | None = None

    @property
    def paragraphs(self) -> list[str]:
        """Of the docstring: what the learner does, and then what its symbols mean."""
        lines = (" ".join(part.split()) for part in self.docstring.split("\n\n"))
        return ["".join(filter(str.isprintable, line)) for line in lines]

    @property
    def table_name(self) -> str | None:
        """A table is recorded as "NAME (100 rows of 3)"."""
        found = (re.fullmatch(r"(.*) \(\d+ rows of \d+\)", str(v)) for v in self.settings.values())
        return next((match[1] for match in found if match), None)

    @property
    def stem(self) -> str:
        """The name, fit for a file or a folder."""
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:40].strip("-") or "problem"

    @property
    def language(self) -> Language:
        return _language(tuple(self.rules.items()), tuple(self.known.items()))

    @property
    def known_programs(self) -> dict[str, Program]:
        return {name: read_rule(name, self.language) for name in self.known}


@lru_cache(256)
def _language(
    rules: tuple[tuple[str, tuple[str, ...]], ...], known: tuple[tuple[str, str], ...]
) -> Language:
    """An atom equals only itself, so equal descriptions must get the very same language."""
    atoms = {name: Input(name) for _, inputs in rules for name in inputs}
    shown = {rule: tuple(atoms[name] for name in inputs) for rule, inputs in rules}
    return Language(shown, PROBLEM_OPERATORS, named=dict(known))


class Variant(NamedTuple):
    """A problem under one choice of its settings."""

    description: Description
    trace: Trace
    """What the search sees."""
    held_out_trace: Trace | None
    """The same on the rows of a table that are kept from the search, if there are any."""
    split: Split | None = None
    """Of that table. Format 2 does not have it."""
    recorded: Arrays | None = None
    """For recordings, whose each trial is."""

    def pack(self) -> Arrays:
        text = json.dumps(self.description.model_dump())
        arrays = {_DESCRIPTION: np.frombuffer(text.encode(), np.uint8), **self.trace.pack()}
        arrays |= (
            {_SPLIT + name: a for name, a in self.split._asdict().items()} if self.split else {}
        )
        arrays |= {_RECORDED + name: array for name, array in (self.recorded or {}).items()}
        held_out = self.held_out_trace.pack() if self.held_out_trace else {}
        return arrays | {_HELD_OUT + name: array for name, array in held_out.items()}

    @classmethod
    def unpack(cls, arrays: Mapping[str, np.ndarray]) -> "Variant":
        description = Description.model_validate(json.loads(arrays[_DESCRIPTION].tobytes()))
        rules, held_out = description.rules, _with_prefix(arrays, _HELD_OUT)
        trace = Trace.unpack(arrays, rules)
        split = None
        if stored := _with_prefix(arrays, _SPLIT):
            split = Split(stored["prints"], stored["is_held_out"].astype(bool))
        held_out_trace = Trace.unpack(held_out, rules) if held_out else None
        return cls(description, trace, held_out_trace, split, _with_prefix(arrays, _RECORDED))


def _prefix(place: int) -> str:
    return f"variant_{place}_" if place else ""


@dataclass(frozen=True, eq=False)
class TracedProblem:
    """All that any command needs of a problem."""

    variants: tuple[Variant, ...]
    """One for each part of a mixture, and for each longer life that has a trace of its own."""
    file_name: str
    """It follows the content, so that no other problem can resume a run."""
    content: bytes
    source: str
    """For people to read. It is empty where Python cannot find it."""
    chosen: int = 0
    """The variant that this stands for."""

    def __post_init__(self) -> None:
        if len({variant.description.language for variant in self.variants}) > 1:
            raise InputError("all parts of a mixture must have the same rules and known programs")

    @property
    def description(self) -> Description:
        return self.variants[self.chosen].description

    @property
    def trace(self) -> Trace:
        return self.variants[self.chosen].trace

    @property
    def held_out_trace(self) -> Trace | None:
        return self.variants[self.chosen].held_out_trace

    @property
    def split(self) -> Split | None:
        return self.variants[self.chosen].split

    @property
    def recorded(self) -> Arrays:
        return self.variants[self.chosen].recorded or {}

    @property
    def decks(self) -> list[Deck]:
        """The draws of held-out rows."""
        if not self.held_out_trace:
            return []
        draws = (
            [trace.start.draws, trace.step.draws] for trace in (self.trace, self.held_out_trace)
        )
        return decks_of(next(draws), next(draws), self.description.held_out_rows)

    @property
    def longest_life(self) -> int:
        """In a longer one the problem's code would fail, or a held-out row would come twice."""
        trace = self.held_out_trace or self.trace
        return min([trace.longest_life, *(deck.longest_life for deck in self.decks)])

    def under(self, task: Mapping[str, Any]) -> "TracedProblem | None":
        """The first variant whose built-in settings agree with these keys of `[task]`."""
        for place, variant in enumerate(self.variants):
            built_in = variant.description.settings
            if all(task.get(key, value) == value for key, value in built_in.items()):
                return replace(self, chosen=place)
        return None

    @classmethod
    def of(cls, variants: Sequence[Variant], source: str) -> "TracedProblem":
        arrays = {
            _prefix(place) + name: array
            for place, variant in enumerate(variants)
            for name, array in variant.pack().items()
        }
        digest = hashlib.sha256()
        for name, array in arrays.items():  # the file's own bytes depend on the version of zlib
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
        file_name = f"{variants[0].description.stem}-{digest.hexdigest()[:12]}{SUFFIX}"
        return cls(tuple(variants), file_name, encode(arrays), source)

    @classmethod
    def read(cls, path: Path) -> "TracedProblem":
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the stored problem {path}: {error.strerror}") from None
        try:
            arrays = decode(content)
            variants = [Variant.unpack(arrays)]
            while further := _with_prefix(arrays, _prefix(len(variants))):
                variants.append(Variant.unpack(further))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (KeyError, ValidationError, RecursionError, BadZipFile):
            raise InputError(f"{path} does not describe a problem") from None
        except ValueError as error:
            raise InputError(f"the stored problem {path} is damaged: {error}") from None
        copy = path.with_suffix(_SOURCE_SUFFIX)
        source = read_text(copy) if copy.is_file() else ""
        return cls(tuple(variants), path.name, content, source)

    @property
    def files(self) -> dict[str, bytes]:
        """What a run directory keeps. The copy of the source has a name that Python ignores."""
        files = {self.file_name: self.content}
        if self.source:
            copy = self.file_name.removesuffix(SUFFIX) + _SOURCE_SUFFIX
            files[copy] = self.source.encode(errors="replace")
        return files


def _with_prefix(arrays: Mapping[str, np.ndarray], prefix: str) -> Arrays:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
