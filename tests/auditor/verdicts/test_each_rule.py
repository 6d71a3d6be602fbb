"""Each condition of rules 1 to 22, broken alone in a golden ledger. One that the checker loses fails a row."""

import dataclasses
import json
from dataclasses import dataclass

import pytest
from msgspec.structs import replace

from auditor import verdicts
from auditor.verdicts.case import Case
from auditor.verdicts.observations import RESULTS, Answered
from auditor.verdicts.scores import summarise
from ledger.chain import digest
from profiles.model.blob import Blob
from profiles.model.body import Fact
from profiles.model.citations import Citation, Copy, Legend
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.proof import ContractTest, FunctionProof, MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression, Review, TurtlesOutput
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from profiles.model.requests import Command, Limits, Result

OTHER, NOTHING, TESTED = Blob.of(b"other"), Blob.of(b""), "contracts/package/test/0"


@dataclass
class Draft:
    """A case that is being edited, and the claim that the edits are about."""

    case: Case
    claim: Fact

    def values(self, fields):
        """A function stands for what it gives of the draft."""
        return {name: value(self) if callable(value) else value for name, value in fields.items()}

    def name(self, text):
        return text.format(id=self.claim.subject, function=getattr(self.claim, "function", ""))

    def row(self, where):
        """`where` is one of the claim's roles, a step, or a step and a trial."""
        cited = ((each.step, each.trial) for each in getattr(self.claim, "cites", ()) if each.role == where)
        return where if isinstance(where, tuple) else next(cited, (self.name(where), None))

    def run(self, where):
        return self.case.runs[self.row(where)]

    @property
    def path(self):
        return self.case.mutants[self.claim.subject].path


def claiming(seq=None, **fields):
    def edit(draft):
        draft.claim = replace(draft.claim, **draft.values(fields))
        draft.case.claims[draft.claim.kind, draft.claim.subject] = seq or draft.case.end, draft.claim

    return edit


def amending(kind, subject="", **fields):
    def edit(draft):
        seq, other = draft.case.claims[kind.kind, draft.name(subject)]
        draft.case.claims[kind.kind, other.subject] = seq, replace(other, **draft.values(fields))

    return edit


def adding(claim):
    return lambda draft: draft.case.claims.update({(claim.kind, claim.subject): (2, claim)})


def dropped(draft):
    del draft.case.claims[draft.claim.kind, draft.claim.subject]


def citing(**roles):
    def cites(draft):
        yield from (each for each in draft.claim.cites if each.role not in roles)
        for role, rows in roles.items():
            yield from (Citation(role, *draft.row(where)) for where in (rows if isinstance(rows, list) else [rows]))

    return claiming(cites=lambda draft: tuple(cites(draft)))


def having(**fields):
    return lambda draft: setattr(draft, "case", dataclasses.replace(draft.case, **draft.values(fields)))


def changed(step, command, result):
    return Answered(replace(step.command, **command), replace(step.result, **result), step.seq)


def asking(where, **fields):
    def edit(draft):
        name, steps = draft.row(where)[0], draft.case.steps
        steps[name] = changed(steps[name], draft.values(fields), {})

    return edit


def answering(where, **fields):
    def edit(draft):
        name, steps = draft.row(where)[0], draft.case.steps
        steps[name] = changed(steps[name], {}, draft.values(fields))

    return edit


def never_run(prefix):
    return having(steps=lambda draft: {k: v for k, v in draft.case.steps.items() if not k.startswith(prefix)})


def seeing(where, **fields):
    """Changes what was read of one run, and not of the others in its command. It comes after all other edits."""
    return lambda draft: vars(draft.run(where)).update(draft.values(fields))


def on_files(where, overlay):
    return seeing(where, step=lambda draft: changed(draft.run(where).step, {"overlay": overlay(draft)}, {}))


def failing(where):
    return seeing(where, failures=lambda draft: dict.fromkeys(draft.run(where).tests, ""))


