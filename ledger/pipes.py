"""Evidence that comes through a pipe, and so can be read only once."""

from pathlib import Path

from ledger.container import CHUNK_BYTES
from ledger.errors import ProofmarkError

MAX_PIPED_BYTES = 4 * 2**30  # a pipe need not end, and must not fill the disk


def save_pipe(pipe: Path, file: Path, magics: tuple[bytes, ...]) -> Path:
    """Write what `pipe` gives to `file`. Of a stream that begins with none of `magics`, the start is enough."""
    with pipe.open("rb") as stream, file.open("xb") as saved:
        start = stream.read(max(map(len, magics)))
        if not start:
            raise ProofmarkError(f"Nothing came through the pipe {pipe}. Check the command that writes to it.")
        saved.write(start)
        while start.startswith(magics) and (chunk := stream.read(CHUNK_BYTES)):
            if saved.tell() + len(chunk) > MAX_PIPED_BYTES:
                raise ProofmarkError(f"Over {MAX_PIPED_BYTES:,} bytes came through {pipe}. Save them as a file first.")
            saved.write(chunk)
    return file
