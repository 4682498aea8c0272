"""The checkpoint file: an experiment's arrays, and what is needed to carry on from them."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.runs.arrays import decode, encode
from gp_modulation.runs.experiment import Arrays

FORMAT = 2
"""The version of the run directory's layout and of its files."""
_HEADER = "checkpoint.json"


class NewerFormat(InputError):
    """A later release wrote the file."""


@dataclass(frozen=True)
class Checkpoint:
    """A run's state after some steps, and the history that goes with it."""

    steps: int
    engine: int
    configuration: dict[str, Any]
    history_length: int
    history_crc: int
    arrays: Arrays

    def encode(self) -> bytes:
        header = {field.name: getattr(self, field.name) for field in fields(self)}
        del header["arrays"]
        text = json.dumps({"format": FORMAT, **header})
        return encode({_HEADER: np.frombuffer(text.encode(), np.uint8), **self.arrays})

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Raises ValueError or OSError for a damaged file."""
        arrays = decode(path.read_bytes())
        if _HEADER not in arrays:
            raise ValueError("it is not a checkpoint")
        header = json.loads(arrays.pop(_HEADER).tobytes())
        if (version := header.pop("format")) > FORMAT:
            raise NewerFormat(
                f"{path} has format {version}, and this release reads up to {FORMAT}; "
                "upgrade gp-modulation"
            )
        return cls(arrays=arrays, **header)
