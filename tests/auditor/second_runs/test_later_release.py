"""A later release, with other generators and other requests, rechecks and reproduces evidence that it cannot replay."""

import sys
from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.evidence import Recorded
from auditor.policy.terms import Examination
from auditor.releases import corrections
from cli.wiring.recheck import recheck_solvers, run_provers
from cli.wiring.reproduce import Reproducer
from cli.wiring.toolchains import ToolPaths
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.reviewed import ControlPassed
from profiles.model.facts.triage import Triage
from profiles.model.requests import Command
from profiles.moonbit.mutants import scope
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.proof import asking
from profiles.moonbit.recheck import plan_recheck
from profiles.moonbit.reviewed import goals
from profiles.release import CHECKS_GENERATORS, MOONBIT_GENERATORS
from tests.support.golden import CHECKS, GOLDEN
from tests.support.projects import commit
from tests.support.running import campaign, write_module, write_tree


@pytest.fixture
def later(monkeypatch):
    """Audits a ledger, and then turns this release into a later one. Gives the evidence and the report."""
    with ExitStack() as stack:

        def read(path):
            audit = stack.enter_context(audited(path, Terms(())))
            for generators in (MOONBIT_GENERATORS, CHECKS_GENERATORS):
                for name in generators:
                    monkeypatch.setitem(generators, name, generators[name] + 1)
            monkeypatch.setattr(asking, "_BATCH", 7)
            for module in (asking, goals):
                monkeypatch.setattr(module, "SETTINGS", (*module.SETTINGS, "model=false"))
            monkeypatch.setattr(scope, "DEFAULT_GROUPS", GROUPS[:1])
            return audit.evidence, audit.report

        yield read


def golden(name):
    return GOLDEN / "0.1.0" / f"{name}.sqlite"


def rechecked(evidence):
    found = Examination()
    recheck_solvers(ToolPaths(), evidence, found)
    return found


def reproduced(evidence, report, root=None, profile=None):
    found = Examination()
    Reproducer(sys.maxsize, root, profile, ToolPaths()).reproduce(evidence, report, found)
    return found


def restate(evidence, kind, where, **fields):
    key, claim = next(
        (key, claim) for key, claim in evidence.claims.items() if isinstance(claim.body, kind) and where(claim.body)
    )
    evidence.claims[key] = Recorded(claim.seq, claim.time, replace(claim.body, **fields))
    return claim


@pytest.mark.parametrize("name", ["calendar", "contracts", "composition"])
def test_every_solver_result_of_an_earlier_release_is_confirmed_without_its_answers(later, name):
    evidence, report = later(golden(name))
    evidence.requests.clear()
    evidence.answers.clear()
    found = rechecked(evidence)
    of_mutants = sum(bool(each.proof) + (each.triage or "").startswith("EQUIVALENT") for each in report.mutants)
    expected = len(report.proofs) + of_mutants + len(report.review.controls if report.review else ())
    assert (found.objections, found.doubts, found.recheck.unchecked) == ([], [], {})
    assert found.recheck.confirmed == expected > 0


def test_only_a_survivor_that_is_claimed_equivalent_is_put_to_the_solver(later):
    evidence, report = later(golden("calendar"))
    claims = [claim.body for claim in evidence.claims.values()]
    plan = plan_recheck(evidence.started.profile, evidence.started.options, evidence.source, claims)
    steps = [body.step for body in run_provers(ToolPaths(), plan) if isinstance(body, Command)]
    assert steps == [f"triage/{each.id}/equivalence" for each in report.mutants if each.triage == "EQUIVALENT"]


def test_a_false_proof_or_equivalence_is_rejected_whatever_release_it_names(proved, later):
    evidence, report = later(proved.folder / "ledger.sqlite")
    proof = restate(evidence, FunctionProof, lambda proof: proof.proof == "INCONCLUSIVE", proof="PROVED")
    killed = report.mutants[0].id
    evidence.claims[Triage.kind, killed] = Recorded(1000, "", Triage(killed, "EQUIVALENT", ""))
    assert [(each.code, each.event) for each in rechecked(evidence).objections] == [
        ("recheck-mismatch", proof.seq),
        ("recheck-mismatch", 1000),
    ]


