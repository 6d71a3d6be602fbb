"""Compares evidence with a second run on the auditor's own tools: a recheck of the solvers, or a reproduction."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from auditor.assurance import OPEN_OUTPUT, OPEN_SOLVERS, Agreement, Compared, Recheck, Reproduction
from auditor.evidence import Evidence, read_events
from auditor.findings import Finding
from auditor.replay import Replay
from auditor.report import CheckResult, MutantResult, Report
from auditor.rules import PROVERS, is_prover_command, programs, some
from auditor.terms import Examination
from ledger.verify import Ledger
from profiles.body import Fact
from profiles.plan import Stopped
from profiles.proof.facts import MutantProof, Proof
from profiles.requests import Identified, Result
from profiles.triage.facts import Triage

CONFIDENCE = 0.95

_NOT_MADE_AGAIN = "its goals cannot be made again with Why3 and Z3 alone"
_UNDECIDED = ("INCONCLUSIVE", "UNEVALUATED")


@dataclass(frozen=True)
class SecondRun:
    evidence: Evidence | None
    report: Report
    handicaps: Sequence[str]  # what it lacked. With any, or with other tools, a difference shows no forgery
    run_tests: Callable[[Mapping[str, Triage]], Mapping[str, str]]  # each mutant's outcome under its stored test


def compare_recheck(evidence: Evidence, derived: Replay, second: Ledger, found: Examination) -> None:
    """`second` holds the provers' commands that were run again, and all that the plan then concluded."""
    bodies = [event.body for event in read_events(second)]
    again = {(body.kind, body.subject): body for body in bodies if isinstance(body, Fact)}
    results = {body.step: body for body in bodies if isinstance(body, Result)}
    own_tools = {
        name: [tool.digest] for body in bodies if isinstance(body, Identified) for name, tool in body.tools.items()
    }
    other_tools = _other_tools(evidence, own_tools)
    recorded = {
        step: answer.body
        for step, answer in evidence.answers.items()
        if isinstance(answer.body, Result) and is_prover_command(evidence.requests[step].body)
    }
    excuse = f"your {some(other_tools)} has another hash than the signer's" if other_tools else None
    excuse = excuse or ("a prover reached a limit here" if _were_cut_short(results.values()) else None)
    confirmed, unchecked = 0, {}
    for fact in derived.facts:
        if (said := _solver_claim(fact)) is None:
            continue
        name, own = f"{fact.kind} {fact.subject}", again.get((fact.kind, fact.subject))
        repeated = _solver_claim(own) if own else None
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


def _solver_claim(fact: Fact) -> str | None:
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


def _other_tools(evidence: Evidence, own: Mapping[str, Collection[str]]) -> tuple[str, ...]:
    recorded = programs(evidence)
    return tuple(sorted(name for name in recorded.keys() & own.keys() if set(recorded[name]) != set(own[name])))


def _decides_outcomes(tool: str) -> bool:
    """Proofmark's own hash excuses nothing: the replay has shown that both releases plan and judge alike."""
    return tool != "proofmark" and not tool.startswith(PROVERS)


def compare_reproduction(
    evidence: Evidence, report: Report, drawn: Collection[str], again: SecondRun, found: Examination
) -> None:
    second, own_programs = again.report, programs(again.evidence) if again.evidence else {}
    other_tools = _other_tools(evidence, {name: own for name, own in own_programs.items() if _decides_outcomes(name)})
    excuses = [*again.handicaps, *[f"your {some(other_tools)} has another hash than the signer's"] * bool(other_tools)]
    recorded, repeated = _by_name(report), _by_name(second)
    if second.status not in ("complete", "inconclusive"):
        reasons = "".join(f"; {excuse}" for excuse in excuses)
        message = f"The reproduction did not finish{reasons}. {second.reason}"
        found.doubts.append(Finding("reproduction-not-comparable", None, message))
        return
    claims = {subject: claim.seq for (kind, subject), claim in evidence.claims.items() if kind.endswith(".judged")}
    sample = []
    for name in (name for name in recorded if name in drawn):
        first, outcome = recorded[name], repeated[name].outcome if name in repeated else "UNEVALUATED"
        where = f" at {first.path}:{first.line}:{first.column}" if isinstance(first, MutantResult) else ""
        message = f"The ledger has {name}{where} as {first.outcome}, and running it again gave {outcome}"
        result = _weigh(first.outcome, outcome, claims.get(name), message, excuses, found)
        sample.append(Compared(name, first.outcome, outcome, result))
    tests = _compare_tests(evidence, drawn, again, excuses, found)
    least = least_caught(len(recorded), len(sample))
    found.reproduction = Reproduction(len(recorded), tuple(sample), CONFIDENCE, least, other_tools, tests)
    found.settled.add(OPEN_OUTPUT)
    _describe(found.reproduction, "mutants" if report.mutants else "checks", found)


