"""The checkpoint file: an experiment's arrays, and what is needed to carry on from them."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.runs.arrays import Arrays, decode, encode

FORMAT = 3
"""The version of the run directory's layout and of its files."""
_HEADER = "checkpoint.json"
_FREE_IN_FORMAT_1 = (
    "checkpoint.seconds",
    "store.populations_every",
    "evolution.generations",
    "evolution.years",
)


class NewerFormat(InputError):
    """A later release wrote the file."""


@dataclass(frozen=True)
class Checkpoint:
    """A run's state after some steps, and what its other files must agree with."""

    steps: int
    engine: int
    configuration: dict[str, Any]
    history_length: int
    history_crc: int
    arrays: Arrays
    free_keys: tuple[str, ...] = _FREE_IN_FORMAT_1
    """The settings that may change on resuming."""
    result: dict[str, Any] | None = None
    """A copy of it, if the run finished here. Format 1 has none."""

    def fits(self, history: bytes) -> bool:
        return zlib.crc32(history[: self.history_length]) == self.history_crc

    def encode(self) -> bytes:
        header = {field.name: getattr(self, field.name) for field in fields(self)}
        del header["arrays"]
        text = json.dumps({"format": FORMAT, **header})
        return encode({_HEADER: np.frombuffer(text.encode(), np.uint8), **self.arrays})

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Raises ValueError or OSError for a damaged file."""
        return cls.decode(path.read_bytes(), path)

    @classmethod
    def decode(cls, content: bytes, path: Path) -> "Checkpoint":
        arrays = decode(content)
        if _HEADER not in arrays:
            raise ValueError("it is not a checkpoint")
        return cls._with_header(arrays.pop(_HEADER), arrays, path)

    @classmethod
    def read_header(cls, path: Path) -> "Checkpoint | None":
        """Without its arrays, which is quick however large they are. None if it is damaged."""
        try:
            with zipfile.ZipFile(path) as archive:
                member = io.BytesIO(archive.read(f"{_HEADER}.npy"))  # the zip's CRC checks it
            return cls._with_header(np.load(member, allow_pickle=False), {}, path)
        except Exception:  # zipfile has a dozen ways to fail on a damaged file
            return None

    @classmethod
    def _with_header(cls, text: np.ndarray, arrays: Arrays, path: Path) -> "Checkpoint":
        header = json.loads(text.tobytes())
        if (version := header.pop("format")) > FORMAT:
            raise NewerFormat(
                f"{path} has format {version}, and this release reads up to {FORMAT}; "
                "upgrade gp-modulation"
            )
        if path.stem.isdecimal() and int(path.stem) != header["steps"]:
            raise ValueError(f"it holds step {header['steps']}")
        return cls(arrays=arrays, **header)
