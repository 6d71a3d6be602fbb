"""`proofmark compare`."""

import sys
from pathlib import Path
from typing import Literal

from auditor.audit import Terms, audited
from auditor.comparison import compared
from auditor.render.comparison import comparison_markdown, comparison_text
from auditor.render.text import json_file
from auditor.report import Report
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.runs import Trust, ledger_of
from ledger.errors import ProofmarkError


def compare(
    old: Path,
    new: Path,
    /,
    *,
    format: Literal["text", "json", "markdown"] = "text",
    json: bool = False,
    trust: Trust | None = None,
) -> Exit:
    """Audit two runs and say what changed.

    The exit status is 1 if there is a new survivor, or a check that no longer passes.

    Parameters
    ----------
    old
        The earlier run: a run folder, a ledger file or an archive, made by any release.
    new
        The later run.
    format
        By default text. Choose markdown for a pull request comment.
    json
        Short for --format json.
    """
    terms = (trust or Trust()).terms()
    before, after = _complete(old, terms), _complete(new, terms)
    if bool(before.checks) != bool(after.checks):
        raise ProofmarkError("One of these runs has checks and the other has mutants, so they have nothing in common.")
    found = compared(before, after)
    if json or format == "json":
        sys.stdout.buffer.write(json_file(found))
    elif format == "markdown":
        sys.stdout.buffer.write(comparison_markdown(found).encode())
    else:
        print(comparison_text(found), end="")
    return exit_code(qualifies=True, gate_met=found.ok)


def _complete(run: Path, terms: Terms) -> Report:
    with audited(ledger_of(run), terms) as audit:
        if not audit.report.ok:
            raise ProofmarkError(f"{run} cannot be compared, since it is {audit.report.status}: {audit.report.reason}")
        return audit.report
