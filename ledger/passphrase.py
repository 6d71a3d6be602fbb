"""Where a key's passphrase comes from: a variable that no child inherits, or else the terminal."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ledger.errors import ProofmarkError

PASSPHRASE_VARIABLE = "PROOFMARK_PASSPHRASE"

_TRIES = 3


@cache
def given_passphrase() -> str:
    """The variable's value, or "". The first call takes it out of this process's environment."""
    if PASSPHRASE_VARIABLE in os.environ and sys.platform == "linux":
        _wipe_variable()
    return os.environ.pop(PASSPHRASE_VARIABLE, "").rstrip("\r\n")


def passphrases_for(key: Path) -> Iterator[bytes]:
    """Those to try, in turn."""
    if given := given_passphrase():
        yield os.fsencode(given)
        return
    if not _has_terminal():
        raise ProofmarkError(
            f"The key {key} has a passphrase, and there is no terminal to ask at. Set {PASSPHRASE_VARIABLE}, "
            "or add an OpenSSH key to ssh-agent and give --key its .pub file."
        )
    from getpass import getpass

    for attempt in range(_TRIES):
        try:
            typed = getpass(f"{'That was wrong. ' if attempt else ''}Passphrase for {str(key)!r}: ")
        except (EOFError, UnicodeError):
            return
        if not typed:
            return
        yield os.fsencode(typed)


def _has_terminal() -> bool:
    """Without one, getpass would read standard input, which is a recorded command's."""
    if sys.platform == "win32":
        return os.isatty(0)
    try:
        os.close(os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY))
    except OSError:
        return False
    return True


def _wipe_variable() -> None:
    """/proc and `ps e` show the environment that a process started with, whatever it has unset since."""
    import ctypes

    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    if value := getenv(PASSPHRASE_VARIABLE.encode()):
        ctypes.memset(value, 0, len(ctypes.string_at(value)))
