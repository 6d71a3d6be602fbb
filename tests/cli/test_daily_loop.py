"""Run, adopt, accept, edit, run and compare, as a maintainer does."""

import json
import shutil
import tomllib

import pytest

from tests.support.projects import commit
from tests.support.rendering import command
from tests.support.running import campaign, proofmark, write_module, write_tree

PROFILE = "# Ours.\r\nmemory_mib   = 900 # enough\r\n\r\n[pins]"
FILES = {
    "proofmark.toml": PROFILE,
    "price.mbt": """///|
pub fn fee(items : Int) -> Int {
  if items > 9 {
    items * 2 + 1
  } else {
    3
  }
}

///|
fn spare(n : Int) -> Int {
  n + 7
}
""",
    "order.mbt": """///|
pub fn larger(a : Int, b : Int) -> Int {
  if a > b {
    a
  } else {
    b
  }
}

///|
pub fn note(n : Int) -> Unit {
  if n > 0 {
    println("up")
  }
}
""",
    "a_test.mbt": "test { assert_eq(fee(1), 3) }\ntest { assert_eq(larger(1, 2), 2); note(1) }\n",
}
WEAK = {
    "tax.mbt": "pub fn tax(n : Int) -> Int { n * 3 + 0 * n }\n",
    "tax_test.mbt": "test { assert_eq(tax(0), 0) }\n",
}


def written(root):
    return {path.name: path.read_bytes() for path in root.iterdir() if path.is_file()}


def open_survivors(run):
    mutants = run.report["mutants"]
    return [m for m in mutants if m["outcome"] == "SURVIVED" and m["triage"] != "EQUIVALENT" and not m["accepted"]]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return campaign(write_module(tmp_path_factory.mktemp("loop") / "shop", FILES), "--fail-on-survivors")


@pytest.fixture
def root(first, tmp_path):
    return shutil.copytree(first.root, tmp_path / "shop")


@pytest.fixture(scope="module")
def adopted(first):
    root = shutil.copytree(first.root, first.root.with_name("adopted"))
    return root, proofmark("adopt", first.folder, cwd=root)


@pytest.fixture(scope="module")
def second(first, adopted):
    """After the public tests are adopted, the rest is accepted, and both files get an unrelated edit."""
    root = shutil.copytree(adopted[0], first.root.with_name("settled"))
    rest = [m["id"] for m in open_survivors(first) if not (m["test"] or "").endswith("_test.mbt")]
    assert proofmark("accept", first.folder, *rest, "--reason", 'only "logs"', cwd=root).returncode == 0
    write_tree(root, {name: f"// A licence.\n\n{FILES[name]}" for name in ("price.mbt", "order.mbt")})
    return campaign(root, "--fail-on-survivors")


def test_survivors_miss_the_gate(first):
    assert first.process.returncode == 1
    assert first.report["gate"] == {"fail_under": None, "met": False, "survivors": len(open_survivors(first))}
    assert f"Gate: missed ({len(open_survivors(first))} survivors to deal with)" in first.process.stdout


def test_adopt_adds_fewer_tests_than_it_kills_in_one_file_for_each_source_file(first, adopted):
    root, done = adopted
    public = [m for m in first.report["mutants"] if (m["test"] or "").endswith("_test.mbt")]
    added = {name: text.decode() for name, text in written(root).items() - written(first.root).items()}
    assert done.returncode == 0, done.stderr
    assert sorted(added) == ["order_pinned_test.mbt", "price_pinned_test.mbt"]
    assert [text.count("\ntest ") for _, text in sorted(added.items())] == [1, 2]
    assert all(f'test "{name}" {{' in added["price_pinned_test.mbt"] for name in ("fee(10) is 21", "fee(9) is 3"))
    assert len(public) > 3
    assert not any("m-" in text or "line " in text for text in added.values())
    assert f"That kills {len(public)} survivors" in done.stdout
    assert "With --private, tests of private code would be added for 1 more survivor." in done.stdout


