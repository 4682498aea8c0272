"""Named arrays as the bytes of an .npz file whose comment is its own SHA-256. No pickle."""

import hashlib
import io
import zipfile

import numpy as np

Arrays = dict[str, np.ndarray]
_DIGEST_LENGTH = 64


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def encode(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = bytes(_DIGEST_LENGTH)
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            entry = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(entry, member.getbuffer(), zipfile.ZIP_DEFLATED, compresslevel=1)
    body = buffer.getvalue()[:-_DIGEST_LENGTH]
    return body + _digest(body)


def decode(content: bytes) -> Arrays:
    """Raises ValueError if the bytes are not as `encode` left them."""
    if _digest(content[:-_DIGEST_LENGTH]) != content[-_DIGEST_LENGTH:]:
        raise ValueError("its checksum does not match")
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)
