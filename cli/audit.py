"""`proofmark audit`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter, validators

from auditor.assurance import AuditorsFindings
from auditor.audit import Audit, Terms, audited, refusal
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.policy.file import load_profile
from auditor.policy.terms import Checkout
from auditor.render.history import history_lines
from auditor.render.marks import mark_lines
from auditor.render.text import harmless, one_line, summary_text
from auditor.render.wording import level, limits
from auditor.report import to_json
from auditor.shards import are_shards, joined
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.project import gathering_like
from cli.wiring.runs import LEDGER_NAME, Trust, latest_run, ledger_of
from cli.wiring.toolchains import ToolPaths
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.kinds import kind_of, narrowing_of, read_by
from profiles.model.confinement import Strictness
from profiles.model.reading import MAX_BYTES
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, Profile, read_profile


def audit(
    *runs: Path,
    source_root: Path | None = None,
    profile: Path | None = None,
    recheck: bool = False,
    reproduce: str | None = None,
    confinement: Strictness | None = None,
    fail_under: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=100))] = None,
    json: bool = False,
    trust: Trust | None = None,
    tools: ToolPaths | None = None,
) -> Exit:
    """Check the evidence of one or more runs, and derive their reports.

    Parameters
    ----------
    runs
        Run folders, ledger files or archives; by default the latest run here. A campaign's shards give one report.
    source_root
        Your own checkout, which the recorded source must equal.
    profile
        The profile that the run must have, in place of the policy's. Checks are reproduced only from yours.
    recheck
        Export and solve the goals again, with your own Why3 and Z3.
    reproduce
        A number of mutants to draw at random and run again, or "all". This runs the evidence's code.
    confinement
        What the commands of --recheck and --reproduce are kept from; by default the strictest that the system has.
    fail_under
        Exit with status 1 unless the score reaches this percentage, as well as the run's own gate.
    json
        Print the report as JSON.
    """
    terms = replace((trust or Trust()).terms(), fail_under=fail_under)
    if profile:
        terms = replace(terms, profile=load_profile(profile))
    if source_root:
        if not source_root.is_dir():
            raise ProofmarkError(f"The source root {source_root} is not a folder.")
        terms = replace(terms, checkout=partial(_checkout, source_root, runs))
    if recheck:
        from cli.wiring.recheck import recheck_solvers

        terms = replace(terms, recheck=partial(recheck_solvers, tools or ToolPaths(), strictness=confinement))
    if reproduce is not None:
        from cli.wiring.reproduce import Reproducer

        reproducer = Reproducer(_sample_size(reproduce), source_root, terms.profile, tools or ToolPaths(), confinement)
        terms = replace(terms, reproduce=reproducer.reproduce)
    return _audit_many(runs, terms, json) if len(runs) > 1 else _audit_one(runs[0] if runs else None, terms, json)


def _sample_size(text: str) -> int:
    if text != "all" and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise ProofmarkError(f'--reproduce takes a number of mutants, 1 or more, or "all", not {text!r}.')
    return sys.maxsize if text == "all" else int(text)


def _checkout(root: Path, runs: Sequence[Path], evidence: Evidence) -> Checkout:
    from collectors.source.merge_base import with_base
    from collectors.source.snapshot import take_snapshot

    # Evidence that lies in the checkout is no part of it.
    folders = [run.parent for run in runs if run.name == LEDGER_NAME]
    skip = [path for path in (*runs, *folders) if path.resolve() != root.resolve()]
    base, profile = evidence.source and evidence.source.base, evidence.started.profile
    in_place, gather = kind_of(profile).runs_in_place, gathering_like(evidence)
    snapshot = take_snapshot(
        root, read_by(profile), b"", skip, narrowing_of(profile), evidence.source, in_place, gather
    )
    if base and isinstance(profile, MutationProfile):
        with suppress(ProofmarkError):  # the audit then says that it could not check the changes
            snapshot = with_base(snapshot, base.commit, profile)
    return Checkout(snapshot.source, _profile_of_checkout(root / DEFAULT_NAME))


def _profile_of_checkout(path: Path) -> Profile | str | None:
    if not path.is_file():
        return "it is not a file." if os.path.lexists(path) else None
    try:
        return read_profile(read_bounded(path, MAX_BYTES, "profile"), DEFAULT_NAME)
    except ProofmarkError as error:
        return str(error)


def _exit_code(result: Audit) -> Exit:
    return exit_code(qualifies=result.report.ok, gate_met=result.gate_met)


def _audit_one(run: Path | None, terms: Terms, json: bool) -> Exit:
    if run is None and not json:
        run = latest_run()
        code = _audit_one(run, terms, json)
        print(harmless(f"\nThis was the audit of {run}, the latest run in that folder."))
        return code
    with audited(ledger_of(run), terms) as result:
        return _print_one(result, json)


def _print_one(result: Audit, json: bool) -> Exit:
    if json:
        sys.stdout.buffer.write(to_json(result.report))
    else:
        print(summary_text(result.report), *map(harmless, _assurance_lines(result.under_terms)), sep="\n")
    return _exit_code(result)


def _audit_of(run: Path, terms: Terms) -> Audit:
    """Audits one of several runs. Only a shard keeps its evidence, for the joining, and its blobs are then closed."""
    try:
        with audited(ledger_of(run), terms) as result:
            return result if result.report.shards else Audit(result.report, under_terms=result.under_terms)
    except (ProofmarkError, OSError) as error:
        return Audit(refusal("inconclusive", Finding("not-audited", None, str(error))))


def _audit_many(runs: Sequence[Path], terms: Terms, json: bool) -> Exit:
    """Audits several runs. A bad one hides none of the others, and the worst decides the exit status."""
    audits = [_audit_of(run, terms) for run in runs]
    if are_shards(audits):
        return _print_one(joined(audits), json)
    codes, listed = [], []
    for run, result in zip(runs, audits, strict=True):
        report, code = result.report, _exit_code(result)
        codes.append(code)
        if json:
            listed.append({"path": harmless(str(run)), "exit": int(code), "report": msgspec.Raw(to_json(report))})
        else:
            detail = report.reason if code != Exit.GATE_MISSED else "The evidence qualifies, but a gate was missed."
            words = [*detail.split(), *filter(None, [level(report)])]
            lines = [f"{'FAILED' if code else 'ok':<6} {run}: {report.status}. {' '.join(words)}"]
            lines += (f"{'':<6} {line}" for line in history_lines(result.under_terms))
            print(*map(one_line, [*lines, *(f"{'':<6} {line}" for line in mark_lines(report))]), sep="\n")
    if json:
        document = {"ok": Exit.OTHER not in codes, "runs": listed}
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n")
    else:
        print(f"{sum(map(bool, codes))} of {len(codes)} runs failed.")
    return max(codes)


def _assurance_lines(under_terms: AuditorsFindings | None) -> Iterator[str]:
    if history := list(history_lines(under_terms)):
        yield from ("", *history)
    for section in limits(under_terms):
        yield f"\n{section.title}:"
        yield from (f"  - {' '.join(line.split())}" for line in section.lines)
