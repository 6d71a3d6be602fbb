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
    "init": "Write a proofmark.toml with which `run` works.",
    "run": "Run a campaign, audit its ledger and write the report.",
    "record": "Run one command in place, as a run of its own.",
    "audit": "Check the evidence of one or more runs.",
    "report": "Print a run's report in a format of your choice.",
    "compare": "Say what is new since an earlier run.",
    "adopt": "Add a run's generated tests to the module.",
    "accept": "Mark single survivors as accepted, in the profile.",
    "log": "List a run's events.",
    "show": "Show one mutant, check or event with its evidence.",
    "archive": "Write a run as one file that needs no SQLite to read.",
    "attest": "In-toto statements, checkpoints, inclusion proofs, countersignatures and timestamps.",
    "keygen": "Make a signing key: FILE and FILE.pub.",
}


def application() -> App:
    app = App(
        name="proofmark",
        help="Verification campaigns that leave signed evidence, and the auditor that checks it.",
        version=RELEASE,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    for name, summary in _COMMANDS.items():
        app.command(f"{__package__}.{name}:{name}", name=name, help=summary)
    return app


def dispatch(arguments: Sequence[str]) -> int:
    try:
        return int(application()(arguments, exit_on_error=False) or Exit.OK)
    except CycloptsError:
        command = " ".join(["proofmark", *(word for word in arguments[:1] if word in _COMMANDS)])
        lacks_dashes = command == "proofmark record" and "--" not in arguments
        hint = "Put -- before the command to record. " if lacks_dashes else ""
        print(f"{hint}See `{command} --help`.", file=sys.stderr)  # Cyclopts has printed the error
        return Exit.OTHER
    except BrokenPipeError:
        return Exit.OTHER
    except (ProofmarkError, OSError) as error:
        from auditor.render.text import harmless

        print(f"proofmark: {harmless(_explained(error))}", file=sys.stderr)
        return Exit.OTHER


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
