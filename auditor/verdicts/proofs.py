"""Rules 13 to 16: proofs. They read every answer about a function or a mutant, and not only the cited ones."""

import re
from collections.abc import Iterable, Iterator, Mapping

from auditor.verdicts.case import Case, require
from auditor.verdicts.observations import solver_answer
from profiles.model.body import Fact
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import ContractTest, FunctionProof, Goal, MutantProof, Proof
from profiles.model.facts.reviewed import HelperVerdict, Review
from profiles.model.facts.stop import Stopped

# The solver is asked for a counterexample, so `unsat` means that a goal holds, and `sat` that it is false.
# Correctness is asked in one goal and, if that is undecided, again as a whole and then part by part.
_CORRECTNESS = re.compile(r"correct|whole/\w+|part/.+")
_GOAL_NAME = re.compile(r'^;; Goal "?([^"\s]+)', re.MULTILINE)


def attempted(case: Case) -> Iterator[tuple[type[Fact], str]]:  # rule 3
    """The proofs that the solver was asked about. A reviewed profile also asks about mutants that do not compile."""
    for subject in case.answers:
        if subject not in case.mutants:
            yield FunctionProof, subject
        elif not case.is_reviewed:
            yield MutantProof, subject


def check_function(case: Case, claim: FunctionProof) -> None:
    answers = _own_answers(case, claim, "fixture/goals")
    require(claim.proof != "COUNTEREXAMPLE", "unmutated source has no counterexample")
    if claim.proof != "PROVED":
        return
    # rule 14
    has_input = answers.get("no_input", "sat") == "sat" or answers.get("has_input") == "unsat"
    require(answers.get("no_input") != "unsat", "no input meets its precondition")
    if case.is_reviewed:
        require(reviewed_goals(case, "fixture/goals") == set(), "the reviewed goals are not all unsat")
    if not (has_proof(case, claim.function) and has_input):
        # `moonc prove` lowers more than Proofmark does, so its goals may stand alone, on an assumption.
        is_official = case.is_reviewed and case.needed(Review).lowering == "moonc prove" and claim.assumptions
        require(is_official and not has_refutation(answers), "its goals are not all unsat")
    _check_qualities(case, claim)


def check_mutant(case: Case, claim: MutantProof) -> None:
    mutant, function = case.mutant(claim.mutant), case.needed(FunctionProof, claim.function)
    prefix = f"mutant/{mutant.id}/goals"
    answers = _own_answers(case, claim, prefix)
    is_proved, is_refuted = has_proof(case, mutant.id), has_refutation(answers)
    if case.is_reviewed:
        false_goals = reviewed_goals(case, prefix)
        own_goals = {each.goal for each in case.needed(Review).mappings if each.mutant == mutant.id}
        outcomes = case.needed(Verdict, mutant.id).outcome, case.needed(HelperVerdict, mutant.id).outcome
        holds = false_goals == set() and not is_refuted and "KILLED" not in outcomes
        is_proved, is_refuted = holds, false_goals == own_goals and not is_proved  # the lowerings must agree
    elif claim.proof == "INCONCLUSIVE" and function.proof == "PROVED":
        require(not is_refuted, "it hides a counterexample")
    if claim.proof != "INCONCLUSIVE":  # rules 14 and 15
        require(function.proof == "PROVED", "the unmutated function is not proved")
        require(is_proved if claim.proof == "PROVED" else is_refuted, "the solver's answers give another label")
    if claim.proof == "PROVED":
        _check_qualities(case, claim)
    if claim.equivalent_if_survived:  # rule 16
        is_firm = all(p.proof == "PROVED" and p.overflow_ruled_out and not p.assumptions for p in (claim, function))
        has_one_result = case.answers.get(claim.function, {}).get("one_result") == "unsat"
        require(is_firm and has_one_result, "its contract may allow another result")


