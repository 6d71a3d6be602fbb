"""The tag files of a BagIt 1.0 bag (RFC 8493), for payload paths that need no escaping."""

from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

DECLARATION = "bagit.txt"
INFO = "bag-info.txt"
MANIFEST = "manifest-sha256.txt"
TAG_MANIFEST = "tagmanifest-sha256.txt"
TAG_FILES = (DECLARATION, INFO, MANIFEST, TAG_MANIFEST)


class Fixity(NamedTuple):
    sha256: str
    size: int


def tag_files(payload: Mapping[str, Fixity], info: Mapping[str, str]) -> dict[str, bytes]:
    """The files that make a bag of `payload`, whose paths begin with `data/`. They hold no date, so they reproduce."""
    fields = {**info, "Payload-Oxum": f"{sum(file.size for file in payload.values())}.{len(payload)}"}
    tags = {
        DECLARATION: b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
        INFO: "".join(f"{label}: {value}\n" for label, value in fields.items()).encode(),
        MANIFEST: _manifest({path: file.sha256 for path, file in payload.items()}),
    }
    return {**tags, TAG_MANIFEST: _manifest({path: sha256(content).hexdigest() for path, content in tags.items()})}


def _manifest(digests: Mapping[str, str]) -> bytes:
    return "".join(f"{digests[path]}  {path}\n" for path in sorted(digests)).encode()
