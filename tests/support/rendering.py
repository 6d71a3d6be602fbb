"""The hostile texts of the shared runs, and ways to read a run in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from auditor.audit import audited
from auditor.releases import corrections
from cli.main import dispatch
from cli.wiring.runs import Trust, ledger_of
from profiles.release import GENERATORS
from tests.support.running import PROJECT

MARKUP = "</script><img src=x onerror=alert(1)> [link](http://x.invalid) **bold** ]]> {0}"
ESCAPES = "\x1b[2J\x07\u202e"
ODD_FILE = "dé mo #1.mbt"
FAULT, REMEDY = "That release misjudged it.", "Run it again."


@dataclass
class Printed:
    status: int
    out: str
    err: str


def command(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = dispatch([str(argument) for argument in arguments])
    return Printed(status, out.buffer.getvalue().decode(), err.getvalue())


def opened(run):
    return audited(ledger_of(run), Trust().terms())


def golden(name):
    """The arguments that name a ledger of 0.1.0."""
    [path] = (PROJECT / "tests" / "golden").glob(f"0.1.0*/{name}.sqlite")
    return path, "--trust", path.with_name("signer.pub")


def mark_everything(monkeypatch, concerns=lambda claim: bool(getattr(claim, "subject", ""))):
    """As if a fault of every earlier plan were known."""
    known = [corrections.Correction(name, GENERATORS[name] + 1, concerns, FAULT, REMEDY) for name in ("plan", "checks")]
    monkeypatch.setattr(corrections, "CORRECTIONS", tuple(known))


def is_harmless(text):
    return not any(character in text for character in (*"\x1b\x07\u202e\r", "\u2028"))
