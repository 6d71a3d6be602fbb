"""What a reproduction concludes. An edited copy of the report stands for the auditor's own run."""

from math import comb

import pytest
from msgspec.structs import replace

from auditor.assurance import OPEN_OUTPUT
from auditor.evidence import Recorded
from auditor.second_runs.reproduction import CONFIDENCE, SecondRun, compare_reproduction, least_caught
from profiles.model.blob import Blob
from profiles.model.facts.checks import CheckVerdict
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.reviewed import HelperVerdict
from profiles.model.facts.triage import Triage
from profiles.release import MOONBIT_GENERATORS
from tests.support.edits import swap_tool
from tests.support.retold import codes, correcting

MISMATCH, NOT_COMPARABLE = "reproduction-mismatch", "reproduction-not-comparable"
CODES = {"same": [], "excused": [], "differs": [MISMATCH], "not comparable": [NOT_COMPARABLE]}


def having(**fields):
    """Changes the first mutant."""
    return lambda report: replace(report, mutants=(replace(report.mutants[0], **fields), *report.mutants[1:]))


@pytest.fixture
def reproduced(fast, told):
    """Draws the first `size` mutants. `claims` are added to the evidence's, as events 1000 and on."""

    def audit(recorded=lambda report: report, own=lambda report: report, *, size=1, claims=(), started=(), **second):
        def reproduce(evidence, report, found):
            evidence.claims |= {(c.kind, c.subject): Recorded(seq, "", c) for seq, c in enumerate(claims, 1000)}
            evidence.started = replace(evidence.started, **dict(started))
            again = SecondRun(**{"evidence": evidence, "handicaps": (), "run_tests": None} | second, report=own(report))
            compare_reproduction(evidence, recorded(report), list(fast.outcomes)[:size], again, found)

        return told(fast, reproduce=reproduce)

    return audit


@pytest.mark.parametrize(
    ("recorded", "own", "result"),
    [
        ("KILLED", "KILLED", "same"),
        ("TIMEOUT", "SURVIVED", "excused"),  # a loop that the step budget stops and the clock lets finish
        ("TIMEOUT", "KILLED", "excused"),
        ("INCONCLUSIVE", "KILLED", "excused"),
        ("TIMEOUT", "UNVIABLE", "differs"),
        ("KILLED", "TIMEOUT", "not comparable"),
        ("KILLED", "INCONCLUSIVE", "not comparable"),
        ("KILLED", "CRASHED", "differs"),
        ("UNVIABLE", "TIMEOUT", "differs"),
    ],
)
def test_which_differences_are_forgeries(reproduced, recorded, own, result):
    audit = reproduced(having(outcome=recorded), having(outcome=own))
    assert ([each.result for each in audit.under_terms.reproduction.sample], codes(audit)) == ([result], CODES[result])
    assert any("no forgery" in line for line in audit.under_terms.not_checked) == (result == "excused")
    assert any(f"and {int(result == 'same')} gave the recorded" in line for line in audit.under_terms.checked)


def test_a_timeout_that_survives_here_does_not_meet_a_gate_on_survivors(reproduced):
    gated = {"fail_on_survivors": True}
    audit = reproduced(having(outcome="TIMEOUT"), having(outcome="SURVIVED"), started=gated)
    assert (audit.report.status, codes(audit)) == ("inconclusive", [NOT_COMPARABLE])
    assert reproduced(having(outcome="TIMEOUT"), having(outcome="KILLED"), started=gated).report.ok


@pytest.mark.parametrize(
    ("generator", "recorded", "own", "result"),
    [
        ("plan", "KILLED", "SURVIVED", "differs"),
        ("plan", "KILLED", "UNVIABLE", "differs"),
        ("plan", "CRASHED", "SURVIVED", "differs"),
        ("plan", "UNVIABLE", "SURVIVED", "differs"),
        ("plan", "TIMEOUT", "SURVIVED", "excused"),
        ("plan", "SURVIVED", "KILLED", "not comparable"),
        ("inventory", "UNVIABLE", "KILLED", "not comparable"),
        ("instrumentation", "KILLED", "CRASHED", "not comparable"),
        ("smt", "KILLED", "CRASHED", "differs"),
    ],
)
def test_another_generator_excuses_all_but_a_contradiction(reproduced, generator, recorded, own, result):
    started = {"generators": MOONBIT_GENERATORS | {generator: 0}}
    audit = reproduced(having(outcome=recorded), having(outcome=own), started=started)
    assert ([each.result for each in audit.under_terms.reproduction.sample], codes(audit)) == ([result], CODES[result])
    assert (f"another {generator} generator" in audit.report.reason) == (result == "not comparable")


@pytest.mark.parametrize(("own", "result"), [("SURVIVED", "differs"), ("CRASHED", "not comparable")])
def test_a_driver_that_came_with_the_signers_release_counts_as_a_generator(fast, told, reproduced, own, result):
    evidence = told(fast, lambda events: swap_tool(events, "driver")).evidence
    assert codes(reproduced(having(outcome="KILLED"), having(outcome=own), evidence=evidence)) == CODES[result]


