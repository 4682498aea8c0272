"""A problem as a run holds it: a description and traces, which are data and never code."""

import hashlib
import json
import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any
from zipfile import BadZipFile

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import read_text
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.runs.arrays import decode, encode
from gp_modulation.runs.experiment import Arrays
from gp_modulation.tracing.graph import Trace

SUFFIX, _SOURCE_SUFFIX = ".npz", ".py.txt"
_DESCRIPTION, _HELD_OUT = "problem.json", "held_out_"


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

    @property
    def stem(self) -> str:
        """The name, fit for a file or a folder."""
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:40].strip("-") or "problem"

    @property
    def language(self) -> Language:
        return _language(tuple(self.rules.items()), tuple(self.known.items()))


@lru_cache(256)
def _language(
    rules: tuple[tuple[str, tuple[str, ...]], ...], known: tuple[tuple[str, str], ...]
) -> Language:
    """An atom equals only itself, so equal descriptions must get the very same language."""
    atoms = {name: Input(name) for _, inputs in rules for name in inputs}
    shown = {rule: tuple(atoms[name] for name in inputs) for rule, inputs in rules}
    return Language(shown, named=dict(known))


@dataclass(frozen=True, eq=False)
class TracedProblem:
    """All that any command needs of a problem."""

    description: Description
    trace: Trace
    """What the search sees."""
    held_out_trace: Trace | None
    """The same on the rows of a table that are kept from the search, if there are any."""
    file_name: str
    """It follows the content, so that no other problem can resume a run."""
    content: bytes
    source: str
    """For people to read. It is empty where Python cannot find it."""

    @classmethod
    def of(
        cls, description: Description, trace: Trace, held_out_trace: Trace | None, source: str
    ) -> "TracedProblem":
        text = json.dumps(description.model_dump())
        arrays = {_DESCRIPTION: np.frombuffer(text.encode(), np.uint8), **trace.pack()}
        if held_out_trace:
            arrays |= {_HELD_OUT + name: array for name, array in held_out_trace.pack().items()}
        digest = hashlib.sha256()
        for name, array in arrays.items():  # the file's own bytes depend on the version of zlib
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
        file_name = f"{description.stem}-{digest.hexdigest()[:12]}{SUFFIX}"
        return cls(description, trace, held_out_trace, file_name, encode(arrays), source)

    @classmethod
    def read(cls, path: Path) -> "TracedProblem":
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the stored problem {path}: {error.strerror}") from None
        try:
            arrays = decode(content)
            description = Description.model_validate(json.loads(arrays[_DESCRIPTION].tobytes()))
            trace = Trace.unpack(arrays, description.rules)
            held_out = _with_prefix(arrays, _HELD_OUT)
            held_out_trace = Trace.unpack(held_out, description.rules) if held_out else None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (KeyError, ValidationError, RecursionError, BadZipFile):
            raise InputError(f"{path} does not describe a problem") from None
        except ValueError as error:
            raise InputError(f"the stored problem {path} is damaged: {error}") from None
        copy = path.with_suffix(_SOURCE_SUFFIX)
        source = read_text(copy) if copy.is_file() else ""
        return cls(description, trace, held_out_trace, path.name, content, source)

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
