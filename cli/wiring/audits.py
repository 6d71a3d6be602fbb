"""Auditing one run or several, and printing what was found."""

import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from auditor.audit import Audit, Terms, audited, refusal
from auditor.findings import Finding
from auditor.render.history import history_lines
from auditor.render.provenance import Provenance, heading, provenance_of
from auditor.render.runs_table import Row, runs_table
from auditor.render.text import harmless, json_file, summary_text
from auditor.render.wording import limits
from auditor.report import to_json
from auditor.shards import are_shards, joined
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.runs import latest_run, ledger_of
from ledger.errors import ProofmarkError


def audit_one(run: Path | None, terms: Terms, json: bool) -> Exit:
    if run is None and not json:
        run = latest_run()
        code = audit_one(run, terms, json)
        print(harmless(f"\nThis was the audit of {run}, the latest run here."))
        return code
    with audited(ledger_of(run), terms) as result:
        code = _print_one(result, [provenance_of(result)], json)
    _hint_at_options([result])
    return code


def audit_many(runs: Sequence[Path], terms: Terms, json: bool) -> Exit:
    """Audits several runs. A bad one hides none of the others, and the worst decides the exit status."""
    rows = [_row(run, terms) for run in runs]
    audits = [row.audit for row in rows]
    if are_shards(audits):
        return _print_one(joined(audits), [row.provenance for row in rows], json)
    worst = max(map(_exit_code, audits))
    if json:
        document = {"ok": worst == Exit.OK, "qualifies": worst != Exit.OTHER, "runs": list(map(_as_json, rows))}
        sys.stdout.buffer.write(json_file(document))
    else:
        print(runs_table(rows))
    _hint_at_options(audits)
    return worst


def _hint_at_options(audits: Sequence[Audit]) -> None:
    """A file that is no evidence at all is most often a download or a key in the wrong place."""
    if any(found.code in ("not-a-ledger", "unsafe-path") for each in audits for found in each.report.findings):
        print("Usage: proofmark audit EVIDENCE --trust PUBLIC-KEY --artifact DOWNLOAD", file=sys.stderr)


def _exit_code(result: Audit) -> Exit:
    return exit_code(qualifies=result.report.ok, gate_met=result.gate_met)


def _print_one(result: Audit, parts: Sequence[Provenance], json: bool) -> Exit:
    if json:
        sys.stdout.buffer.write(to_json(result.report))
    else:
        print(summary_text(result.report, heading=heading(result, parts)))
        if history := list(history_lines(result.under_terms)):
            print("", *map(harmless, history), sep="\n")
        for section in limits(result.under_terms):
            print(
                f"\n{section.title}:", *(harmless(f"  - {' '.join(line.split())}") for line in section.lines), sep="\n"
            )
    return _exit_code(result)


def _row(run: Path, terms: Terms) -> Row:
    """Audits one of several runs. Only a shard keeps its evidence, for the joining, and its blobs are then closed."""
    try:
        with audited(ledger_of(run), terms) as result:
            kept = result if result.report.shards else Audit(result.report, under_terms=result.under_terms)
            return Row(str(run), kept, provenance_of(result))
    except (ProofmarkError, OSError) as error:
        return Row(str(run), Audit(refusal("inconclusive", Finding("not-audited", None, str(error)))), Provenance())


def _as_json(row: Row) -> dict[str, object]:
    code = _exit_code(row.audit)
    return {
        "path": harmless(row.path),
        "ok": code == Exit.OK,
        "exit": int(code),
        "provenance": row.provenance,
        "report": msgspec.Raw(to_json(row.audit.report)),
    }
