"""The auditor's one entry point. It always applies every rule:

1. integrity: the chain, the signatures, the blobs and the seal (`ledger.verify`);
2. each event is well formed and in its place (`evidence`);
3. the stored source is the listed one, and the generators and embedded tools are known (`rules`, `releases`);
4. each answer is its request's, and each claim follows from the output that it cites (`support`, `verdicts`);
5. the requests are the planned ones or, under other generators, nothing is left out (`replay`);
6. the source and the tools did not change during the run, nor across resumptions or workers (`rules`);
7. the attestations are this ledger's, and the signer is trusted (`policy`);
8. the evidence is what the auditor expects (`policy`, `history`), and any second run agrees (`second_runs`).

A later release's ledger that breaks one of rules 2 to 6 is inconclusive, and not rejected (`releases`).
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from auditor import results, survivors
from auditor.artifacts import artifacts_of
from auditor.assurance import AuditorsFindings, assurance_of
from auditor.evidence import Evidence, read_evidence
from auditor.facts import Facts
from auditor.findings import MOST_FINDINGS, Finding, Rejection, Unauditable
from auditor.history import examine_history
from auditor.policy.enforcement import hold_to_terms
from auditor.policy.terms import Terms
from auditor.releases.corrections import grouped
from auditor.releases.versions import referral, unknown_generator
from auditor.report import CheckResult, MutantResult, Report, Run, Scope, ShardRun, Status
from auditor.rules.continuity import check_continuity
from auditor.rules.source import check_source_unchanged, check_stored_source
from auditor.rules.tools import check_known_tools, check_tools_unchanged
from auditor.support import Support, support_of
from ledger.errors import IntegrityError
from ledger.keys import fingerprint
from ledger.verify import Ledger, open_ledger
from profiles.model.facts.checks import CheckList
from profiles.model.facts.mutation import Baseline
from profiles.model.facts.proof import FunctionProof
from profiles.model.facts.stop import Stopped
from profiles.model.settings.profile import tag_of

__all__ = ["Audit", "Terms", "audited", "refusal", "status_of_mutants"]

# A ledger that cannot be opened for one of these causes is no forgery. A run may end before its first event.
_UNREAD: dict[str, Status] = {"newer-format": "inconclusive", "empty-ledger": "interrupted"}


@dataclass(frozen=True)
class Audit:
    report: Report
    evidence: Evidence | None = None  # None for a ledger that could not be read as a run
    facts: Facts = field(default_factory=Facts)  # the claims that the evidence supports
    ledger: Ledger | None = None  # None, like `under_terms`, for one whose integrity failed
    under_terms: AuditorsFindings | None = None  # here even when the report has no `audit` key
    unverified: dict[int, bytes] = field(default_factory=dict)  # where integrity failed, the records around the fault

    @property
    def gate_met(self) -> bool:
        """Whether both the run's own gate and the auditor's are met."""
        return self.report.gate.met and self.under_terms is not None and self.under_terms.gate_met


@contextmanager
def audited(path: Path, terms: Terms) -> Iterator[Audit]:
    """Audits a ledger file or an archive. The evidence's blobs can be read until the block ends."""
    with ExitStack() as stack:
        try:
            ledger = stack.enter_context(open_ledger(path))
        except IntegrityError as error:
            status = _UNREAD.get(error.code, "rejected")
            audit = Audit(refusal(status, Finding(error.code, error.seq, error.message)), unverified=error.nearby)
        else:
            plain = _audit(ledger, terms)
            found = examine_history(plain.evidence, plain.report, terms)
            report, under_terms = hold_to_terms(ledger, plain.report, plain.evidence, plain.facts, terms, found)
            audit = Audit(report, plain.evidence, plain.facts, ledger, under_terms)
        yield audit


def _audit(ledger: Ledger, terms: Terms) -> Audit:
    run = Run(ledger.run_id, fingerprint(ledger.signer), ledger.sealed, ledger.head.size, ledger.head.hash, ledger.root)
    audit = _judged(ledger, run, terms)
    if audit.report.status == "rejected" and (finding := referral(ledger, audit.report.findings[0])):
        return Audit(refusal("inconclusive", finding, run), audit.evidence)
    return audit


def _judged(ledger: Ledger, run: Run, terms: Terms) -> Audit:
    try:
        return _examined(read_evidence(ledger), run, terms)
    except Rejection as rejection:
        status: Status = "inconclusive" if isinstance(rejection, Unauditable) else "rejected"
        return Audit(refusal(status, rejection.finding, run))
    except Exception as error:  # evidence is hostile input, and no fault in reading it may pass for acceptance
        finding = Finding("unreadable-evidence", None, f"The evidence could not be read: {error!r:.300}")
        return Audit(refusal("rejected", finding, run))