def written(*rows):
    return {RESULTS: Blob.of("".join(f"{line}\n" for line in ("hash", *map(json.dumps, rows))).encode())}


def put(draft, name, argv, overlay, stdout=NOTHING, files=()):
    command = Command(step=name, argv=argv, limits=Limits(None), overlay=overlay)
    ended = {"executable": None, "input_tree": "", "exit_code": 0, "seconds": 0, "stderr": NOTHING}
    draft.case.steps[name] = Answered(
        command, Result(step=name, request="", stdout=stdout, files=dict(files), **ended), 2
    )


def solving(step, said, script=OTHER):
    """A step that is there already keeps its script, unless one is given."""

    def edit(draft):
        name = step(draft) if callable(step) else draft.name(step)
        old = draft.case.steps.get(name) if script is OTHER else None
        task = old.command.overlay["task.smt2"] if old else script
        stdout = Blob.of(f"{said}\n{digest(name.encode())[:16]} {task.digest}\n".encode())
        put(draft, name, ("{z3}",), {"task.smt2": task}, stdout)

    return edit


def searching(step, *rows):
    def edit(draft):
        named = dict.fromkeys(("subject", "mutant"), draft.claim.subject)
        put(draft, step, ("{searcher}",), {}, files=written(*(named | row for row in rows)))

    return edit


def compiling(where, *, ok, error_in=None, calls=1):
    def files(draft):
        errors = [{"level": "error", "path": error_in(draft), "loc": "1:1", "message": ""}] if error_in else []
        return written({"ok": ok, "diagnostics": errors})

    job = Blob.of(json.dumps([{}] * calls).encode())
    return together(asking(where, inputs={"job.json": job}), answering(where, files=files))


def together(*edits):
    return lambda draft: [edit(draft) for edit in edits]


def own_file(draft):
    return draft.path


def other_file(draft):
    return next(path for path in draft.case.source.contents if path != draft.path)


def all_tests(draft):
    return list(draft.case.claim(Baseline).tests)


def copy_at(first, last):
    return asking("refusal", legend=lambda draft: Legend(copies={draft.claim.mutant: Copy(first, last)}).blob)


def with_goal(**fields):
    """Leaves one goal that holds, and changes it."""

    def goals(draft):
        goal = next(each for each in draft.claim.goals if each.answer == "unsat")
        return (replace(goal, **{name: value.format(goal.step.rpartition("/")[2]) for name, value in fields.items()}),)

    return claiming(goals=goals)


def asked(question, said):
    return together(claiming(goals=()), solving(f"proof/{{id}}/{question}", said))


def equivalence(said, questions):
    return solving("triage/{id}/equivalence", said, Blob.of(b"(check-sat)" * questions))


def one_goal_more(draft):
    return f"fixture/goals/solve/{len(draft.case.claim(Review).goals)}"


def report_without_killers(draft):
    rows = json.loads(draft.case.claim(TurtlesOutput).report.data)["mutants"]
    return Blob.of(json.dumps({"mutants": [row | {"killed_by": []} for row in rows]}).encode())


def on_a_source_file(draft):
    return draft.run("pristine").step.command.overlay | {other_file(draft): OTHER}


def in_another_checkout(draft):
    return changed(draft.run("coverage").step, {}, {"input_tree": "other"})


