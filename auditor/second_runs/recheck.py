"""Compares what the evidence states on a solver's word with what the auditor's own Why3 and Z3 gave."""

from collections.abc import Collection, Iterable, Mapping

from auditor.assurance import OPEN_SOLVERS, Recheck
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.policy.terms import Examination
from auditor.second_runs.excuses import Excuses
from auditor.tools import differing_tools, is_prover_command
from profiles.kinds import kind_of
from profiles.model.body import Body, Fact
from profiles.model.facts.proof import MutantProof, Proof, is_refuted
from profiles.model.facts.reviewed import ControlPassed
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from profiles.model.plan import Plan, state
from profiles.model.recheck import ControlProof, needs_moonc, rests_on_solver
from profiles.model.requests import Identified, Result
from profiles.release import MOONBIT_GENERATORS

_NOT_MADE_AGAIN = "its goals cannot be made again with Why3 and Z3 alone"


def recheck_plan(evidence: Evidence, found: Examination) -> Plan[None] | None:
    """The plan that makes the claims' goals again. None, with a word in `found`, if the run used no prover."""
    started, claims = evidence.started, [claim.body for claim in evidence.claims.values()]
    plan = kind_of(started.profile).recheck
    if plan and evidence.source and any(map(rests_on_solver, claims)):
        return plan(started.profile, started.options, evidence.source, claims)
    if plan and any(is_prover_command(request.body) for request in evidence.requests.values()):
        return state()
    found.checked.append("There was nothing to recheck: the run did not use Why3 or Z3.")
    return None


def compare_recheck(evidence: Evidence, second: Collection[Body], found: Examination) -> None:
    """Holds each claim to the auditor's provers.

    `second` holds the answers that the plan of a recheck got, and all that it stated.
    """
    again = {(body.kind, body.subject): body for body in second if isinstance(body, Fact)}
    results = {body.step: body for body in second if isinstance(body, Result)}
    auditors_tools = {
        name: [tool.digest] for body in second if isinstance(body, Identified) for name, tool in body.tools.items()
    }
    other_tools = differing_tools(evidence, auditors_tools)
    handicaps = ["a prover reached a limit here"] if _were_cut_short(results.values()) else []
    excuses = Excuses(evidence, other_tools, handicaps)
    was_signer_cut_short = _were_cut_short(
        answer.body for step, answer in evidence.answers.items() if is_prover_command(evidence.requests[step].body)
    )
    stopped = again.get((Stopped.kind, ""))
    nothing = (
        f"no such result ({stopped.reason.removesuffix('.')})" if isinstance(stopped, Stopped) else "no such result"
    )
    confirmed, unchecked = 0, {}
    for key, event in evidence.claims.items():
        claim, second_result, name = event.body, again.get(key), " ".join(key)
        if not rests_on_solver(claim):
            continue
        said, repeated = _in_words(claim), _in_words(second_result) if second_result else nothing
        claims_nothing = said == "INCONCLUSIVE"
        message = f"The ledger has {name} as {said}, and your own provers give {repeated}"
        by_release = (
            [] if _contradicts(claim, second_result, results) else excuses.of_release(_generators(claim, second_result))
        )
        why = "; ".join((*excuses.of_contradiction(key), *by_release))
        proves_more = by_release and _proves_more(second_result, claim)
        if needs_moonc(evidence.started.profile, evidence.started.options) and (
            repeated == said or claims_nothing or proves_more
        ):
            unchecked[name] = _NOT_MADE_AGAIN
            if not claims_nothing:
                message = f"The ledger has {name} as {said}, and that is unchecked: {_NOT_MADE_AGAIN}."
                found.doubts.append(Finding("recheck-incomplete", event.seq, message))
        elif repeated == said:
            confirmed += 1
        elif claims_nothing and (why or was_signer_cut_short):
            unchecked[name] = "the signer's provers did not decide it"
        elif proves_more:
            unchecked[name] = f"this release proves more: {repeated}"
        elif why:
            unchecked[name] = f"not comparable: {why}"
            found.doubts.append(Finding("recheck-not-comparable", event.seq, f"{message}; but {why}."))
        else:
            found.objections.append(Finding("recheck-mismatch", event.seq, f"{message}."))
    found.recheck = Recheck(len(results), confirmed, unchecked, other_tools)
    found.settled.add(OPEN_SOLVERS)
    found.checked.append(f"Results that your own Why3 and Z3 gave again: {confirmed}.")
    found.not_checked += (f"{name}: {why}." for name, why in unchecked.items())


def _label(fact: Fact | None) -> str | None:
    match fact:
        case Proof() | ControlProof():
            return fact.proof
        case ControlPassed():
            return "COUNTEREXAMPLE"
        case Triage():
            return fact.triage
    return None


def _strengths(proof: Proof) -> list[str]:
    holds = {
        "without overflow": proof.overflow_ruled_out,
        "and equivalent": isinstance(proof, MutantProof) and proof.equivalent_if_survived,
    }
    return [words for words in holds if holds[words]]


def _in_words(fact: Fact) -> str:
    """All that a fact states on a solver's word."""
    if not (isinstance(fact, Proof) and fact.proof == "PROVED"):
        return str(_label(fact))
    text = " ".join((fact.proof, *_strengths(fact)))
    return f"{text}, assuming that {'; and that '.join(sorted(fact.assumptions))}" if fact.assumptions else text


def _contradicts(claim: Fact, second_result: Fact | None, results: Mapping[str, Result]) -> bool:
    """Whether the auditor's solver gave the opposite answer, and did not merely fail to give the same."""
    if {_label(claim), _label(second_result)} == {"PROVED", "COUNTEREXAMPLE"}:
        return True
    if isinstance(second_result, Triage):  # an equivalence script asks about the whole formula last, before its receipt
        return any(results[step].stdout.text.splitlines()[-2:-1] == ["sat"] for step in second_result.steps)
    return _label(claim) == "PROVED" and isinstance(second_result, Proof) and is_refuted(second_result)


def _proves_more(second_result: Fact | None, claim: Fact) -> bool:
    return (
        isinstance(second_result, Proof)
        and isinstance(claim, Proof)
        and second_result.proof == claim.proof == "PROVED"
        and set(_strengths(second_result)) >= set(_strengths(claim))
        and set(second_result.assumptions) <= set(claim.assumptions)
    )


def _generators(claim: Fact, second_result: Fact | None) -> Collection[str]:
    """The generators whose change may explain a difference. Any may, if this release does not find the subject."""
    if second_result is None:
        return MOONBIT_GENERATORS
    return ("smt",) if _label(claim) == "EQUIVALENT" else ("whyml",)


def _were_cut_short(answers: Iterable[Body]) -> bool:
    return any(isinstance(each, Result) and (each.limit or each.error or each.signal) for each in answers)