def test_adopting_twice_adds_nothing_until_private_tests_are_asked_for(first, adopted, tmp_path):
    root = shutil.copytree(adopted[0], tmp_path / "shop")
    again = proofmark("adopt", first.folder, cwd=root)
    assert (again.returncode, written(root)) == (0, written(adopted[0]))
    assert "There is nothing to add." in again.stdout
    assert proofmark("adopt", first.folder, "--private", cwd=root).returncode == 0
    assert dict(written(root).items() - written(adopted[0]).items()).keys() == {"price_pinned_wbtest.mbt"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"price.mbt": FILES["price.mbt"].replace("n + 7", "n + 8")}, "price.mbt changed since the run"),
        ({"new_test.mbt": "test { assert_eq(fee(1), 4) }\n"}, "do not pass here with the generated ones"),
    ],
)
def test_adopt_writes_nothing_if_the_source_changed_or_the_suite_would_fail(first, root, change, message):
    before = written(write_tree(root, change))
    done = proofmark("adopt", first.folder, cwd=root)
    assert (done.returncode, written(root)) == (2, before)
    assert message in done.stderr


def test_adopt_says_why_a_named_survivor_gets_no_test(first, root):
    private, untested = first.mutant("spare", "+", "-"), first.mutant("note", ">", ">=")
    assert "Add --private" in proofmark("adopt", first.folder, private["id"], cwd=root).stderr
    assert "has no generated test" in proofmark("adopt", first.folder, untested["fingerprint"], cwd=root).stderr


def test_accepted_survivors_still_run_and_count_and_only_leave_the_lists(first, second):
    accepted = [m for m in second.report["mutants"] if m["accepted"]]
    assert second.process.returncode == 0, second.process.stdout
    assert {(m["outcome"], m["accepted"]) for m in accepted} == {("SURVIVED", 'only "logs"')}
    assert second.report["summary"]["survived"] == len(accepted) + 1  # one is equivalent
    assert (second.report["scope"]["left_out"], len(second.outcomes)) == ([], len(first.outcomes))
    assert not any(m["id"] in second.process.stdout for m in accepted)
    sarif = json.loads(command("report", second.folder, "--format", "sarif").out)
    assert sarif["runs"][0]["results"] == []


def test_accept_keeps_the_profile_as_it_was_written(second):
    text = (second.root / "proofmark.toml").read_bytes().decode()
    assert text.startswith(f"{PROFILE}\r\n\r\n[[accept_survivor]]\r\n")
    assert "\n" not in text.replace("\r\n", "")
    assert "spare: + -> -" in [entry["about"] for entry in tomllib.loads(text)["accept_survivor"]]


def test_accepting_twice_adds_nothing_and_a_profile_is_made_if_the_run_had_none(first, second, tmp_path):
    root, survivor = shutil.copytree(second.root, tmp_path / "shop"), first.mutant("spare", "+", "-")
    done = proofmark("accept", first.folder, survivor["id"], "--reason", "again", cwd=root)
    assert (done.returncode, written(root)) == (0, written(second.root))
    (root / "proofmark.toml").unlink()
    assert "Name it with --profile" in proofmark("accept", first.folder, survivor["id"], "--reason=x", cwd=root).stderr


def test_a_place_that_a_killed_mutant_shares_names_the_survivor(first, root):
    survivor, killed = (first.mutant("larger", "a > b", value) for value in ("false", "true"))
    [place] = {"{path}:{line}:{column}".format_map(each) for each in (survivor, killed)}
    assert proofmark("accept", first.folder, place, "--reason", "x", cwd=root).returncode == 0
    [accepted] = tomllib.loads((root / "proofmark.toml").read_text())["accept_survivor"]
    assert accepted["fingerprint"] == survivor["fingerprint"]
    assert f"{killed['id']} (a > b -> true)" in command("show", first.folder, place).err


