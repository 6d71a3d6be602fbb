"""The verdict checker. It runs on every ledger, and holds each claim to the raw output that the claim cites.

It decides nothing, and shares no verdict code with the plans that made the claims. Each rule's number stands again at
its code, and in docs/format.md.

Any claim (this file)
 1. It cites only commands that were answered before it was signed.
 2. The list of mutants or checks was signed before any command ran, and every other claim is about something on it.
 3. A finished run has an answer to each request and, unless it stopped, a claim about everything on the list.
 4. A command that ended well after its time limit is no pass, and no forgery.
Mutants (`mutants`, with the readers of raw output in `observations`)
 5. A baseline: exactly its tests passed twice on unmutated source, and left it as it was.
 6. Coverage: with every switch off all tests passed, and exactly the listed ones reached the mutant.
 7. `KILLED`: one test failed under the mutant, failed in a second run, and passed in a control without it.
 8. `SURVIVED`: every test that can reach the mutant passed under it, or never saw it give another value.
 9. `TIMEOUT`, `CRASHED`: the tests ended that way before any failed, and a control passed.
10. `UNVIABLE`: the compiler gave a fatal diagnostic with a place in the source, and the mutant never ran.
11. Its run, repeat and control are its own and its last, each in its own role and with the baseline's time limit.
12. A stop after a failing baseline names a test that failed. Checks stop only before their first command.
Proofs (`proofs`)
13. Each goal is its subject's own, and has the answer that the solver gave for it.
14. `PROVED`: every goal of correctness is `unsat`, none was ever `sat`, some input meets the precondition, and no
    generated input broke the contract. The claim has the number of those inputs that the searcher wrote.
15. `COUNTEREXAMPLE`: a goal of correctness is `sat`, in a function that is proved.
16. A proof rules out overflow, ends, or makes a mutant equivalent only if those goals are `unsat` and no call differs.
Survivors (`survivors`)
17. `KILLABLE`: the stored test passed on unmutated source with its package's tests, and killed the mutant by rule 7.
18. An equivalence has the solver's `unsat` or a proof by rule 16, as many inputs alike as it says, and none unlike.
Reviewed profiles (`reviewed`)
19. A helper's outcome follows rules 7 to 10, or is the one in turtles' report. Its witnesses were printed.
20. A control failed its own test alone, and its own goal alone is `sat`.
21. A replayed regression test passed on unmutated source, and failed under the mutant.
22. A run that did not stop has all its controls, and a decided helper, verdict, proof and test for each mutant.
Checks (`checks`)
23. A check cites all of its own commands, which are the profile's, and ran only if all that it needs had passed.
24. Its outcome and figures are those that its rules give on the commands' output.
Scores (`scores`)
25. Only a failed test is a kill, and a run with an undecided mutant has no score.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from auditor.findings import Finding
from auditor.verdicts import checks, mutants, proofs, reviewed, survivors
from auditor.verdicts.case import Case, Key, UnsupportedClaim, require
from profiles.model.body import Fact
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression, Review, TurtlesOutput
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage

LATE_SECONDS = 1  # past a limit. A command that ends just in time may be seen to end a moment later.


@dataclass
class Checked:
    objections: dict[Key, Finding] = field(default_factory=dict)  # to each claim that is false, extra or absent
    late: dict[Key, Finding] = field(default_factory=dict)  # the claims that rest on a command which overran


def check(case: Case) -> Checked:
    checked = Checked()
    for key, (seq, claim) in case.claims.items():
        about = " ".join(key).strip()
        try:
            _cites_earlier_answers(case, seq, claim)
            _RULES[type(claim)](case, claim)
        except UnsupportedClaim as fault:
            code = fault.code or claim.if_false
            checked.objections[key] = Finding(code, seq, f"The evidence does not support {about}: {fault}.")
        except (LookupError, StopIteration, ValueError) as error:
            message = f"What {about} cites cannot be read: {error!r:.200}."
            checked.objections[key] = Finding(claim.if_false, seq, message)
        else:
            if overrun := next(_overruns(case, claim), None):
                checked.late[key] = overrun
    if case.end is not None:
        checked.objections |= _omissions(case)
    return checked


def _steps_of(claim: Fact) -> set[str]:
    cited = [*getattr(claim, "cites", ()), *getattr(claim, "goals", ())] if not isinstance(claim, Review) else []
    return {*getattr(claim, "steps", ()), *(each.step for each in cited)}


def _cites_earlier_answers(case: Case, seq: int, claim: Fact) -> None:  # rule 1
    for name in sorted(_steps_of(claim)):
        require(case.step(name).seq < seq, f"it was signed before {name} had ended", "out-of-order")


def _listed_first(case: Case, claim: Inventory | CheckList | Review) -> None:  # rule 2
    given = case.given
    is_wanted = {Inventory: given.checks is None, CheckList: given.checks is not None, Review: case.is_reviewed}
    require(is_wanted[type(claim)], "this kind of profile has none", "claim-extra")
    is_first = case.first_command is None or case.claims[claim.kind, ""][0] < case.first_command
    require(is_first, "it was signed after a command had started", "out-of-order")


def _omissions(case: Case) -> Iterator[tuple[Key, Finding]]:  # rule 3
    for step in () if case.claim(Stopped) else case.unanswered:
        yield ("", step), Finding("step-skipped", case.end, f"The run ended without an answer to {step}.")
    wanted: list[tuple[type[Fact], str]] = []
    if case.first_command or not case.claim(Stopped):
        wanted.append((Inventory if case.given.checks is None else CheckList, ""))
    if not case.claim(Stopped):
        wanted += ((CheckVerdict, each.name) for each in case.given.checks or ())
        wanted += ((Verdict, mutant) for mutant in case.mutants)
        wanted += (*proofs.attempted(case), *survivors.to_label(case), *reviewed.required(case))
    for kind, subject in wanted:
        if not case.claim(kind, subject):
            message = f"The ledger lacks {f'{kind.kind} {subject}'.strip()}."
            yield (kind.kind, subject), Finding(kind.if_missing, case.end, message)


def _overruns(case: Case, claim: Fact) -> Iterator[Finding]:  # rule 4
    has_failed = isinstance(claim, CheckVerdict) and claim.outcome != "PASSED"
    for step in () if has_failed else map(case.step, sorted(_steps_of(claim))):
        limit, result = step.command.limits.seconds, step.result
        if limit is not None and result.limit is None and result.seconds > limit + LATE_SECONDS:
            message = (
                f"The command {step.command.step} ended after {result.seconds:g} s, and its limit was {limit:g} s. "
                "The machine may have been suspended. Run it again."
            )
            yield Finding("result-late", step.seq, message)


_RULES: dict[type[Fact], Callable[[Case, Any], None]] = {
    Inventory: _listed_first,
    CheckList: _listed_first,
    Review: _listed_first,
    Baseline: mutants.check_baseline,
    Verdict: mutants.check_verdict,
    Stopped: mutants.check_stop,
    FunctionProof: proofs.check_function,
    MutantProof: proofs.check_mutant,
    Triage: survivors.check_label,
    HelperVerdict: reviewed.check_helper,
    TurtlesOutput: reviewed.check_turtles_output,
    ControlPassed: reviewed.check_control,
    Regression: reviewed.check_regression,
    CheckVerdict: checks.check_verdict,
}
