"""Files that appear whole, or not at all."""

import errno
import os
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path

from gp_modulation.common.errors import Failure


def replace_file(
    path: Path, content: bytes, draft: Path, folder: int | None = None, durable: bool = False
) -> None:
    """Write the draft, and rename it. Both paths start from the open `folder`, if one is given.

    A durable file is read back first, and survives a power cut.
    """
    opener = partial(os.open, mode=0o666, dir_fd=folder)
    try:
        with open(draft, "wb", opener=opener) as file:
            file.write(content)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if durable:
            with open(draft, "rb", opener=opener) as file:
                if file.read() != content:
                    raise OSError(errno.EIO, "it did not read back as it was written")
        os.replace(draft, path, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError:
        with suppress(OSError):
            os.unlink(draft, dir_fd=folder)
        raise
    if durable:
        parent = opener(path.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)


def write_whole(path: Path, content: bytes) -> None:
    """For a file that others may write too. A failure names it, and leaves the old one intact."""
    try:
        replace_file(path, content, path.with_name(f".{uuid.uuid4().hex}.draft"))
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from None