# The claims to start from: a ledger, a kind, and what the first such claim must say.
INVENTORY, BASELINE, EXACT = ("exact", Inventory, {}), ("exact", Baseline, {}), ("exact", Verdict, {})
KILL = ("halts", Verdict, {"outcome": "KILLED", "covered_by": (1,)})
LOOP, ALIVE, UNBUILT = (("halts", Verdict, {"outcome": each}) for each in ("TIMEOUT", "SURVIVED", "UNVIABLE"))
REFUSED, STOP = ("native", Verdict, {"outcome": "UNVIABLE"}), ("blocked", Stopped, {})
FUNCTION, WRONG = (("proofs", FunctionProof, {"function": f"golden/proofs.{name}"}) for name in ("next", "wrong"))
REFUTED = ("proofs", MutantProof, {"proof": "COUNTEREXAMPLE"})
ENDLESS = ("proofs", MutantProof, {"proof": "PROVED", "overflow_ruled_out": False})
EQUAL = ("proofs", MutantProof, {"equivalent_if_survived": True})
KILLABLE, EQUIVALENT = (("contracts", Triage, {"triage": each}) for each in ("KILLABLE", "EQUIVALENT"))
REVIEWED, CONTROL, LABEL = (("composition", kind, {}) for kind in (FunctionProof, ControlPassed, Triage))
HELPER, HOLDS = ("composition", HelperVerdict, {"outcome": "KILLED"}), ("composition", MutantProof, {"proof": "PROVED"})
REPLAYED = ("composition", Regression, {"status": "replayed"})
TURTLE, TURTLES = ("pilot", HelperVerdict, {}), ("pilot", TurtlesOutput, {})

BUILD = "mutant/{id}/build"
UNNOTICED = together(
    having(given=lambda draft: dataclasses.replace(draft.case.given, noticing={})),
    claiming(outcome="SURVIVED", killed_by=None, cites=()),
)
ONLY_BUILT = together(UNNOTICED, citing(build=BUILD))
CALLED_UNVIABLE = together(claiming(outcome="UNVIABLE", killed_by=None), compiling(BUILD, ok=False, error_in=own_file))
CALLED_UNKNOWN = claiming(triage="UNKNOWN", test=None, test_name=None)
OFFICIAL = amending(Review, lowering="moonc prove")
ASSUMING = claiming(assumptions=("It is so.",), overflow_ruled_out=False)
UNDECIDED, UNANSWERED = asked("correct", "unknown"), having(unanswered=["baseline/test/3"])

