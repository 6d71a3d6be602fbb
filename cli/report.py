"""`proofmark report`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from auditor.audit import Audit, audited
from auditor.render.junit import junit_xml
from auditor.render.markdown import markdown_text
from auditor.render.page import report_page
from auditor.render.sarif import sarif_json
from auditor.render.stryker import stryker_json
from auditor.render.text import one_line, scope_lines, verdict_text
from auditor.report import to_json
from auditor.shards import are_shards, joined
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.runs import LEDGER_NAME, Trust, ledger_of
from ledger.errors import ProofmarkError
from ledger.files import write_whole

Format = Literal["json", "html", "markdown", "junit", "sarif", "stryker"]


def report(
    *runs: Path,
    format: Format = "json",
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    trust: Trust | None = None,
) -> Exit:
    """Audit a run and give its report in a format of your choice.

    Parameters
    ----------
    runs
        A run folder, a ledger file or an archive; by default the latest run here. Or all the shards of a campaign.
    format
        By default json. Choose stryker for the viewers of Stryker's mutation reports.
    output
        The file to write, outside the run folder; by default the standard output.
    """
    ledgers, terms = [ledger_of(run) for run in runs or [None]], (trust or Trust()).terms()
    if output:
        for ledger in ledgers:
            _require_outside(output, ledger)
    with ExitStack() as stack:
        audits = [stack.enter_context(audited(ledger, terms)) for ledger in ledgers]
        if len(audits) > 1 and not are_shards(audits):
            raise ProofmarkError("A report is of one run, or of the shards of one campaign. These are not all shards.")
        audit = joined(audits) if len(audits) > 1 else audits[0]
        data = _render(audit, format)
    if output or not audit.report.ok:
        print(verdict_text(audit.report), *map(one_line, scope_lines(audit.report)), sep="\n", file=sys.stderr)
    if output:
        write_whole(output, data)
    else:
        sys.stdout.buffer.write(data)
    return exit_code(qualifies=audit.report.ok, gate_met=audit.gate_met)


def _render(audit: Audit, format: Format) -> bytes:
    match format:
        case "json":
            return to_json(audit.report)
        case "html":
            return report_page(audit).encode()
        case "markdown":
            return markdown_text(audit).encode()
        case "junit":
            return junit_xml(audit)
        case "sarif":
            return sarif_json(audit)
        case "stryker":
            return stryker_json(audit)


def _require_outside(output: Path, ledger: Path) -> None:
    is_ledger = output.exists() and ledger.exists() and output.samefile(ledger)
    if is_ledger or (ledger.name == LEDGER_NAME and output.resolve().is_relative_to(ledger.parent.resolve())):
        raise ProofmarkError(f"{output} belongs to the run, which is never written to. Give -o a file elsewhere.")
