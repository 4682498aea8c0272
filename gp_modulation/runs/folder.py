"""Safe writes into a folder. It is held open, so it may be moved while it is written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gp_modulation.common.errors import Failure, InputError
from gp_modulation.common.files import replace_file

_DRAFT = Path(".draft")


def to_json(value: Any) -> bytes:
    return json.dumps(value, indent=2, allow_nan=False).encode() + b"\n"


class Folder:
    """An open folder, in which files appear whole or not at all."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.mkdir(parents=True, exist_ok=True)
            self.descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise InputError(f"cannot use {path} as a folder: {error.strerror}") from None

    def close(self) -> None:
        os.close(self.descriptor)

    def open(self, name: str, mode: str) -> IO[bytes]:
        def opener(path: str, flags: int) -> int:
            return os.open(path, flags, 0o666, dir_fd=self.descriptor)

        return open(name, mode, opener=opener)  # noqa: PTH123

    def read(self, name: str) -> bytes:
        with self.open(name, "rb") as file:
            return file.read()

    def holds(self, name: str) -> bool:
        return os.access(name, os.F_OK, dir_fd=self.descriptor)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=self.descriptor)

    @contextmanager
    def writing(self, name: str) -> Iterator[None]:
        """Turn a failed write into a message."""
        try:
            yield
        except OSError as error:
            raise Failure(f"cannot write {self.path / name}: {error.strerror}") from None

    def write(self, name: str, content: bytes, durable: bool = True) -> None:
        """Readers see the old file or the whole new one."""
        path = Path(name)
        with self.writing(name):
            if not self.holds(str(path.parent)):
                os.mkdir(path.parent, dir_fd=self.descriptor)
            replace_file(path, content, _DRAFT, self.descriptor, durable)
