"""The auditor's one entry point. It always applies every rule:

1. integrity: the chain, the signatures, the blobs and the seal (`ledger.verify`);
2. each event is well formed and in its place (`evidence`);
3. the stored source is the listed one, and the embedded tools are known (`rules`);
4. the requests are the planned ones, the answers are theirs, and each claim follows from them (`replay`);
5. the source and the tools did not change during the run (`rules`);
6. the signer is trusted.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from auditor import results, rules
from auditor.evidence import Evidence, read_evidence
from auditor.findings import Finding, OtherRelease, Rejection
from auditor.replay import Replay, replay
from auditor.report import CheckResult, Gate, MutantResult, Report, Run, Status, Summary
from ledger.errors import IntegrityError
from ledger.keys import fingerprint
from ledger.verify import Ledger, open_ledger
from profiles.checks.facts import CheckList
from profiles.mutation.facts import Baseline, Inventory
from profiles.plan import Stopped
from profiles.proof.facts import FunctionProof
from profiles.schema import kind_of

_MOST_FINDINGS = 100


@dataclass(frozen=True)
class Terms:
    """What the auditor brings."""

    trusted: Collection[bytes]  # public keys
    allowed_tools: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Audit:
    report: Report
    evidence: Evidence | None = None  # None for a ledger that could not be read as a run
    replay: Replay = field(default_factory=Replay)


@contextmanager
def audited(path: Path, terms: Terms) -> Iterator[Audit]:
    """Audits a ledger file or an archive. The evidence's blobs can be read until the block ends."""
    with ExitStack() as stack:
        try:
            ledger = stack.enter_context(open_ledger(path))
        except IntegrityError as error:
            audit = Audit(_refusal("rejected", Finding(error.code, error.seq, error.message), None))
        else:
            audit = _audit(ledger, terms)
        yield audit


def _audit(ledger: Ledger, terms: Terms) -> Audit:
    run = Run(ledger.run_id, fingerprint(ledger.signer), ledger.sealed, ledger.head.size, ledger.head.hash, ledger.root)
    try:
        audit = _replayed(read_evidence(ledger), run, terms)
    except Rejection as rejection:
        status: Status = "inconclusive" if isinstance(rejection, OtherRelease) else "rejected"
        audit = Audit(_refusal(status, rejection.finding, run))
    if ledger.signer in terms.trusted:
        return audit
    return Audit(_untrusted(audit.report, run), audit.evidence, audit.replay)


def _replayed(evidence: Evidence, run: Run, terms: Terms) -> Audit:
    source, started = evidence.source, evidence.started
    derived = Replay()
    lies = list(rules.check_known_tools(evidence, terms.allowed_tools))
    try:
        if source:
            lies += rules.check_stored_source(evidence, source)
            derived = replay(evidence, source)
    except Rejection:
        raise
    except Exception as error:  # evidence is hostile input, and no fault in reading it may pass for acceptance
        raise Rejection("unreadable-evidence", None, f"The evidence could not be replayed: {error!r:.300}") from error
    changes = list(rules.check_unchanged(evidence))
    # A checkout copied from a changing source, or a tool replaced in mid-run, is no lie if the run says so itself.
    lies += (
        found for found in derived.findings if not (changes and found.code in ("checkout-polluted", "tool-swapped"))
    )
    mutants, checks = results.mutant_results(derived), results.check_results(derived)
    status, reason = _status(evidence, lies, changes, derived.one(Stopped), mutants, checks)
    summary = results.summarise(mutants, scored=not lies and not changes and run.sealed and not derived.one(Stopped))
    baseline, listed = derived.one(Baseline), derived.one(CheckList)
    report = Report(
        ok=status == "complete",
        status=status,
        reason=reason,
        findings=tuple((lies + changes)[:_MOST_FINDINGS]),
        run=replace(
            run,
            release=started.release,
            profile=kind_of(started.profile),
            started=evidence.events[0].time,
            finished=evidence.events[-1].time if run.sealed else None,
        ),
        source=source and results.source_identity(source),
        tools=results.tool_identities(evidence),
        scope=results.scope(derived.one(Inventory), started.options),
        summary=summary,
        gate=Gate(started.fail_under, status == "complete" and meets_gate(summary, checks, started.fail_under)),
        tests=baseline.tests if baseline else (),
        mutants=mutants,
        proofs=tuple(sorted(derived.all(FunctionProof), key=lambda proof: (proof.path, proof.line, proof.function))),
        title=listed and listed.title,
        checks=checks,
        checks_left_out=listed.left_out if listed else (),
    )
    return Audit(report, evidence, derived)


def meets_gate(summary: Summary, checks: Sequence[CheckResult], fail_under: float | None) -> bool:
    score = summary.runtime_score
    is_high_enough = fail_under is None or (score is not None and score >= fail_under)
    return is_high_enough and all(check.outcome == "PASSED" for check in checks)


def _status(
    evidence: Evidence,
    lies: Sequence[Finding],
    changes: Sequence[Finding],
    stopped: Stopped | None,
    mutants: Sequence[MutantResult],
    checks: Sequence[CheckResult],
) -> tuple[Status, str]:
    if lies:
        return "rejected", lies[0].message
    if not evidence.ledger.sealed:
        return "interrupted", "The ledger has no seal: the run was interrupted, or its end is missing."
    if changes:
        return "blocked", changes[0].message
    if stopped:
        return stopped.status, stopped.reason
    if open_mutants := [mutant for mutant in mutants if mutant.outcome in ("INCONCLUSIVE", "UNEVALUATED")]:
        first = open_mutants[0]
        where = f"{first.path}:{first.line}:{first.column}"
        return "inconclusive", f"{len(open_mutants)} of the mutants got no verdict. The first, {where}: {first.reason}"
    if open_checks := [check for check in checks if check.outcome == "UNEVALUATED" and not check.unmet_need]:
        return "inconclusive", f"The check {open_checks[0].name} got no verdict: {open_checks[0].reason}"
    return "complete", "The run finished, and the evidence supports every result."


def _refusal(status: Status, finding: Finding, run: Run | None) -> Report:
    return Report(ok=False, status=status, reason=finding.message, findings=(finding,), run=run)


def _untrusted(report: Report, run: Run) -> Report:
    message = f"The signer's key, {run.signer}, is not trusted. If it is the key you expect, give it with --trust."
    findings = (*report.findings, Finding("untrusted-signer", 0, message))
    if report.status == "rejected":
        return replace(report, findings=findings)
    gate = replace(report.gate, met=False)
    return replace(report, ok=False, status="untrusted", reason=message, findings=findings, gate=gate)
