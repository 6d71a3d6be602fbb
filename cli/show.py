"""`proofmark show`."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from auditor.audit import audited
from auditor.render.detail import detail_text
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.runs import LEDGER_NAME, Trust, ledger_of
from ledger.errors import ProofmarkError


def show(*words: Annotated[str, Parameter(name="[RUN] ID")], trust: Trust | None = None) -> Exit:
    """Audit a run and show one mutant, check, proof, step or event with its evidence.

    Parameters
    ----------
    words
        RUN is a run folder, a ledger file or an archive; by default the latest run here.
        ID is a mutant (its id or the start of it, its path:line:column, or its fingerprint), an event's number.
        It can also be the name of a check, a step or a function with a contract.
    """
    if len(words) not in (1, 2) or (len(words) == 1 and os.path.lexists(Path(words[0], LEDGER_NAME))):
        raise ProofmarkError("Say what to show: proofmark show [RUN] ID. `proofmark log` lists what a run has.")
    with audited(ledger_of(Path(words[0]) if words[1:] else None), (trust or Trust()).terms()) as audit:
        print(detail_text(audit, words[-1]))
    return exit_code(qualifies=audit.report.ok, gate_met=audit.gate_met)
