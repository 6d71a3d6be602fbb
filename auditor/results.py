"""The report's results, folded from the facts that the evidence supports."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from auditor.evidence import Evidence
from auditor.facts import Facts
from auditor.report import (
    CheckResult,
    ControlResult,
    Gate,
    MutantResult,
    RegressionResult,
    ReviewResult,
    Scope,
    SourceIdentity,
    ToolIdentity,
)
from auditor.survivors import count_against_gate
from auditor.tools import identified_tools, is_known
from auditor.verdicts import scores
from auditor.verdicts.scores import Summary
from profiles.model.events import RunStarted
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, ChangedLines, Inventory, Mutant, Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression, Review
from profiles.model.facts.triage import Triage
from profiles.model.options import Options, Shard
from profiles.model.source import Source
from profiles.mutation.shares import shard_numbers

NOT_RUN = "It was not run."


def source_identity(source: Source) -> SourceIdentity:
    origin = source.origin
    commit, tree, uncommitted = (origin.commit, origin.tree, origin.uncommitted) if origin else (None, None, ())
    return SourceIdentity(source.listing.digest, len(source.files), commit, tree, uncommitted)


def tool_identities(evidence: Evidence) -> tuple[ToolIdentity, ...]:
    tools = sorted((name, event.body) for name, event in identified_tools(evidence).items())
    return tuple(
        ToolIdentity(
            name, tool.version, tool.digest, "known" if is_known(evidence, name, tool.digest) else "signer's word"
        )
        for name, tool in tools
    )


def scope(facts: Facts, options: Options, source: Source | None) -> Scope:
    inventory, baseline = facts.one(Inventory), facts.one(Baseline)
    if inventory is None:
        return Scope()
    return Scope(
        module=inventory.module,
        toolchain=options.toolchain,
        target=inventory.target,
        exact=options.exact,
        triage=options.triage and facts.one(Review) is None,
        limit_seconds=baseline.limit_seconds if baseline else None,
        packages=inventory.packages,
        operators=inventory.operators,
        since=options.since,
        base=source.base.commit if source and source.base and options.since is not None else None,
        changed_lines=inventory.changed_lines,
        shard=options.shard,
        left_out=inventory.left_out,
        unmatched=inventory.unmatched,
        preferred_target=inventory.preferred_target,
    )


def mutant_results(facts: Facts, shard: Shard | None) -> tuple[MutantResult, ...]:
    inventory = facts.one(Inventory)
    # A verdict names tests by their place in the baseline, and a label is a survivor's. Neither stands alone.
    verdicts = {fact.mutant: fact for fact in facts.all(Verdict)} if facts.one(Baseline) else {}
    proofs = {fact.mutant: fact for fact in facts.all(MutantProof)}
    triaged = {fact.mutant: fact for fact in facts.all(Triage) if fact.mutant in verdicts}
    found = tuple(
        _mutant_result(mutant, verdicts.get(mutant.id), proofs.get(mutant.id), triaged.get(mutant.id))
        for mutant in (inventory.mutants if inventory else ())
    )
    if inventory and shard:
        numbers = shard_numbers(inventory.mutants, shard.of)
        return tuple(_in_shard(mutant, numbers[mutant.id], shard) for mutant in found)
    fixed = facts.one(Review)
    return tuple(_as_reviewed(found, fixed, facts)) if fixed else found


def _in_shard(mutant: MutantResult, number: int, shard: Shard) -> MutantResult:
    reason = mutant.reason if number == shard.number else f"It is left to shard {number} of {shard.of}."
    return replace(mutant, shard=number, reason=reason)


def share_of_shard(mutants: Sequence[MutantResult], shard: Shard | None) -> tuple[MutantResult, ...]:
    return tuple(mutant for mutant in mutants if shard is None or mutant.shard == shard.number)


def _mutant_result(
    mutant: Mutant, verdict: Verdict | None, proof: MutantProof | None, triage: Triage | None
) -> MutantResult:
    fields = asdict(mutant) | asdict(verdict or Verdict(mutant.id, "UNEVALUATED", NOT_RUN, ()))
    del fields["mutant"]
    if proof:
        fields |= {"proof": proof.proof, "proof_reason": proof.reason, "proof_detail": proof}
    if triage:
        fields |= {"triage": triage.triage, "triage_reason": triage.reason, "triage_steps": triage.steps}
        fields |= {"triage_inputs": triage.inputs, "triage_withdrawn": triage.withdrawn}
        fields["cites"] += triage.cites
        fields["test"] = generated_test_path(triage)
    return MutantResult(**fields)


def _as_reviewed(mutants: Sequence[MutantResult], fixed: Review, facts: Facts) -> Iterator[MutantResult]:
    helpers = {fact.mutant: fact for fact in facts.all(HelperVerdict)}
    regressions = {fact.mutant: fact for fact in facts.all(Regression)}
    for mutant, mapping in zip(mutants, fixed.mappings, strict=True):
        helper = helpers.get(mutant.id) or HelperVerdict(mutant.id, "UNEVALUATED", NOT_RUN, ())
        made = regressions.get(mutant.id)
        yield replace(
            mutant,
            helper_outcome=helper.outcome,
            helper_reason=helper.reason,
            helper_steps=helper.steps,
            mapping=mapping,
            regression=made and RegressionResult(made.status, made.reason, made.witness, made.steps),
            test=made and generated_test_path(made),
        )


def review(facts: Facts) -> ReviewResult | None:
    fixed = facts.one(Review)
    if fixed is None:
        return None
    passed = {fact.name: ControlResult(qualified=True, **asdict(fact)) for fact in facts.all(ControlPassed)}
    fields = {name: getattr(fixed, name) for name in ReviewResult.__struct_fields__}
    fields["controls"] = tuple(passed.get(name, ControlResult(name, qualified=False)) for name in fixed.controls)
    return ReviewResult(**fields)


def generated_test_path(made: Triage | Regression) -> str | None:
    return made.test_name and f"tests/{made.test_name}"


def summarise(mutants: Sequence[MutantResult], changed: ChangedLines | None = None, *, scored: bool) -> Summary:
    summary = scores.summarise((mutant.outcome, mutant.triage) for mutant in mutants)
    if changed and not (summary.inconclusive or summary.unevaluated):
        ids = set(changed.mutants)
        of_lines = scores.summarise((mutant.outcome, mutant.triage) for mutant in mutants if mutant.id in ids)
        summary = replace(summary, changed_lines_score=of_lines.score_with(changed.newly_left_out))
    return summary if scored else summary.unscored


def gate(
    started: RunStarted, summary: Summary, scope: Scope, mutants: Sequence[MutantResult], *, may_pass: bool
) -> Gate:
    survivors = count_against_gate(mutants, started, scope)
    return Gate(
        started.fail_under, may_pass and not survivors and reaches(summary, scope, started.fail_under), survivors
    )


def reaches(summary: Summary, scope: Scope, least: float | None) -> bool:
    """Whether the score is at least `least`, and with `--since` that of the changed lines too.

    No score is high enough where there is none, unless no change was there to be mutated.
    """
    if least is None:
        return True
    if changed := scope.changed_lines:
        with_left_out = summary.score_with(changed.newly_left_out + changed.newly_left_out_elsewhere)
        if any(score is not None and score < least for score in (summary.changed_lines_score, with_left_out)):
            return False
    if scope.since is not None and not summary.mutants:
        return True
    return summary.runtime_score is not None and summary.runtime_score >= least


def check_results(facts: Facts) -> tuple[CheckResult, ...]:
    listed = facts.one(CheckList)
    verdicts = {fact.name: fact for fact in facts.all(CheckVerdict)}
    return tuple(
        CheckResult(
            **asdict(check) | asdict(verdicts.get(check.name) or CheckVerdict(check.name, "UNEVALUATED", NOT_RUN, ()))
        )
        for check in (listed.checks if listed else ())
    )
