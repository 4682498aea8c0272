"""Reading the text files that users supply."""

from pathlib import Path

import webencodings

from gp_modulation.errors import InputError

MAX_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    """The file as UTF-8, or as its byte-order mark says."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB")
    return webencodings.decode(content, "utf-8")[0]