def _examined(evidence: Evidence, run: Run, terms: Terms) -> Audit:
    source, started, continuity = evidence.source, evidence.started, check_continuity(evidence)
    changes = [*check_source_unchanged(evidence), *check_tools_unchanged(evidence), *continuity.changes]
    if finding := unknown_generator(started):
        return Audit(refusal("rejected", finding, run), evidence)
    lies = list(check_known_tools(evidence, terms.policy.tools if terms.policy else {}))
    support = Support(evidence)
    if source:
        lies += check_stored_source(evidence, source)
        support = support_of(evidence, source, is_disturbed=bool(changes))
    evidence, facts, doubts = support.evidence, support.facts, support.doubts
    lies += (*continuity.lies, *support.lies)
    scope, shard, stopped = results.scope(facts, started.options, source), started.options.shard, facts.one(Stopped)
    files, checks = source.contents if source else {}, results.check_results(facts)
    mutants = survivors.recognised(results.mutant_results(facts, shard), started, files, scope)
    share = results.share_of_shard(mutants, shard)
    status, reason = _status(evidence, lies, changes, doubts, stopped, checks) or status_of_mutants(share, scope)
    run = replace(
        run,
        release=started.release,
        profile=tag_of(started.profile),
        started=evidence.events[0].time,
        finished=evidence.events[-1].time if run.sealed else None,
        resumptions=continuity.resumptions,
        restarted=continuity.restarted,
    )
    shards = (ShardRun(shard.number, shard.of, len(share), status == "complete", run),) if shard and source else ()
    is_part = shard is not None and shard.of > 1
    if is_part and shard and status == "complete":
        status = "inconclusive"
        reason = f"Shard {shard.number} of {shard.of} has done its share. For a result, audit all {shard.of} together."
    is_scored = run.sealed and not (lies or changes or doubts or stopped or is_part)
    summary = results.summarise(mutants, scope.changed_lines, scored=is_scored)
    may_pass = status == "complete" and all(each.outcome == "PASSED" for each in checks)
    baseline, listed = facts.one(Baseline), facts.one(CheckList)
    report = Report(
        ok=status == "complete",
        status=status,
        reason=reason,
        findings=tuple((lies + changes + doubts)[:MOST_FINDINGS]),
        run=run,
        shards=shards,
        source=results.source_identity(source) if source else None,
        tools=results.tool_identities(evidence),
        workers=tuple(continuity.workers.values()),
        scope=scope,
        summary=summary,
        gate=results.gate(started, summary, scope, mutants, may_pass=may_pass),
        tests=baseline.tests if baseline else (),
        mutants=mutants,
        stale_acceptances=tuple(survivors.stale_acceptances(mutants, started.profile, files) if mutants else ()),
        proofs=tuple(sorted(facts.all(FunctionProof), key=lambda proof: (proof.path, proof.line, proof.function))),
        title=listed.title if listed else None,
        checks=checks,
        checks_left_out=listed.left_out if listed else (),
        artifacts=() if lies else artifacts_of(evidence, checks),
        review=results.review(facts),
        marks=grouped(support.marks),
        assurance=None if lies else assurance_of(evidence, facts, support.level, continuity),
    )
    return Audit(report, evidence, facts)


def _status(
    evidence: Evidence,
    lies: Sequence[Finding],
    changes: Sequence[Finding],
    doubts: Sequence[Finding],
    stopped: Stopped | None,
    checks: Sequence[CheckResult],
) -> tuple[Status, str] | None:
    """The run's status and its reason, or None where these depend on the mutants."""
    if lies:
        return "rejected", lies[0].message
    if not evidence.ledger.sealed:
        return "interrupted", "The ledger has no seal: the run was interrupted, or its end is missing."
    if changes:
        return "blocked", changes[0].message
    if stopped:
        return stopped.status, stopped.reason
    if doubts:
        return "inconclusive", doubts[0].message
    if open_checks := [check for check in checks if check.outcome == "UNEVALUATED" and not check.unmet_need]:
        return "inconclusive", f"The check {open_checks[0].name} got no verdict: {open_checks[0].reason}"
    return None


def status_of_mutants(mutants: Sequence[MutantResult], scope: Scope) -> tuple[Status, str]:
    if open_mutants := [mutant for mutant in mutants if mutant.outcome in ("INCONCLUSIVE", "UNEVALUATED")]:
        first = open_mutants[0]
        where = f"{first.path}:{first.line}:{first.column}"
        return "inconclusive", f"{len(open_mutants)} of the mutants got no verdict. The first, {where}: {first.reason}"
    if scope.since is not None and not mutants:
        return "complete", f"There is nothing to mutate in what has changed since {scope.since}."
    return "complete", "The run finished, and the evidence supports every result."


def refusal(status: Status, finding: Finding, run: Run | None = None) -> Report:
    message = finding.message.encode(errors="backslashreplace").decode()  # it may hold a file name that is not UTF-8
    finding = replace(finding, message=message)
    return Report(ok=False, status=status, reason=finding.message, findings=(finding,), run=run)
