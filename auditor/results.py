"""The report's results, folded from the facts that the replay derived."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import asdict

from auditor.evidence import Evidence
from auditor.replay import Replay
from auditor.report import CheckResult, MutantResult, Scope, SourceIdentity, Summary, ToolIdentity
from auditor.rules import identified_tools
from profiles.checks.facts import CheckList, CheckVerdict
from profiles.moonbit.embedded.known import KNOWN_DIGESTS
from profiles.mutation.facts import Inventory, Mutant, Verdict
from profiles.options import Options
from profiles.proof.facts import MutantProof
from profiles.source import Source
from profiles.triage.facts import Triage

NOT_RUN = "It was not run."


def source_identity(source: Source) -> SourceIdentity:
    origin = source.origin
    commit, tree, uncommitted = (origin.commit, origin.tree, origin.uncommitted) if origin else (None, None, ())
    return SourceIdentity(source.listing.digest, len(source.files), commit, tree, uncommitted)


def tool_identities(evidence: Evidence) -> tuple[ToolIdentity, ...]:
    tools = sorted((name, event.body) for name, event in identified_tools(evidence).items())
    return tuple(
        ToolIdentity(
            name, tool.version, tool.digest, "known" if tool.digest in KNOWN_DIGESTS.get(name, ()) else "signer's word"
        )
        for name, tool in tools
    )


def scope(inventory: Inventory | None, options: Options) -> Scope:
    if inventory is None:
        return Scope()
    return Scope(
        module=inventory.module,
        toolchain=options.toolchain,
        target=inventory.target,
        exact=options.exact,
        packages=inventory.packages,
        operators=inventory.operators,
        since=options.since,
        shard=options.shard,
        left_out=inventory.left_out,
        unmatched=inventory.unmatched,
    )


def mutant_results(replay: Replay) -> tuple[MutantResult, ...]:
    inventory = replay.one(Inventory)
    verdicts = {fact.mutant: fact for fact in replay.all(Verdict)}
    proofs = {fact.mutant: fact for fact in replay.all(MutantProof)}
    triaged = {fact.mutant: fact for fact in replay.all(Triage)}
    return tuple(
        _mutant_result(mutant, verdicts.get(mutant.id), proofs.get(mutant.id), triaged.get(mutant.id))
        for mutant in (inventory.mutants if inventory else ())
    )


def _mutant_result(
    mutant: Mutant, verdict: Verdict | None, proof: MutantProof | None, triage: Triage | None
) -> MutantResult:
    fields = asdict(mutant) | asdict(verdict or Verdict(mutant.id, "UNEVALUATED", NOT_RUN, ()))
    del fields["mutant"]
    if proof:
        fields |= {"proof": proof.proof, "proof_detail": proof}
    if triage:
        fields |= {"triage": triage.triage, "triage_reason": triage.reason, "triage_steps": triage.steps}
        fields["test"] = generated_test_path(triage)
    return MutantResult(**fields)


def generated_test_path(triage: Triage) -> str | None:
    return triage.test_name and f"tests/{triage.test_name}"


def summarise(mutants: Sequence[MutantResult], *, scored: bool) -> Summary:
    counts = Counter(mutant.outcome.lower() for mutant in mutants)
    viable = counts["killed"] + counts["survived"] + counts["timeout"] + counts["crashed"]
    has_score = scored and viable and not (counts["inconclusive"] or counts["unevaluated"])
    return Summary(mutants=len(mutants), runtime_score=100 * counts["killed"] / viable if has_score else None, **counts)


def check_results(replay: Replay) -> tuple[CheckResult, ...]:
    listed = replay.one(CheckList)
    verdicts = {fact.name: fact for fact in replay.all(CheckVerdict)}
    return tuple(
        CheckResult(
            **asdict(check) | asdict(verdicts.get(check.name) or CheckVerdict(check.name, "UNEVALUATED", NOT_RUN, ()))
        )
        for check in (listed.checks if listed else ())
    )