def _own_answers(case: Case, claim: Proof, reviewed_prefix: str) -> Mapping[str, str]:  # rule 13
    prefix, answers = f"proof/{claim.subject}/", case.answers.get(claim.subject, {})
    for goal in (goal for goal in claim.goals if goal.answer != "missing"):
        asked = goal.step.removeprefix(prefix)
        question = "correct" if _CORRECTNESS.fullmatch(asked) else asked
        if not (goal.step.startswith(prefix) and answers.get(asked) == goal.answer and question == goal.question):
            check_reviewed_goals(case, [goal], reviewed_prefix)
    # A reviewed run that stops on a contradiction takes back only the label.
    require(claim.proof == "PROVED" or not claim.overflow_ruled_out or case.claim(Stopped), "it is not proved")
    shown = {(goal.question, goal.answer) for goal in claim.goals}
    if not case.is_reviewed:
        require(("correct", "sat") in shown or not has_refutation(answers), "it leaves out a goal that is sat")
    _check_contract_test(case, claim)
    return answers


def _check_contract_test(case: Case, claim: Proof) -> None:  # rules 14 and 16
    row, test = case.contract_rows.get(claim.subject, {}), claim.tested or ContractTest()
    found = row.get("inputs", 0), "failure" in row, "difference" in row
    require((test.inputs, bool(test.failure), bool(test.difference)) == found, "its test gave another result")
    require(not row or (test.step == row["step"] and test.step in claim.steps), "it does not cite its test")
    require(not test.failure or claim.proof == "INCONCLUSIVE", "a generated input breaks its contract")
    if isinstance(claim, MutantProof) and claim.equivalent_if_survived:
        differing = (case.needed(MutantProof, name) for name, row in case.contract_rows.items() if "difference" in row)
        require(all(other.function != claim.function for other in differing), "its contract allowed another result")


def check_reviewed_goals(case: Case, goals: Iterable[Goal], prefix: str) -> None:  # rule 13
    for goal in goals:
        is_own = goal.step.startswith(f"{prefix}/solve/") and goal.question == "correct"
        require(is_own and _goal_of(case, goal.step) == (goal.name, goal.answer), f"{goal.step} gave another answer")


def _goal_of(case: Case, name: str) -> tuple[str, str]:
    """The goal that a command put to the solver, and the answer."""
    step = case.step(name)
    found = _GOAL_NAME.search(step.command.overlay["task.smt2"].text) if "task.smt2" in step.command.overlay else None
    return found[1] if found else "", solver_answer(step)


def reviewed_goals(case: Case, prefix: str) -> set[str] | None:
    """The reviewed goals that are `sat`. None unless each was asked once, and decided."""
    goals = case.needed(Review).goals
    steps = [f"{prefix}/solve/{number}" for number in range(len(goals) + 1)]
    answers = [_goal_of(case, step) for step in steps if step in case.steps]
    if sorted(name for name, answer in answers if answer in ("sat", "unsat")) != sorted(goals) or answers[len(goals) :]:
        return None
    return {name for name, answer in answers if answer == "sat"}


def has_refutation(answers: Mapping[str, str]) -> bool:
    return any(answer == "sat" and _CORRECTNESS.fullmatch(asked) for asked, answer in answers.items())


def has_proof(case: Case, subject: str) -> bool:  # rule 14
    """Whether correctness is `unsat`, as a whole or in every part. `whole/short` is only about short arrays."""
    answers, parts = case.answers.get(subject, {}), 0
    while step := case.steps.get(f"proof/{subject}/parts/{parts}/list"):  # each batch is named for its first part
        parts += len(re.findall(r"(?m)^module Q\d+$", step.command.overlay["goals.mlw"].text)) or 1
    proved = {asked.split("/")[1] for asked, said in answers.items() if asked.startswith("part/") and said == "unsat"}
    is_whole = "unsat" in (answers.get("correct"), answers.get("whole/helped"))
    is_shown = is_whole or len(proved) == parts > 0
    return is_shown and not has_refutation(answers) and answers.get("contradiction") != "unsat"


def _check_qualities(case: Case, claim: Proof) -> None:  # rule 16
    answers = case.answers.get(claim.subject, {})
    if claim.overflow_ruled_out:
        require(has_proof(case, claim.subject) and answers.get("no_overflow", "unsat") == "unsat", "it may overflow")
    if answers.get("terminates", "unsat") != "unsat" and any(goal.step.startswith("proof/") for goal in claim.goals):
        require(claim.assumptions, "it is not shown to end, and assumes nothing")
