"""One mutant, check, proof, step or event, with the evidence behind it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from auditor.audit import Audit
from auditor.evidence import Evidence
from auditor.render import events, wording
from auditor.render.cited import Citations, Cited
from auditor.render.contracts import contract_text
from auditor.render.marks import Marks
from auditor.render.proof_wording import function_meaning, goal_meaning, mutant_meaning
from auditor.render.sources import generated_tests, source_files
from auditor.render.text import harmless, one_line, scope_lines, verdict_text
from auditor.report import CheckResult, ControlResult, MutantResult
from ledger.errors import ProofmarkError
from profiles.model.facts.proof import FunctionProof, Goal, describe
from profiles.model.phrases import plural, some
from profiles.model.requests import Command, Identified, Result

_EXCERPT_BYTES = 1000
_MOST_TESTS = 20


@dataclass(frozen=True)
class _Block:
    """Text of several lines. Each gets a margin, so that none can pass for ours."""

    text: str
    margin: str = "    | "


Line = str | _Block


def detail_text(audit: Audit, name: str) -> str:
    report, evidence = audit.report, audit.evidence
    if evidence is None:
        return verdict_text(report)
    heading = [*scope_lines(report), ""]
    if (caveat := wording.caveat(report)) and report.status != "rejected":
        heading.insert(0, caveat)
    return "\n".join([verdict_text(report), *map(_printed, [*heading, *_subject(audit, evidence, name)])])


def _printed(line: Line) -> str:
    if isinstance(line, str):
        return one_line(line)
    rows = line.text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return "\n".join(line.margin + harmless(row) for row in rows)


def _subject(audit: Audit, evidence: Evidence, name: str) -> Iterable[Line]:
    """The lines about whatever `name` means.

    A check may have a name such as 3 or m-, so `event:3` and `step:NAME` say which is meant.
    """
    report, is_rejected = audit.report, audit.report.status == "rejected"
    marks = Marks(report)
    for check in () if is_rejected else report.checks:
        if check.name == name:
            return _check(evidence, check, marks)
    if (step := name.removeprefix("step:")) in evidence.requests:
        return _step(evidence, step, whole=True)
    number = name.removeprefix("event:")
    if number.isascii() and number.isdigit() and len(number) < 12 and int(number) < evidence.ledger.head.size:
        return _event(audit, evidence, int(number))
    if is_rejected:
        return ["The evidence was rejected, so only its events and steps can be shown."]
    for proof in report.proofs:
        if proof.function == name:
            return _function(evidence, proof, marks)
    for control in wording.controls(report):
        if control.name == name:
            return _control(audit, evidence, control, marks)
    mutant = _only(_named(report.mutants, name), name, "mutant, check, proved function, step or event")
    return _mutant(audit, evidence, mutant, marks)


def find_mutants(mutants: Sequence[MutantResult], names: Iterable[str]) -> list[MutantResult]:
    """For commands about survivors. Several mutants may share a place, which then stands for the one that survived."""

    def meant(name: str) -> MutantResult:
        found = _named(mutants, name)
        survivors = [each for each in found if each.outcome == "SURVIVED" and wording.place(each) == name]
        return _only(survivors or found, name, "mutant")

    return list(dict.fromkeys(map(meant, names)))


def _named(mutants: Sequence[MutantResult], name: str) -> list[MutantResult]:
    found = [mutant for mutant in mutants if name and mutant.id.startswith((name, f"m-{name}"))]
    return found or [mutant for mutant in mutants if name in (wording.place(mutant), mutant.fingerprint)]


def _only(found: Sequence[MutantResult], name: str, sought: str) -> MutantResult:
    if not found:
        raise ProofmarkError(f"This run has no {sought} {name!r}. `proofmark log` lists what it has.")
    if len(found) > 1:
        listed = some([f"{mutant.id} ({wording.change(mutant)})" for mutant in found])
        raise ProofmarkError(f"{name!r} fits {len(found)} mutants: {listed}. Give the id of one.")
    return found[0]


def _mutant(audit: Audit, evidence: Evidence, mutant: MutantResult, marks: Marks) -> Iterator[Line]:
    citations = Citations(audit)
    mutant = citations.reworded(mutant)
    yield f"Mutant {mutant.id} at {wording.place(mutant)}, in {mutant.function} ({mutant.group})"
    yield f"Fingerprint: {mutant.fingerprint}"
    yield from wording.labelled([*wording.reasons(mutant), *marks.on(mutant), *wording.mapping_facts(mutant)])
    if mutant.proof_detail:
        yield f"Contract: {mutant_meaning(mutant.proof_detail)}"
        yield from _goals(mutant.proof_detail.goals)
    yield from ("", _Block(source_files(audit, [mutant])[mutant.path].patch(mutant).decode(), "  "), "")
    yield from _tests(audit, mutant)
    if test := generated_tests(audit).get(mutant.id):
        yield from ("", f"In {mutant.test}:", _Block(test, "  "), wording.PINS_BEHAVIOUR)
    steps = events.steps_of(mutant)
    shared = [step for step in steps if mutant.id not in step]
    yield from _steps(evidence, steps, citations.of(mutant), shared)


def _control(audit: Audit, evidence: Evidence, control: ControlResult, marks: Marks) -> Iterator[Line]:
    yield f"Control {control.name}: {wording.control_text(control)}"
    yield from wording.labelled(marks.on(control))
    yield from _goals(control.goals)
    yield from _steps(evidence, control.steps, Citations(audit).of(control))


def _tests(audit: Audit, mutant: MutantResult) -> Iterator[str]:
    tests, covering = audit.report.tests, mutant.covered_by
    if mutant.killed_by is not None:
        yield f"Killed by: {tests[mutant.killed_by]}"
    if not covering:
        yield f"Covered by: {'not recorded' if covering is None else 'no test'}"
        return
    yield f"Covered by {plural(len(covering), 'test')}:"
    yield from (f"  {tests[number]}" for number in covering[:_MOST_TESTS])
    if len(covering) > _MOST_TESTS:
        yield f"  ... and {len(covering) - _MOST_TESTS} more in the report"


def _check(evidence: Evidence, check: CheckResult, marks: Marks) -> Iterator[Line]:
    yield from (f"Check {check.name}", f"Outcome: {check.outcome}. {check.reason}")
    yield from wording.labelled([*marks.on(check), *wording.check_facts(check)])
    yield from _steps(evidence, check.steps)


def _function(evidence: Evidence, proof: FunctionProof, marks: Marks) -> Iterator[Line]:
    yield from (f"{proof.function} at {proof.path}:{proof.line}", f"Proof: {describe(proof)}")
    yield f"Meaning: {function_meaning(proof).text}"
    yield from wording.labelled(marks.on(proof))
    if contract := contract_text(proof, evidence.source.contents if evidence.source else {}):
        yield _Block(contract)
    yield from _goals(proof.goals)
    yield from _steps(evidence, proof.steps)


def _goals(goals: Sequence[Goal]) -> Iterator[str]:
    for goal in goals:
        question, answer, _ = goal_meaning(goal)
        asked = f"{goal.question} {goal.name} {goal.part}".rstrip()
        yield f"  {question} {answer.capitalize()} ({asked}: {goal.answer})"


def _steps(
    evidence: Evidence, steps: Sequence[str], cited: Sequence[Cited] = (), shared: Sequence[str] = ()
) -> Iterator[Line]:
    """The cited lines, then the other steps. One that is `shared` is only named: its output is about others too."""
    for each in cited:
        trial = "" if each.trial is None else f", trial {each.trial}"
        yield from ("", f"{each.role}: step {each.step}{trial}", f"  {each.gist}")
        if each.mismatch:
            yield from (f"  Expected: {each.mismatch.expected}", f"  Actual:   {each.mismatch.actual}")
        for about, text in each.lines:
            yield from (f"  {about}:", _Block(text)) if about else [_Block(text)]
    others = [step for step in steps if all(step != each.step for each in cited)]
    for step in (step for step in others if step not in shared):
        yield from ("", *_step(evidence, step, whole=False))
    if named := [f"  {step}" for step in others if step in shared]:
        yield from ("", "Other steps that it took part in:", *named)
    if steps or cited:
        yield from ("", "`proofmark show [RUN] STEP` gives a step's inputs and its whole output.")


def _step(evidence: Evidence, step: str, *, whole: bool) -> Iterator[Line]:
    request, answer = evidence.requests[step], evidence.answers.get(step)
    yield f"Step {step} (" + (f"events {request.seq} and {answer.seq})" if answer else f"event {request.seq})")
    command, result = request.body, answer and answer.body
    attachments = []
    if isinstance(command, Command):
        yield f"  $ {events.command_line(command)}"
        attachments = events.inputs(command) if whole else []
    if isinstance(command, Command) and isinstance(result, Result):
        yield f"  {events.ending(result)}"
        attachments += events.outputs(command, result)
    elif isinstance(result, Identified):
        yield from (f"  {name} {tool.version} {tool.digest}" for name, tool in result.tools.items())
        yield from (f"  {name} is missing. {remedy}" for name, remedy in result.missing.items())
    else:
        yield "  It never finished."
    for each in attachments:
        if each.blob.data.strip():
            yield f"  {each.name}:"
            yield _Block(each.blob.text if whole else events.excerpt(each.blob.data, _EXCERPT_BYTES))


def _event(audit: Audit, evidence: Evidence, seq: int) -> Iterator[Line]:
    event, body = next(pair for pair in events.with_bodies(audit) if pair[0].seq == seq)
    yield f"Event {seq}, {event.kind}, at {event.time} by the signer's clock"
    yield from (f"Hash: {event.hash}", events.headline(body))
    yield from (f"Finding {found.code}: {found.message}" for found in audit.report.findings if found.event == seq)
    yield _Block(msgspec.json.format(event.body).decode(), "  ")
    if isinstance(body, Command | Result):
        yield from ("", *_step(evidence, body.step, whole=True))