@pytest.mark.parametrize(("marked", "result"), [(0, "not comparable"), (1, "differs")])
def test_a_known_fault_excuses_a_contradiction_in_its_own_result(fast, reproduced, marked, result, monkeypatch):
    correcting(monkeypatch, "plan", lambda claim: claim.subject == list(fast.outcomes)[marked], fixed_in=100)
    audit = reproduced(having(outcome="KILLED"), having(outcome="SURVIVED"))
    assert (codes(audit), audit.report.reason.endswith("(It was wrong).")) == (CODES[result], marked == 0)


def test_a_mismatch_names_the_verdict_and_its_place(fast, reproduced):
    name = next(iter(fast.outcomes))
    audit = reproduced(own=having(outcome="CRASHED"), claims=[HelperVerdict(name, "KILLED", "", ())])
    assert audit.report.findings[0].event == audit.evidence.claims[Verdict.kind, name].seq
    assert f"{name} at lib.mbt:2:5 as" in audit.report.reason


@pytest.mark.parametrize(("own", "result"), [("SURVIVED", "same"), ("KILLED", "differs"), (None, "not comparable")])
def test_an_outcome_in_the_helpers_is_compared_too(reproduced, own, result):
    audit = reproduced(having(helper_outcome="SURVIVED"), having(helper_outcome=own))
    assert ([each.result for each in audit.under_terms.reproduction.helpers], codes(audit)) == ([result], CODES[result])


@pytest.mark.parametrize(
    ("tool", "result"), [("node", "not comparable"), ("proofmark", "differs"), ("z3", "differs"), ("why3", "differs")]
)
def test_only_a_tool_that_decides_outcomes_excuses_a_difference(proved, told, tool, result):
    def reproduce(evidence, report, found):
        own = told(proved, lambda events: swap_tool(events, tool)).evidence
        again = SecondRun(own, having(outcome="CRASHED")(report), (), None)
        compare_reproduction(evidence, report, {report.mutants[0].id}, again, found)

    assert codes(told(proved, reproduce=reproduce)) == CODES[result]


def test_a_second_run_that_lacks_something_shows_no_forgery(reproduced):
    audit = reproduced(own=having(outcome="CRASHED"), handicaps=["a file is missing"])
    assert (codes(audit), audit.report.reason.endswith("but a file is missing.")) == ([NOT_COMPARABLE], True)


def test_a_second_run_that_did_not_finish_confirms_nothing(reproduced):
    audit = reproduced(own=lambda report: replace(report, status="blocked"), evidence=None)
    assert (codes(audit), audit.under_terms.reproduction) == ([NOT_COMPARABLE], None)
    assert OPEN_OUTPUT in audit.under_terms.not_checked


@pytest.mark.parametrize(("size", "words", "is_open"), [(1, "1 of the 4 mutants", True), (4, "All 4 mutants", False)])
def test_the_audit_says_how_much_was_run_again(reproduced, size, words, is_open):
    own = reproduced(size=size).under_terms
    assert (sum("run again" in line for line in own.checked), own.checked[-1].startswith(words)) == (1, True)
    assert any("--reproduce" in line for line in own.not_checked) == is_open
    assert (OPEN_OUTPUT in own.not_checked, own.reproduction.helpers) == (False, ())


@pytest.mark.parametrize(("outcome", "result"), [("KILLED", "same"), ("SURVIVED", "differs"), (None, "not comparable")])
def test_only_the_drawn_mutants_stored_tests_are_run(fast, reproduced, outcome, result):
    first, untested, undrawn, _ = fast.outcomes
    test = Blob.of(b"test {}")
    claims = [Triage(name, "KILLABLE", "", test=test) for name in (first, undrawn)] + [Triage(untested, "UNKNOWN", "")]
    audit = reproduced(size=2, claims=claims, run_tests=lambda _: {first: outcome} if outcome else {})
    assert [(each.name, each.result) for each in audit.under_terms.reproduction.tests] == [(first, result)]
    assert [(each.code, each.event) for each in audit.report.findings] == [(code, 1000) for code in CODES[result]]
    assert any(line.endswith(f"their mutant: {int(result == 'same')} of 1.") for line in audit.under_terms.checked)


def test_checks_are_compared_by_name(checked, told):
    def reproduce(evidence, report, found):
        own = replace(report, checks=(report.checks[0], replace(report.checks[1], outcome="FAILED")))
        compare_reproduction(evidence, report, {"first 1", "second"}, SecondRun(evidence, own, (), None), found)

    audit = told(checked, reproduce=reproduce)
    [finding] = audit.report.findings
    assert (finding.code, finding.event) == (MISMATCH, audit.evidence.claims[CheckVerdict.kind, "second"].seq)
    assert "All 2 checks were run again, and 1 gave the recorded outcome." in audit.under_terms.checked


@pytest.mark.parametrize(
    ("population", "drawn"), [(1, 1), (4, 1), (4, 4), (30, 7), (1000, 20), (1000, 60), (5000, 300)]
)
def test_the_stated_bound_is_the_least_that_holds(population, drawn):
    def caught(false):
        return 1 - comb(population - false, drawn) / comb(population, drawn)

    least = least_caught(population, drawn)
    assert caught(least - 1) < CONFIDENCE <= caught(least)
