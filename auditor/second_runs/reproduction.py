"""Compares the evidence's outcomes with those of a sample that the auditor ran again."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from auditor.assurance import OPEN_OUTPUT, Agreement, Compared, Reproduction
from auditor.confinement import held_commands
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.policy.terms import Examination
from auditor.report import CheckResult, MutantResult, Report
from auditor.second_runs.excuses import Excuses, of_confinement
from auditor.tools import PROVERS, differing_tools, programs
from profiles.model.facts.checks import CheckVerdict
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.reviewed import HelperVerdict
from profiles.model.facts.triage import Triage
from profiles.model.recheck import FAILS_UNMUTATED

CONFIDENCE = 0.95

_UNDECIDED = ("INCONCLUSIVE", "UNEVALUATED")
_NO_SURVIVOR = ("TIMEOUT", "SURVIVED")  # recorded and reproduced: it raises no runtime score, but can meet a gate
_GENERATORS_OF_OUTCOMES = ("plan", "instrumentation", "inventory", "checks")
# Recorded and reproduced outcomes where the second run denies what the signer took credit for.
_CONTRADICTIONS = {
    ("KILLED", "SURVIVED"),
    ("KILLED", "UNVIABLE"),
    ("KILLED", FAILS_UNMUTATED),
    ("CRASHED", "SURVIVED"),
    ("UNVIABLE", "SURVIVED"),
    ("PASSED", "FAILED"),
}


@dataclass(frozen=True)
class SecondRun:
    evidence: Evidence | None
    report: Report
    handicaps: Sequence[str]  # what it lacked. With any, or with other tools, a difference shows no forgery
    run_tests: Callable[[Mapping[str, Triage]], Mapping[str, str]]  # each mutant's outcome under its stored test


def compare_reproduction(
    evidence: Evidence, report: Report, drawn: Collection[str], again: SecondRun, found: Examination
) -> None:
    second, auditors_programs = again.report, programs(again.evidence) if again.evidence else {}
    other_tools = tuple(filter(_decides_outcomes, differing_tools(evidence, auditors_programs)))
    held = held_commands(again.evidence) if again.evidence else ()
    excuses = Excuses(evidence, other_tools, [*again.handicaps, *of_confinement(evidence, held)])
    if second.status not in ("complete", "inconclusive"):
        reasons = "; ".join(excuses.of_any_difference)
        message = f"The reproduction did not finish. {second.reason}" + (reasons and f" Possible causes: {reasons}.")
        found.doubts.append(Finding("reproduction-not-comparable", None, message))
        return

    def compared(kind: str, name: str, what: str, recorded: str, reproduced: str | None) -> Compared:
        outcome = reproduced or "UNEVALUATED"
        message = f"The ledger has {what} as {recorded}, and running it again gave {outcome}"
        result = _weigh(recorded, outcome, (kind, name), message, excuses, found)
        return Compared(name, recorded, outcome, result)

    outcomes = {name: result.outcome for name, result in _by_name(second).items()}
    in_helpers = {mutant.id: mutant.helper_outcome for mutant in second.mutants}
    recorded, sample, helpers = _by_name(report), [], []
    for name, first in recorded.items():
        if name not in drawn:
            continue
        if isinstance(first, CheckResult):
            sample.append(compared(CheckVerdict.kind, name, name, first.outcome, outcomes.get(name)))
            continue
        what = f"{name} at {first.path}:{first.line}:{first.column}"
        sample.append(compared(Verdict.kind, name, what, first.outcome, outcomes.get(name)))
        if outcome := first.helper_outcome:  # a label of equivalence rests on this too
            helpers.append(compared(HelperVerdict.kind, name, f"{what} in the helpers", outcome, in_helpers.get(name)))
    tests = _compare_tests(evidence, drawn, again, excuses, found)
    least = least_caught(len(recorded), len(sample))
    artifacts = tuple(_compare_artifacts(report, second, found))
    found.reproduction = Reproduction(
        len(recorded), tuple(sample), CONFIDENCE, least, other_tools, tests, tuple(helpers), held, artifacts
    )
    found.settled.add(OPEN_OUTPUT)
    if any(not each.guards for each in held):
        found.not_checked.append("What the commands did to your machine when they were run again: nothing held them.")
    _describe(found.reproduction, "mutants" if report.mutants else "checks", found)


def _decides_outcomes(tool: str) -> bool:
    """Whether another hash of this tool can excuse a difference.

    Proofmark's own hash excuses nothing: its generators' versions say whether it plans and judges alike.
    """
    return tool != "proofmark" and not tool.startswith(PROVERS)


def _compare_tests(
    evidence: Evidence, drawn: Collection[str], again: SecondRun, excuses: Excuses, found: Examination
) -> tuple[Compared, ...]:
    claims = (claim.body for claim in evidence.claims.values())
    killable = (each for each in claims if isinstance(each, Triage) and each.triage == "KILLABLE")
    labels = {each.mutant: each for each in killable if each.mutant in drawn}
    if not labels:
        return ()
    outcomes, tests = again.run_tests(labels), []
    for name in labels:
        outcome = outcomes.get(name, "UNEVALUATED")
        message = f"The ledger has {name} as KILLABLE, and running its stored test gave {outcome}"
        result = _weigh("KILLED", outcome, (Triage.kind, name), message, excuses, found)
        tests.append(Compared(name, "KILLABLE", outcome, result))
    same = sum(test.result == "same" for test in tests)
    found.checked.append(
        f"Stored tests that passed on unmutated source and killed their mutant: {same} of {len(tests)}."
    )
    return tuple(tests)


def _compare_artifacts(first: Report, second: Report, found: Examination) -> Iterator[Compared]:
    """Other bytes show no forgery, since many builds put the time into their output. They leave the question open."""
    again = {each.kept_as: each.sha256 for each in second.artifacts}
    for artifact in first.artifacts:
        name, digest = artifact.name, again.get(artifact.kept_as, "")
        if digest == artifact.sha256:
            found.checked.append(f"{name} came out the same, byte for byte.")
        else:
            instead = f"has the SHA-256 {digest}, and the ledger has {artifact.sha256}" if digest else "was not made"
            message = f"{name} did not come out the same: yours {instead}. The build may not be reproducible."
            found.doubts.append(Finding("artifact-not-reproduced", None, message))
        yield Compared(name, artifact.sha256, digest, "same" if digest == artifact.sha256 else "not comparable")
    figures = {check.name: check.figures for check in second.checks}
    for check in first.checks:
        for label, built in check.figures.items():
            if label.startswith("SHA-256 of {") and figures.get(check.name, {}).get(label, built) != built:
                found.not_checked.append(f"The {label} in {check.name}: the file that you built has another.")


def _weigh(
    recorded: str, reproduced: str, claim: tuple[str, str], message: str, excuses: Excuses, found: Examination
) -> Agreement:
    by_release = [] if (recorded, reproduced) in _CONTRADICTIONS else excuses.of_release(_GENERATORS_OF_OUTCOMES)
    why = "; ".join((*excuses.of_contradiction(claim), *by_release))
    seq = event.seq if (event := excuses.evidence.claims.get(claim)) else None
    result = _agreement(recorded, reproduced, is_comparable=not why)
    if result == "excused" and excuses.evidence.started.fail_on_survivors and (recorded, reproduced) == _NO_SURVIVOR:
        result, why = "not comparable", "a step budget may have stopped it. As a survivor it may miss the run's gate"
    if result == "differs":
        found.objections.append(Finding("reproduction-mismatch", seq, f"{message}."))
    elif result == "not comparable":
        why = why or "that may be this machine's doing"
        found.doubts.append(Finding("reproduction-not-comparable", seq, f"{message}; but {why}."))
    elif result == "excused":
        found.not_checked.append(f"{message}. That shows no forgery, and cannot have raised the runtime score.")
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
