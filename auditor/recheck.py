"""Compares what the evidence states on a solver's word with what the auditor's own Why3 and Z3 gave."""

from collections.abc import Collection

from auditor.assurance import OPEN_SOLVERS, Recheck
from auditor.evidence import Evidence, read_events
from auditor.facts import Facts
from auditor.findings import Finding
from auditor.rules import differing_tools, is_prover_command
from auditor.terms import Examination
from ledger.verify import Ledger
from profiles.body import Fact
from profiles.phrases import some
from profiles.proof.facts import MutantProof, Proof
from profiles.requests import Identified, Result
from profiles.stopped import Stopped
from profiles.triage.facts import Triage

_NOT_MADE_AGAIN = "its goals cannot be made again with Why3 and Z3 alone"


def compare_recheck(evidence: Evidence, derived: Facts, second: Ledger, found: Examination) -> None:
    """`second` holds the provers' commands that were run again, and all that the plan then concluded."""
    bodies = [event.body for event in read_events(second)]
    again = {(body.kind, body.subject): body for body in bodies if isinstance(body, Fact)}
    results = {body.step: body for body in bodies if isinstance(body, Result)}
    own_tools = {
        name: [tool.digest] for body in bodies if isinstance(body, Identified) for name, tool in body.tools.items()
    }
    other_tools = differing_tools(evidence, own_tools)
    recorded = {
        step: answer.body
        for step, answer in evidence.answers.items()
        if isinstance(answer.body, Result) and is_prover_command(evidence.requests[step].body)
    }
    excuse = f"your {some(other_tools)} has another hash than the signer's" if other_tools else None
    excuse = excuse or ("a prover reached a limit here" if _were_cut_short(results.values()) else None)
    confirmed, unchecked = 0, {}
    for fact in derived:
        if (said := _solver_claim(fact)) is None:
            continue
        name, own = f"{fact.kind} {fact.subject}", again.get((fact.kind, fact.subject))
        repeated = _solver_claim(own)
        seq = evidence.claims[fact.kind, fact.subject].seq
        if repeated == said and _was_made_again(own, recorded, results, evidence):
            confirmed += 1
        elif repeated == said:
            unchecked[name] = _NOT_MADE_AGAIN
            if said != "INCONCLUSIVE":
                message = f"The ledger has {name} as {said}, and that is unchecked: {_NOT_MADE_AGAIN}."
                found.doubts.append(Finding("recheck-incomplete", seq, message))
        elif said == "INCONCLUSIVE" and (excuse or _were_cut_short(recorded.values())):
            unchecked[name] = "the signer's provers did not decide it"
        else:
            message = f"The ledger has {name} as {said}, and your own provers give {repeated or 'no such result'}"
            if excuse:
                unchecked[name] = f"not comparable: {excuse}"
            _disagree(found, seq, message, excuse)
    stopped = again.get((Stopped.kind, ""))
    if isinstance(stopped, Stopped) and not derived.one(Stopped):
        _disagree(found, None, f"With your own provers the run stops: {stopped.reason.removesuffix('.')}", excuse)
    found.recheck = Recheck(len(results), confirmed, unchecked, other_tools)
    found.settled.add(OPEN_SOLVERS)
    found.checked.append(f"Results that your own Why3 and Z3 gave again: {confirmed}.")
    found.not_checked += (f"{name}: {why}." for name, why in unchecked.items())


def _disagree(found: Examination, seq: int | None, message: str, excuse: str | None) -> None:
    if excuse:
        found.doubts.append(Finding("recheck-not-comparable", seq, f"{message}; but {excuse}."))
    else:
        found.objections.append(Finding("recheck-mismatch", seq, f"{message}."))


def _solver_claim(fact: Fact | None) -> str | None:
    """What a fact states on a solver's word alone. A killable survivor rests on its test instead."""
    if isinstance(fact, Triage):
        return fact.triage if fact.triage.startswith("EQUIVALENT") else None
    if not isinstance(fact, Proof):
        return None
    extras = {
        " without overflow": fact.overflow_ruled_out,
        " and equivalent": isinstance(fact, MutantProof) and fact.equivalent_if_survived,
        f" on {len(fact.assumptions)} assumptions": bool(fact.assumptions),
    }
    return fact.proof + "".join(text for text, holds in extras.items() if holds and fact.proof == "PROVED")


def _was_made_again(fact: Fact | None, recorded: Collection[str], rerun: Collection[str], evidence: Evidence) -> bool:
    if isinstance(fact, Proof):
        return all(
            step in rerun for step in (*fact.steps, *(goal.step for goal in fact.goals)) if step in evidence.answers
        )
    return isinstance(fact, Triage) and all(step in rerun for step in fact.steps if step in recorded)


def _were_cut_short(results: Collection[Result]) -> bool:
    return any(result.limit or result.error or result.signal for result in results)
