"""Scratch folders that are removed however Proofmark ends, even by `kill -9`.

Each has a janitor: this file, run as a script in a bare interpreter, so it may import only the standard library. The
janitor removes the folder once no process holds the other end of its standard input.
"""

import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def remove(path: Path) -> None:
    """Remove a file or a folder, whatever its modes."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if not path.exists():
        return
    path.chmod(0o700)
    for parent, folders, files in os.walk(path):
        for name in folders + files if os.name == "nt" else folders:
            if not Path(parent, name).is_symlink():
                Path(parent, name).chmod(0o700)
    shutil.rmtree(path)


def discard(path: Path) -> None:
    with suppress(OSError):  # a leftover must not cost a result
        remove(path)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[tuple[Path, int]]:
    """A new folder, and a descriptor. A process that inherits it keeps the janitor waiting for its own end too."""
    import subprocess  # the janitor starts sooner without these
    import tempfile

    folder = (parent or Path(tempfile.gettempdir())).resolve() / f"proofmark-{os.urandom(8).hex()}"
    janitor = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder.anchor,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert janitor.stdin
    with janitor.stdin:
        folder.mkdir(0o700)
        try:
            yield folder, janitor.stdin.fileno()
        finally:
            discard(folder)
            if not folder.exists():  # else, as after an interrupted removal, the janitor tries again
                janitor.kill()
                janitor.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a supervisor may send it to every process of the run
    os.read(0, 1)
    remove(Path(sys.argv[1]))