@pytest.mark.parametrize(
    ("edit", "reason", "change", "message"),
    [
        (("larger", "a > b", "true"), "x", {}, "is KILLED. Only a survivor"),
        (("spare", "+", "-"), " ", {}, "Give a --reason"),
        (("spare", "+", "-"), "x", {"price.mbt": "\n"}, "is not in the source here"),
        (("spare", "+", "-"), "x", {"proofmark.toml": "accept_survivor = []\n"}, "cannot take more tables"),
    ],
)
def test_accept_refuses_and_changes_nothing(first, root, edit, reason, change, message):
    before = written(write_tree(root, change))
    done = proofmark("accept", first.folder, first.mutant(*edit)["id"], "--reason", reason, cwd=root)
    assert (done.returncode, written(root)) == (2, before)
    assert message in done.stderr


def test_nothing_is_new_after_an_unrelated_edit(first, second):
    done = command("compare", first.folder, second.folder, "--json")
    found = json.loads(done.out)
    assert first.outcomes.keys().isdisjoint(second.outcomes)
    assert (done.status, found["new_survivors"], found["gone_survivors"], found["scope_changes"]) == (0, [], [], [])
    assert len(found["now_killed"]) + len(found["newly_accepted"]) == len(open_survivors(first))
    assert found["runtime_score_change"] > 0 < found["detection_score_change"]
    assert command("compare", first.folder, second.folder).out.startswith("Nothing new.\n")


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_survivor_that_was_killed_is_new(first, second, format):
    done = command("compare", second.folder, first.folder, "--format", format)
    assert done.status == 1
    assert f"[{first.mutant('fee', '+', '-')['id']}] was killed; a generated test kills it" in done.out
    assert first.mutant("spare", "+", "-")["id"] not in done.out


def test_an_acceptance_is_reported_once_its_mutant_is_killed_or_gone_but_not_when_it_is_only_unrun(second, tmp_path):
    root = shutil.copytree(second.root, tmp_path / "shop")
    write_tree(root, {"b_wbtest.mbt": "test { assert_eq(spare(1), 8) }\n"})
    (root / "order.mbt").write_text(FILES["order.mbt"].replace("if n > 0 {", "if n >= 1 {"))
    killed = campaign(root, "--no-triage", "--file", "price.mbt")
    states = {each["about"].partition(":")[0]: each["now"] for each in killed.report["stale_acceptances"]}
    assert states == {"spare": "KILLED", "note": "GONE"}
    assert "(spare: + -> -): killed" in killed.process.stdout
    (root / "order.mbt").rename(root / "moved.mbt")
    (root / "moved.mbt").write_text(FILES["order.mbt"])
    moved = campaign(root, "--no-triage", "--file", "price.mbt", name="moved")
    assert [each["now"] for each in moved.report["stale_acceptances"]] == ["KILLED"]


def test_a_pull_request_fails_for_its_own_survivors_alone_until_it_accepts_them(root):
    commit(root, {})
    request = campaign(write_tree(root, WEAK), "--since", "HEAD", "--fail-on-survivors", "--no-triage")
    own = [m for m in open_survivors(request) if m["path"] == "tax.mbt"]
    assert (request.process.returncode, request.report["gate"]["survivors"]) == (1, len(own))
    for view in (request.process.stdout, command("report", request.folder, "--format", "markdown").out):
        assert [m for m in open_survivors(request) if m["id"] in view] == own != open_survivors(request)
    assert proofmark("accept", request.folder, *(m["id"] for m in own), "--reason", "later", cwd=root).returncode == 0
    again = campaign(root, "--since", "HEAD", "--fail-on-survivors", "--no-triage", name="again")
    assert again.process.returncode == 0
    assert "later" in command("report", again.folder, "--format", "markdown").out


def test_a_skip_marker_says_what_it_takes_and_does_not_get_a_pull_request_through(root):
    commit(root, {})
    marked = FILES["price.mbt"].replace("items * 2 + 1", "items * 2 + 2 // turtles: skip")
    run = campaign(write_tree(root, {"price.mbt": marked}), "--since", "HEAD", "--fail-on-survivors", "--no-triage")
    assert "(marked with a turtles skip marker): price.mbt:4 takes 6 from fee" in run.process.stdout
    assert (run.process.returncode, run.report["gate"]["survivors"]) == (1, 2)