@pytest.mark.parametrize("toolchain", ["embedded", "native"])
def test_false_reviewed_proofs_are_rejected_even_where_moonc_wrote_the_goals(later, toolchain, monkeypatch):
    monkeypatch.setattr(corrections, "CORRECTIONS", ())  # a known fault of its release would be an excuse
    evidence, _ = later(golden("composition"))
    evidence.answers.clear()  # so that no tool's hash is an excuse, on any machine
    lie = restate(evidence, MutantProof, lambda proof: proof.proof == "COUNTEREXAMPLE", proof="PROVED")
    options = replace(evidence.started.options, toolchain=toolchain, only=(lie.body.mutant,))
    evidence.started = replace(evidence.started, options=options)
    found = rechecked(evidence)
    assert [(each.code, each.event) for each in found.objections] == [("recheck-mismatch", lie.seq)]
    assert (found.recheck.confirmed == 0) == (toolchain == "native")


def test_a_control_that_proves_is_rejected(later):
    evidence, _ = later(golden("composition"))
    evidence.answers.clear()  # so that no tool's hash is an excuse, on any machine
    profile, options = evidence.started.profile, replace(evidence.started.options, only=())
    harmless = replace(profile.controls[0], replacement=profile.controls[0].original)
    evidence.started = replace(evidence.started, profile=replace(profile, controls=(harmless,)), options=options)
    seq = evidence.claims[ControlPassed.kind, harmless.name].seq
    assert [(each.code, each.event) for each in rechecked(evidence).objections] == [("recheck-mismatch", seq)]


CALLEE = """pub fn next(a : Int) -> Int where {
  proof_require: 0 <= a && a < 100,
  proof_ensure: result => result > a,
} {
  a + 1
}
"""
PROOFS = 'options("proof-enabled": true)\n'
TWO_PACKAGES = {
    "a/moon.pkg": PROOFS,
    "a/a.mbt": CALLEE,
    "b/moon.pkg": f'import {{ "test/module/a" }}\n{PROOFS}',
    "b/b.mbt": CALLEE.replace("next", "after").replace("a + 1", "@a.next(a) + 0"),
}


@pytest.mark.parametrize("narrowing", [("--shard", "2/2"), ("--since", "HEAD")])
def test_a_part_of_a_campaign_is_rechecked_on_the_contracts_that_it_assumed(tmp_path, later, narrowing):
    root = commit(write_module(tmp_path / "module", TWO_PACKAGES), {})
    write_tree(root, {"b/b.mbt": TWO_PACKAGES["b/b.mbt"].replace("+ 0", "+ 1")})
    evidence, report = later(campaign(root, "--no-triage", *narrowing).folder / "ledger.sqlite")
    assert [proof.assumptions for proof in report.proofs] == [("`next` keeps its contract",)]
    found = rechecked(evidence)
    assert (found.objections, found.doubts, found.recheck.unchecked, found.recheck.confirmed) == ([], [], {}, 2)


@pytest.mark.parametrize("name", ["calendar", "contracts", "composition"])
def test_mutants_of_an_earlier_release_are_reproduced(later, name):
    evidence, report = later(golden(name))
    sample = [next(each for each in report.mutants if each.outcome == "KILLED")]
    sample += [each for each in report.mutants if each.triage == "KILLABLE"][:1]
    found = reproduced(evidence, replace(report, mutants=tuple(sample)))
    again = found.reproduction
    assert (found.objections, found.doubts) == ([], [])
    assert [each.result for each in again.sample + again.tests + again.helpers] == ["same"] * (len(sample) + 1)


def test_checks_of_an_earlier_release_are_reproduced(later, tmp_path):
    evidence, report = later(golden("checks"))
    root = write_tree(tmp_path / "project", {"proofmark.toml": CHECKS})
    sample = reproduced(evidence, report, root, evidence.started.profile).reproduction.sample
    assert [(each.reproduced, each.result) for each in sample] == [("PASSED", "same"), ("FAILED", "same")]


def test_a_mutant_that_is_listed_no_more_does_not_hide_a_false_kill(fast, later):
    evidence, report = later(fast.folder / "ledger.sqlite")
    false_kill = replace(next(each for each in report.mutants if each.outcome == "SURVIVED"), outcome="KILLED")
    found = reproduced(evidence, replace(report, mutants=(replace(false_kill, id="m-gone"), false_kill)))
    assert [each.result for each in found.reproduction.sample] == ["not comparable", "differs"]


def test_a_stored_test_cannot_take_the_place_of_the_source(later):
    evidence, report = later(golden("calendar"))
    mutant = next(each for each in report.mutants if each.triage == "KILLABLE")
    restate(evidence, Triage, lambda label: label.mutant == mutant.id, test_name=mutant.path)
    [test] = reproduced(evidence, replace(report, mutants=(mutant,))).reproduction.tests
    assert (test.reproduced, test.result) == ("UNEVALUATED", "not comparable")
