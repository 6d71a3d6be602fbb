"""--recheck and --reproduce on honest evidence. tests/lies/test_consistent.py has the lies that they catch."""

import pytest
from msgspec.structs import replace

from cli.wiring import reproduce
from collectors.executor import Executor
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path
from tests.support.forgery import forge
from tests.support.ledgers import snapshot
from tests.support.projects import run_checks, sh
from tests.support.running import write_tree


def test_a_recheck_confirms_every_proof_and_starts_only_the_provers(proved, command, monkeypatch):
    started, run = [], Executor.run
    monkeypatch.setattr(Executor, "run", lambda site, asked: started.append(asked.argv[0]) or run(site, asked))
    ended = command("audit", proved.folder, "--recheck", "--json")
    report = ended.report
    rechecked = report.pop("audit")["recheck"]
    assert (ended.status, report) == (0, proved.report)
    assert [mutant["triage"] for mutant in report["mutants"]] == [None, "EQUIVALENT"]
    assert rechecked == {"commands": len(started), "confirmed": 4, "unchecked": {}, "other_tools": []}
    assert set(started) == {"{why3}", "{z3}"}


def test_a_recheck_says_when_it_has_nothing_to_do_or_no_prover(fast, proved, command, tmp_path):
    assert "nothing to recheck" in command("audit", fast.folder, "--recheck").text
    ended = command("audit", proved.folder, "--recheck", "--why3", tmp_path / "absent")
    assert ended.status == 2
    assert "--why3" in ended.error


def test_a_sample_is_reproduced_from_the_ledger_alone(fast, command):
    before = snapshot(fast.folder), snapshot(default_key_path().parent)
    ended = command("audit", fast.folder, "--reproduce", 2, "--json")
    report = ended.report
    own = report.pop("audit")
    assert (ended.status, report) == (0, fast.report)
    sample = own["reproduction"]["sample"]
    assert [(each["recorded"], each["result"]) for each in sample] == [
        (fast.outcomes[e["name"]], "same") for e in sample
    ]
    assert (len(sample), own["reproduction"]["population"], own["reproduction"]["least_caught"]) == (2, 4, 3)
    assert any("a forgery of 3 or more" in line for line in own["checked"])
    assert (snapshot(fast.folder), snapshot(default_key_path().parent)) == before


@pytest.fixture
def orders(monkeypatch):
    """What a reproduction would have run."""
    given = []

    def refuse(order, _):
        given.append(order)
        raise ProofmarkError("stopped by the test")

    monkeypatch.setattr(reproduce, "conduct", refuse)
    return given


def test_the_draw_is_the_auditors_and_gets_none_of_its_secrets(fast, command, orders, tmp_path):
    def tell(events):
        events.change(events[0], profile=replace(events[0].profile, pass_environment=("AUDITORS_SECRET",)))
        events.retell()

    path = forge(fast.folder, tell, tmp_path / "greedy.sqlite")
    while len(orders) < 100 and {order.options.only for order in orders} != {(name,) for name in fast.outcomes}:
        assert "stopped by the test" in command("audit", path, "--reproduce", 1).error
    assert len(orders) < 100, "every mutant is drawn sooner or later, the unviable one too"
    for order in orders:
        assert (order.profile.pass_environment, order.options.exact) == ((), True)
        assert order.key != default_key_path()
        assert not order.key.exists()


def test_nothing_is_run_for_an_untrusted_signer_or_an_unmet_term(fast, command, under_policy, orders, tmp_path):
    command("keygen", tmp_path / "other")
    untrusted = command("audit", fast.folder, "--reproduce", "all", "--trust", tmp_path / "other.pub")
    assert untrusted.status == 2
    assert "Nothing was reproduced" in untrusted.text
    assert under_policy(fast.folder, "require_timestamp = true", "--reproduce", "all").status == 2
    assert orders == []


def test_checks_are_reproduced_only_from_the_auditors_profile(command, orders, tmp_path):
    root = write_tree(tmp_path / "project", {"file": ""})
    run = run_checks(root, {"check": [{"name": "passes", **sh("true")}]})
    other = (
        write_tree(tmp_path, {"own.toml": 'profile = "checks"\n[[check]]\nname = "a"\nargv = ["true"]\n'}) / "own.toml"
    )
    asking = ("audit", run.folder, "--reproduce", "all")
    assert "--profile" in command(*asking, "--source-root", root).error
    assert "--source-root" in command(*asking, "--profile", tmp_path / "run.json").error
    assert command(*asking, "--source-root", root, "--profile", other, "--json").codes == ["profile-unexpected"]
    assert orders == []


@pytest.mark.parametrize("size", ["0", "some", "1.5", "9" * 5000])
def test_a_sample_size_is_a_number_or_all(fast, command, size):
    ended = command("audit", fast.folder, "--reproduce", size)
    assert (ended.status, ended.out) == (2, b"")
    assert "--reproduce takes" in ended.error
