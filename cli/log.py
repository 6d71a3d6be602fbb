"""`proofmark log`."""

import sys

from auditor.audit import audited
from auditor.render.log import log_json, log_lines
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.parameters import Run
from cli.wiring.runs import Trust, ledger_of


def log(run: Run = None, /, *, json: bool = False, trust: Trust | None = None) -> Exit:
    """Audit a run and list its events.

    Parameters
    ----------
    json
        Print the verdict and each event's signed body as JSON.
    """
    with audited(ledger_of(run), (trust or Trust()).terms()) as audit:
        if json:
            sys.stdout.buffer.writelines(log_json(audit))
        else:
            sys.stdout.writelines(f"{line}\n" for line in log_lines(audit))
    return exit_code(qualifies=audit.report.ok, gate_met=audit.gate_met)
