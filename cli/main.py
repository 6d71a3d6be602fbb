"""The `proofmark` command. Each subcommand's module is imported only when it is used."""

import atexit
import errno
import gc
import io
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from cli.wiring.exit_codes import Exit
from ledger.errors import ProofmarkError
from profiles.release import RELEASE

_COMMANDS = {
    "setup": "Install the embedded MoonBit compiler, and say what else is missing.",
    "init": "Write a first proofmark.toml for your project.",
    "run": "Run mutation tests or your own checks, and sign the evidence.",
    "record": "Run one command in place, and sign what it did.",
    "show": "Show one mutant, check or event with its evidence.",
    "adopt": "Add a run's generated tests to the module.",
    "accept": "Record in the profile that a survivor needs no test.",
    "compare": "Say what is new since an earlier run.",
    "audit": "Check the evidence of a run, yours or someone else's.",
    "report": "Print a run's report in a format of your choice.",
    "log": "List a run's events.",
    "archive": "Pack a run into one zip file, to publish or to keep.",
    "attest": "In-toto statements, checkpoints, inclusion proofs, countersignatures and timestamps.",
    "keygen": "Make a signing key: FILE and FILE.pub.",
}


def application(chosen: str = "") -> App:
    """The `chosen` command's help is its docstring. The others have a summary, so that listing them imports none."""
    app = App(
        name="proofmark",
        help="Run mutation tests, proofs or your own checks, and leave signed evidence that anyone can audit.",
        version=RELEASE,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    for number, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(
            f"{__package__}.{name}:{name}", name=name, help=None if name == chosen else summary, sort_key=number
        )
    return app


def dispatch(arguments: Sequence[str]) -> int:
    chosen = arguments[0] if arguments else ""
    try:
        return int(application(chosen)(arguments, exit_on_error=False) or Exit.OK)
    except CycloptsError:
        command = f"proofmark {chosen}" if chosen in _COMMANDS else "proofmark"
        print(f"{_hint(chosen, arguments)}See `{command} --help`.", file=sys.stderr)  # Cyclopts has printed the error
        return Exit.OTHER
    except BrokenPipeError:
        return Exit.OTHER
    except (ProofmarkError, OSError) as error:
        from auditor.render.text import harmless

        print(f"proofmark: {harmless(_explained(error))}", file=sys.stderr)
        return Exit.OTHER


def _hint(chosen: str, arguments: Sequence[str]) -> str:
    """For the slips that other tools' habits lead to."""
    if chosen == "record" and "--" not in arguments:
        return "Put -- before the command to record. "
    if chosen == "audit" and "--key" in arguments:
        return "Give the signer's public key with --trust. "
    return "`proofmark audit` checks evidence. " if chosen in ("verify", "check") else ""


def _explained(error: Exception) -> str:
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    if error.errno == errno.ENOSPC:
        return f"{place}{error.strerror}. Make room; scratch copies go to the folder that TMPDIR names."
    from cli.wiring.runs import RUNS_FOLDER

    is_closed = error.errno in (errno.EACCES, errno.EROFS) and RUNS_FOLDER in place
    advice = " With --artifact-dir DIR, a run keeps its evidence elsewhere." if is_closed else ""
    return f"{place}{error.strerror}.{advice}"


def main() -> None:
    gc.set_threshold(200_000)  # syntax trees and events are many small objects with no cycles
    _interrupt_once_when_told_to_end()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.excepthook = _unexpected
    atexit.register(gc.freeze)  # or Python would search them all for cycles as it ends
    sys.exit(dispatch(sys.argv[1:]))


def _interrupt_once_when_told_to_end() -> None:
    """Makes SIGTERM and SIGHUP act like Ctrl-C.

    `timeout` sends its signal twice, and the second must not cut the tidying short. `nohup` keeps its effect.
    """
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [number for number in endings if signal.getsignal(number) != signal.SIG_IGN]

    def interrupt(*_: object) -> None:
        for number in heeded:
            signal.signal(number, lambda *_: None)  # children would inherit SIG_IGN
        raise KeyboardInterrupt

    for number in heeded:
        signal.signal(number, interrupt)


def _unexpected(kind: type[BaseException], error: BaseException, _: object) -> None:
    """Reports a crash with status 2. Python's own status 1 would say here that the evidence qualifies."""
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, error, error.__traceback__)
    sys.exit(Exit.OTHER)