# A rule's number, a claim, what the objection says or None for no objection, and the edits.
ROWS = [
    (1, EXACT, "signed before", claiming(seq=3)),
    (1, EXACT, "no sound answer", claiming(steps=("other",))),
    (1, EXACT, "no run of tests", citing(run=BUILD)),
    (2, INVENTORY, "after a command had started", claiming()),
    (2, INVENTORY, "this kind of profile has none", adding(CheckList("", ()))),
    (2, EXACT, "no such mutant", claiming(mutant="m-0")),
    (2, ("checks", CheckVerdict, {}), "no such check", claiming(name="other")),
    (3, INVENTORY, "lacks inventory.fixed", dropped),
    (3, EXACT, "without an answer", UNANSWERED),
    (3, STOP, None, UNANSWERED),
    (3, ("blocked", Inventory, {}), "lacks inventory.fixed", dropped, never_run("")),
    (3, EXACT, "lacks mutant.judged", dropped),
    (3, ("checks", CheckVerdict, {}), "lacks check.judged", dropped),
    (3, WRONG, "lacks function.proved", dropped),
    (3, REFUTED, "lacks mutant.proved", dropped),
    (3, KILLABLE, "lacks survivor.triaged", dropped),
    (3, LABEL, "lacks survivor.triaged", dropped),
    (4, EXACT, "may have been suspended", answering("control", seconds=1e6)),
    (5, BASELINE, "one run twice", citing(repeat="run")),
    (5, BASELINE, "other tests than these", seeing("repeat", tests=[])),
    (5, BASELINE, "other tests than these", claiming(tests=())),
    (5, BASELINE, "did not pass on the unmutated", failing("repeat")),
    (5, BASELINE, "did not pass on the unmutated", asking("run", overlay={"a": OTHER})),
    (5, BASELINE, "changed the source", answering("run", changes=lambda d: dict.fromkeys(d.case.source.contents))),
    (5, BASELINE, "did not compile", claiming(tests=(), cites=()), never_run("baseline/build")),
    (6, KILL, "cites no coverage", citing(coverage=[])),
    (6, EXACT, "nothing shows which tests", claiming(covered_by=())),
    (6, KILL, "not that of a passing run", seeing("coverage", reach=None)),
    (6, KILL, "not that of a passing run", seeing("coverage", switched_on="m-0")),
    (6, KILL, "that of another program", seeing("coverage", step=in_another_checkout)),
    (6, KILL, "its coverage lacks a test", seeing("coverage", tests=[])),
    (6, KILL, "other tests reach it", claiming(covered_by=None)),
    (6, KILL, "other tests reach it", claiming(covered_by=(1, 1))),
    (6, KILL, "other tests reach it", claiming(covered_by=(0,))),
    (7, EXACT, "did not kill it", claiming(killed_by=None)),
    (7, EXACT, "did not kill it", claiming(killed_by=-1)),
    (7, KILL, "did not kill it", claiming(killed_by=0)),
    (7, ALIVE, "names a test that killed it", claiming(killed_by=0)),
    (7, KILL, "a run of something else", citing(repeat="control")),
    (7, EXACT, "a run of something else", asking("run", overlay={})),
    (7, EXACT, "lacks a run or a control", citing(run=[])),
    (7, EXACT, "lacks a run or a control", citing(control=[])),
    (7, KILL, "its control did not pass", failing("control")),
    (7, KILL, "its control did not pass", seeing("control", switched_on="m-0")),
    (7, KILL, "its control did not pass", on_files("control", lambda _: {})),
    (7, EXACT, "no test failed twice", seeing("run", failures={})),
    (7, EXACT, "no test failed twice", seeing("repeat", failures={})),
    (7, EXACT, "no test failed twice", seeing("control", tests=[])),
    (7, EXACT, "no test failed twice", citing(repeat="run")),
    (8, ALIVE, "its tests did not pass", seeing("run", halt="unclear")),
    (8, ALIVE, "a test that reaches it did not run", seeing("run", tests=[])),
    (8, EXACT, "not even built", UNNOTICED),
    (8, EXACT, "not even built", UNNOTICED, citing(build="baseline/build")),
    (8, EXACT, "not even built", ONLY_BUILT, compiling(BUILD, ok=False)),
    (8, EXACT, "not even built", ONLY_BUILT, compiling(BUILD, ok=True, calls=2)),
    (8, EXACT, "a warning stops its build", ONLY_BUILT, compiling(BUILD, ok=True, error_in=own_file)),
    (9, LOOP, "did not end in that way", claiming(outcome="CRASHED")),
    (9, LOOP, "did not end in that way", failing("run")),
    (9, LOOP, "its control has other tests", seeing("control", tests=[])),
    (10, EXACT, "no fatal diagnostic", CALLED_UNVIABLE, citing(refusal=BUILD)),
    (10, EXACT, "it compiled, and was tested", CALLED_UNVIABLE, claiming(cites=()), citing(refusal=BUILD)),
    (10, REFUSED, "no fatal diagnostic", answering("refusal", exit_code=1)),
    (10, REFUSED, "no fatal diagnostic", answering("refusal", error="A file vanished.")),
    (10, REFUSED, "no fatal diagnostic", asking("refusal", overlay={})),
    (10, UNBUILT, "no fatal diagnostic", copy_at(2, 3), compiling("refusal", ok=False, error_in=own_file)),
    (10, UNBUILT, "no fatal diagnostic", copy_at(1, 3), compiling("refusal", ok=False, error_in=other_file)),
    (11, EXACT, "it had another limit", amending(Baseline, limit_seconds=1e4)),
    (11, UNBUILT, "behind a switch", seeing(("switched/coverage", 0), reach=lambda d: {d.claim.mutant: set()})),
    (11, KILL, "last run", seeing(("switched/trials/0/again", 14), switched_on=lambda draft: draft.claim.mutant)),
    (11, KILL, "a run too many", citing(run=["run", "run"])),
    (11, LOOP, "a run too many", citing(repeat="run")),
    (11, KILL, "another mutant's control", seeing("control", tests=all_tests)),
    (11, LOOP, "another mutant's control", seeing("control", tests=all_tests)),
    (12, STOP, "silent on the tests that failed", claiming(reason="The disk was full.")),
    (12, ("checks", CheckList, {}), "do not stop", adding(Stopped("blocked", "")), never_run("")),
    (13, FUNCTION, "gave another answer", solving("proof/{id}/no_input", "unknown")),
    (13, WRONG, "leaves out a goal that is sat", claiming(goals=())),
    (13, CONTROL, "gave another answer", with_goal(step="fixture/goals/solve/{}")),
    (13, CONTROL, "gave another answer", with_goal(question="contract")),
    (13, CONTROL, "gave another answer", with_goal(answer="sat")),
    (14, FUNCTION, "no input meets", asked("no_input", "unsat")),
    (14, FUNCTION, "its goals are not all unsat", asked("no_input", "unknown")),
    (14, FUNCTION, "its goals are not all unsat", UNDECIDED),
    (14, FUNCTION, "its goals are not all unsat", asked("contradiction", "unsat")),
    (14, REVIEWED, "its goals are not all unsat", asked("part/0", "sat")),
    (14, REVIEWED, None, UNDECIDED, OFFICIAL, ASSUMING),
    (14, REVIEWED, "its goals are not all unsat", UNDECIDED, OFFICIAL),
    (14, REVIEWED, "its goals are not all unsat", UNDECIDED, ASSUMING),
    (14, REVIEWED, "its goals are not all unsat", asked("correct", "sat"), OFFICIAL, ASSUMING),
    (14, REVIEWED, "the reviewed goals are not", claiming(goals=()), solving("fixture/goals/solve/0", "sat")),
    (14, REVIEWED, "the reviewed goals are not", claiming(goals=()), solving("fixture/goals/solve/0", "unknown")),
    (14, REVIEWED, "the reviewed goals are not", solving(one_goal_more, "unknown")),
    (14, EQUAL, "another label", UNDECIDED),
    (14, HOLDS, "another label", claiming(goals=()), solving("mutant/{id}/goals/solve/0", "unknown")),
    (14, HOLDS, "another label", asked("correct", "sat")),
    (14, HOLDS, "another label", amending(Verdict, "{id}", outcome="KILLED")),
    (14, FUNCTION, "another result", searching(TESTED, {"inputs": 1})),
    (14, FUNCTION, "another result", searching(TESTED, {"failure": "panic"}, {})),
    (14, FUNCTION, "not cite its test", searching(TESTED, {}), claiming(steps=(), tested=ContractTest(step=TESTED))),
    (
        14,
        FUNCTION,
        "not cite its test",
        searching(TESTED, {}),
        claiming(steps=("baseline/build",), tested=ContractTest(step="baseline/build")),
    ),
    (
        14,
        FUNCTION,
        "breaks its contract",
        searching(TESTED, {"failure": "panic"}),
        claiming(steps=(TESTED,), tested=ContractTest(failure="It panics.", step=TESTED)),
    ),
    (15, WRONG, "has no counterexample", claiming(proof="COUNTEREXAMPLE")),
    (15, REFUTED, "hides a counterexample", claiming(proof="INCONCLUSIVE")),
    (15, REFUTED, "another label", UNDECIDED),
    (15, REFUTED, "function is not proved", amending(FunctionProof, "{function}", proof="INCONCLUSIVE")),
    (16, WRONG, "it is not proved", claiming(overflow_ruled_out=True)),
    (16, FUNCTION, "may overflow", asked("no_overflow", "sat")),
    (16, REVIEWED, "may overflow", UNDECIDED, OFFICIAL, claiming(assumptions=("It is so.",))),
    (16, ENDLESS, "not shown to end", claiming(assumptions=())),
    (16, EQUAL, "may allow another result", claiming(overflow_ruled_out=False)),
    (16, EQUAL, "may allow another result", claiming(assumptions=("It is so.",))),
    (16, EQUAL, "may allow another result", claiming(proof="INCONCLUSIVE"), adding(Stopped("blocked", ""))),
    (16, EQUAL, "may allow another result", solving("proof/{function}/one_result", "sat")),
    (
        16,
        EQUAL,
        "allowed another result",
        searching(TESTED, {"difference": {}}),
        claiming(steps=(TESTED,), tested=ContractTest(difference="It differs.", step=TESTED)),
    ),
    (17, KILLABLE, "no test file", claiming(test=None)),
    (17, KILLABLE, "no test file", claiming(test_name=None)),
    (17, KILLABLE, "no test file", claiming(test_name="../a_test.mbt")),
    (17, KILLABLE, "another test than the stored", claiming(test=OTHER)),
    (17, KILLABLE, "did not both kill it and pass", failing("pristine")),
    (17, KILLABLE, "did not both kill it and pass", seeing("pristine", halt="crash")),
    (17, KILLABLE, "did not both kill it and pass", seeing("pristine", tests=[])),
    (17, KILLABLE, "did not both kill it and pass", seeing("pristine", switched_on="m-0")),
    (17, KILLABLE, "did not both kill it and pass", on_files("pristine", on_a_source_file)),
    (17, KILLABLE, "the package's tests did not all pass", searching("triage/search", {})),
    (18, EQUIVALENT, "no survivor", amending(Verdict, "{id}", outcome="INCONCLUSIVE")),
    (18, EQUIVALENT, "a real run told it", searching("triage/search", {"differs": True})),
    (18, EQUIVALENT, "no equivalence was withdrawn", claiming(withdrawn=True), searching("triage/search", {})),
    (18, KILLABLE, "no equivalence was withdrawn", claiming(withdrawn=True)),
    (18, EQUIVALENT, "tried on other inputs", claiming(inputs=5)),
    (18, EQUIVALENT, "has a test that kills it", claiming(test=OTHER)),
    (18, KILLABLE, "a generated test killed it", CALLED_UNKNOWN),
    (18, KILLABLE, None, CALLED_UNKNOWN, failing("control")),
    (18, KILLABLE, None, CALLED_UNKNOWN, on_files("pristine", on_a_source_file)),
    (18, EQUIVALENT, "cites no answer", claiming(steps=())),
    (18, EQUIVALENT, None, equivalence("sat\nunsat", 2)),
    (18, EQUIVALENT, "did not rule out", equivalence("sat", 1)),
    (18, EQUIVALENT, "did not rule out", equivalence("unsat", 2)),
    (18, EQUIVALENT, "did not rule out", equivalence("(error)\nunsat", 2)),
    (18, EQUIVALENT, "did not rule out", answering("triage/{id}/equivalence", exit_code=1)),
    (18, EQUIVALENT, "did not rule out", answering("triage/{id}/equivalence", dropped_bytes=1)),
    (18, EQUIVALENT, "did not rule out", answering("triage/{id}/equivalence", stdout=Blob.of(b"unsat\nunsat\n"))),
    (18, EQUIVALENT, "did not rule out", asking("triage/{id}/equivalence", argv=("echo",))),
    (18, EQUIVALENT, "did not rule out", asking("triage/{id}/equivalence", overlay={})),
    (18, LABEL, "does not make it equivalent", amending(MutantProof, "{id}", equivalent_if_survived=False)),
    (18, LABEL, "did not survive in the helpers", amending(HelperVerdict, "{id}", outcome="INCONCLUSIVE")),
    (19, HELPER, "the helpers' own tests did not pass", never_run("helpers/baseline/test")),
    (19, HELPER, "the helpers' own tests did not pass", failing(("helpers/baseline/test/1", 0))),
    (19, HELPER, "no test failed twice", seeing("repeat", failures={})),
    (19, HELPER, "no test printed its witness", claiming(witnesses={"a": "b"})),
    (19, TURTLE, "turtles reports another outcome", claiming(outcome="SURVIVED")),
    (19, TURTLE, "turtles reports another outcome", amending(TurtlesOutput, report=report_without_killers)),
    (19, TURTLES, "turtles wrote other files", claiming(report=report_without_killers)),
    (19, TURTLES, "turtles wrote other files", claiming(templates={"a": OTHER})),
    (19, TURTLES, "turtles wrote other files", answering("helpers/turtles", exit_code=1)),
    (20, CONTROL, "no such control", claiming(name="other")),
    (20, CONTROL, "it was not run", citing(run=("helpers/baseline/test/1", 0))),
    (20, CONTROL, "it was not run", seeing("run", halt="crash")),
    (20, CONTROL, "did not fail one test alone", failing("run")),
    (20, CONTROL, "it failed another test", claiming(failed_test="other")),
    (20, CONTROL, "it failed another test", seeing("run", failures=lambda d: dict.fromkeys(d.run("run").failures, ""))),
    (20, CONTROL, "not the only one", claiming(goals=()), solving("control/{id}/goals/solve/0", "unknown")),
    (21, REPLAYED, "no test printed its witness", claiming(witness="other")),
    (21, REPLAYED, "another status", claiming(status="failed")),
    (21, REPLAYED, "another status", claiming(status="unsupported", test=None, test_name=None)),
    (21, REPLAYED, "not run on the mutant", citing(run=[])),
    (21, REPLAYED, "not run on the mutant", citing(run="pristine")),
    (21, REPLAYED, "not run on the mutant", seeing("run", halt="crash")),
    (21, REPLAYED, "fails with no mutant too", failing("pristine")),
    (21, REPLAYED, "fails with no mutant too", asking("pristine", overlay={})),
    (21, REPLAYED, "did not pass on the source and fail", seeing("run", failures={})),
    (21, REPLAYED, "did not pass on the source and fail", citing(pristine=[])),
    (22, ("composition", Review, {}), "lacks review.fixed", dropped),
    (22, CONTROL, "lacks control.qualified", dropped),
    (22, HELPER, "lacks helper.judged", dropped),
    (22, HOLDS, "lacks mutant.proved", dropped),
    (22, REPLAYED, "lacks regression.replayed", dropped),
    (22, HELPER, "lacks run.stopped", claiming(outcome="INCONCLUSIVE")),
    (22, ("composition", MutantProof, {}), "lacks run.stopped", claiming(proof="INCONCLUSIVE")),
    (22, REPLAYED, "lacks run.stopped", claiming(status="failed", test=None, test_name=None)),
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"rule {row[0]}: {row[2]}")
def test_a_broken_condition_is_named(golden, row):
    _, (name, kind, fields), expected, *edits = row
    _, case = golden(name)
    claims = (claim for _, claim in case.claims.values() if isinstance(claim, kind))
    claim = next(claim for claim in claims if all(getattr(claim, key) == value for key, value in fields.items()))
    draft = Draft(dataclasses.replace(case, claims=dict(case.claims), steps=dict(case.steps)), claim)
    together(*edits)(draft)
    checked = verdicts.check(draft.case)
    key = draft.claim.kind, draft.claim.subject
    found = checked.late | checked.objections
    said = found[key].message if key in found else " ".join(each.message for each in found.values())
    assert expected in said if expected else key not in found


def test_every_rule_up_to_those_of_checks_has_rows():
    assert {row[0] for row in ROWS} == set(range(1, 23))


def test_only_a_failed_test_is_a_kill():
    results = [(each, None) for each in ("KILLED", "TIMEOUT", "CRASHED", "UNVIABLE")]
    summary = summarise([*results, ("SURVIVED", "EQUIVALENT"), ("SURVIVED", "EQUIVALENT_UNDER_DECLARED_CONTRACT")])
    assert (summary.runtime_score, summary.detection_score) == (20, 75)


@pytest.mark.parametrize("undecided", ["INCONCLUSIVE", "UNEVALUATED"])
def test_an_undecided_mutant_leaves_no_score(undecided):
    summary = summarise([("KILLED", None), (undecided, None)])
    assert (summary.runtime_score, summary.detection_score) == (None, None)
