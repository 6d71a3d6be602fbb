"""Reading a small file that someone else chose."""

from pathlib import Path

from ledger.errors import ProofmarkError


def read_bounded(path: Path, limit: int, what: str) -> bytes:
    """The file's bytes, or a message that calls it `what` when it is unreadable or longer than `limit`."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ProofmarkError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise ProofmarkError(f"{path} is longer than {limit:,} bytes, which no {what} is. Check the file's name.")
    return content
