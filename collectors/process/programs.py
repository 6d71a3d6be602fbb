"""Programs: their bytes, what they are started with, and short calls that ask them who they are."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from collectors.scan import Seen, look
from profiles.model.source import Probe

_PROBE_SECONDS = 120
_ON_WINDOWS = os.name == "nt"
# What a program needs in order to start, and to read and write text as the user does.
_ALLOWED = {
    *("PATH", "LANG", "LANGUAGE", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR"),
}
# A probe may also read the user's settings, such as git's global list of ignored files.
_SETTINGS = {"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"}

_programs: dict[str, Seen] = {}


@dataclass(frozen=True)
class Launch:
    program: str
    argv: Sequence[str]
    directory: str
    environment: Mapping[str, str]
    stdin: Literal["empty", "pipe"]


class Restriction(NamedTuple):
    """What a keeper needs in order to confine itself."""

    mechanism: str
    guards: tuple[str, ...]
    hidden: list[str]
    scratch: str  # always writable
    agent: str | None  # the socket of an agent that holds the key


def allowed_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ if name in _ALLOWED or name.startswith("LC_")}


def variable_name(name: str) -> str:
    """As `os.environ` has it. Windows takes `Path` and `PATH` for one variable."""
    return name.upper() if _ON_WINDOWS else name


def find_program(name: str, directory: Path | str = "", environment: Mapping[str, str] | None = None) -> str:
    """The program that a command names: by its path from `directory`, or else on the PATH. Raises OSError.

    `shutil.which` alone would, on Windows, look in Proofmark's own folder first, and add no ending to a path.
    """
    is_path = Path(name).name != name
    folders = [""] if is_path else [folder or os.curdir for folder in os.get_exec_path(environment)]
    for folder, ending in product(folders, _endings(name)):
        if program := shutil.which(os.path.join(directory, folder, name + ending)):  # noqa: PTH118  it keeps a ./
            return program
    raise OSError("it does not exist or is not executable" if is_path else "it is not on PATH")


def _endings(name: str) -> list[str]:
    known = [each for each in os.environ.get("PATHEXT", ".com;.exe;.bat;.cmd").lower().split(";") if each]
    return known if _ON_WINDOWS and Path(name).suffix.lower() not in known else [""]


def file_digest(path: Path | str) -> str:
    """The digest of the file that `path` leads to. It is read again only when its status has changed."""
    real = os.path.realpath(path, strict=True)
    seen = look(real, os.lstat(real), _programs.get(real))
    if not seen.file.digest:
        raise OSError(f"{Path(path).name} is not a file that can be read")
    _programs[real] = seen
    return seen.file.digest


def resident_bytes_below(pid: int, *, with_itself: bool) -> int:
    import psutil

    total = 0
    with suppress(psutil.Error):
        ancestor = psutil.Process(pid)
        descendants = ancestor.children(recursive=True)
        for process in [ancestor, *descendants] if with_itself else descendants:
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def probe(
    argv: Sequence[str | Path],
    directory: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> tuple[Probe, bytes]:
    """Run a trusted tool briefly. The exit code is None if it did not start or finish. Paths are recorded by name."""
    recorded = tuple(Path(word).name if Path(word).is_absolute() else str(word) for word in argv)
    settings = {name: os.environ[name] for name in _SETTINGS if name in os.environ}
    executable = ""
    try:
        program = Path(find_program(str(argv[0]))).absolute()
        executable = file_digest(program)
        done = subprocess.run(
            [program, *argv[1:]],
            cwd=directory,
            env={**allowed_environment(), **settings, **(environment or {})},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return Probe(recorded, executable, None), b""
    return Probe(recorded, executable, done.returncode), done.stdout
