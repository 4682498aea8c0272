"""Safe writes into a folder. It is held open, so it may be moved while it is written."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gp_modulation.common.errors import Failure, InputError

_DRAFT = ".draft"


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
        """Readers see the old file or the whole new one.

        If durable, that holds after a power cut too, and the new one is first read back.
        """
        parent = str(Path(name).parent)
        with self.writing(name):
            try:
                with self.open(_DRAFT, "wb") as draft:
                    draft.write(content)
                    draft.flush()
                    if durable:
                        os.fsync(draft.fileno())
                if durable and self.read(_DRAFT) != content:
                    raise OSError(errno.EIO, "it did not read back as it was written")
                if not self.holds(parent):
                    os.mkdir(parent, dir_fd=self.descriptor)
                os.replace(_DRAFT, name, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)
            except OSError:
                with suppress(OSError):
                    self.remove(_DRAFT)
                raise
            if durable:
                descriptor = os.open(parent, os.O_RDONLY, dir_fd=self.descriptor)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
