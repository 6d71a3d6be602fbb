"""The note, beside the key, of how far an unsealed ledger has come. Without it a cut tail would look interrupted."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ledger.chain import Head
from ledger.errors import ProofmarkError
from ledger.keys import private_key_path


@dataclass
class HeadNote:
    """A small file that names the last event of a run, so that resuming can tell that none was cut off.

    Written after each commit, so it is never ahead of the ledger. Unsynced, it may lag after a power cut.
    """

    path: Path
    failed: bool = False
    _last: Head | None = None

    @classmethod
    def beside(cls, key: Path, run_id: str) -> "HeadNote":
        return cls(key.with_name(f"{private_key_path(key).name}.{run_id}.head"))

    def read(self) -> Head | None:
        try:
            size, digest = self.path.read_text(encoding="ascii").split()
            self._last = Head(int(size), digest)
        except (OSError, ValueError):
            self._last = None
        return self._last

    def write(self, head: Head) -> None:
        """Note the ledger's new last event.

        Where the key's folder cannot be written to, the run goes on, and cannot be resumed.
        """
        if self.failed:
            return
        last = self._last
        if last and self.read() != last:
            self.failed = True
            raise ProofmarkError(
                f"{self.path} was changed or removed during the run: a copy of this run may have been resumed. "
                "Only one of them can go on."
            )
        try:
            with self.path.open("r+b" if last else "xb", buffering=0) as file:
                file.write(f"{head.size:020} {head.hash}\n".encode())  # one small write over the last: never half
                if not last:
                    os.fsync(file.fileno())
            self._last = head
        except OSError:
            self.failed = True
            if head != last:  # a stale note would let every later event be cut
                self.remove()

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()