def _compare_tests(
    evidence: Evidence, drawn: Collection[str], again: SecondRun, excuses: Sequence[str], found: Examination
) -> tuple[Compared, ...]:
    claims = (claim.body for claim in evidence.claims.values())
    labels = {each.mutant: each for each in claims if isinstance(each, Triage) and each.test and each.mutant in drawn}
    if not labels:
        return ()
    outcomes, tests = again.run_tests(labels), []
    for name in labels:
        outcome, seq = outcomes.get(name, "UNEVALUATED"), evidence.claims[Triage.kind, name].seq
        message = f"The ledger has {name} as KILLABLE, and running its stored test gave {outcome}"
        tests.append(Compared(name, "KILLABLE", outcome, _weigh("KILLED", outcome, seq, message, excuses, found)))
    same = sum(test.result == "same" for test in tests)
    found.checked.append(
        f"Stored tests that passed on unmutated source and killed their mutant: {same} of {len(tests)}."
    )
    return tuple(tests)


def _weigh(
    recorded: str, reproduced: str, seq: int | None, message: str, excuses: Sequence[str], found: Examination
) -> Agreement:
    result = _agreement(recorded, reproduced, is_comparable=not excuses)
    if result == "differs":
        found.objections.append(Finding("reproduction-mismatch", seq, f"{message}."))
    elif result == "not comparable":
        why = "; ".join(excuses) or "that may be this machine's doing"
        found.doubts.append(Finding("reproduction-not-comparable", seq, f"{message}; but {why}."))
    elif result == "excused":
        found.not_checked.append(f"{message}. That is no forgery, and cannot have raised the score.")
    return result


def _by_name(report: Report) -> dict[str, MutantResult | CheckResult]:
    return {**{mutant.id: mutant for mutant in report.mutants}, **{check.name: check for check in report.checks}}


def _agreement(recorded: str, reproduced: str, *, is_comparable: bool) -> Agreement:
    if recorded == reproduced:
        return "same"
    # A step budget stops loops that the clock lets finish, and the signer's clock may have been the slower.
    if recorded in _UNDECIDED or (recorded == "TIMEOUT" and reproduced != "UNVIABLE"):
        return "excused"
    may_be_slower = reproduced == "TIMEOUT" and recorded != "UNVIABLE"
    return "differs" if is_comparable and reproduced not in _UNDECIDED and not may_be_slower else "not comparable"


def least_caught(population: int, drawn: int) -> int:
    """The fewest false outcomes of which a uniform sample holds at least one with the probability CONFIDENCE."""
    missed = 1.0
    for false in range(1, population + 1):
        missed *= (population - drawn - false + 1) / (population - false + 1)
        if missed <= 1 - CONFIDENCE:
            return false
    return population + 1


def _describe(reproduction: Reproduction, what: str, found: Examination) -> None:
    drawn, population = len(reproduction.sample), reproduction.population
    same = sum(compared.result == "same" for compared in reproduction.sample)
    if drawn == population:
        found.checked.append(f"All {population} {what} were run again, and {same} gave the recorded outcome.")
        return
    found.checked.append(
        f"{drawn} of the {population} {what}, drawn at random, were run again, and {same} gave the recorded outcome. "
        f"Such a sample catches a forgery of {reproduction.least_caught} or more of them with a probability of "
        f"at least {reproduction.confidence:.0%}."
    )
    found.not_checked.append(f"The output of the other {population - drawn} {what} (--reproduce all).")
