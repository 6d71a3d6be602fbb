"""`proofmark audit`."""

import sys
from pathlib import Path

from auditor.audit import audited
from auditor.render.text import summary_text
from auditor.report import to_json
from cli.exit_codes import Exit, exit_code
from cli.runs import Trust, ledger_of


def audit(run: Path | None = None, /, *, json: bool = False, trust: Trust | None = None) -> Exit:
    """Check a run's evidence and derive its report."""
    with audited(ledger_of(run), (trust or Trust()).terms()) as result:
        report = result.report
    if json:
        sys.stdout.buffer.write(to_json(report))
    else:
        print(summary_text(report))
    return exit_code(qualifies=report.ok, gate_met=report.gate.met)
