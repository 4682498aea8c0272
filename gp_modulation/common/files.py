"""Writing a file that stands on its own, such as a page or a picture."""

import os
from contextlib import suppress
from pathlib import Path

from gp_modulation.common.errors import Failure


def write_whole(path: Path, content: bytes) -> None:
    """The file is replaced at one stroke. A failure names it, and leaves any old one as it was."""
    draft = path.with_name(f".{os.getpid()}.draft")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from None
