import json
import os
import re
import subprocess
import sysconfig

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli.wiring.conduct import Order, snapshot_of
from collectors.source.merge_base import FETCH_HISTORY
from ledger.errors import ProofmarkError
from profiles.model.options import Options
from profiles.model.settings.mutation import ExcludedMutant, MutationProfile
from profiles.moonbit.mutants.changes import changed_lines
from profiles.moonbit.mutants.inventory import take_inventory
from tests.support.projects import commit
from tests.support.running import PROJECT, campaign, proofmark, write_tree
from tests.support.runs.daily import FILES, cut

LOW = FILES["low/low.mbt"]
EDITED = LOW.replace("a / 2", "a / 2 // rounds down")
DOCUMENTED = "/// ```mbt check\n/// test { assert_eq(1, 1) }\n/// ```\n" + LOW
SECOND_FUNCTION = {("low/low.mbt", 6)}
ALL_OF_LOW = {("low/low.mbt", 2), ("low/low.mbt", 6)}


def git(root, *words):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    subprocess.run(["git", "-C", root, *identity, *words], check=True, capture_output=True)


def inventory(root, revision="HEAD", profile=MutationProfile()):  # noqa: B008  it is frozen
    order = Order(profile, root, Options(platform="linux", since=revision))
    return take_inventory(profile, order.options, snapshot_of(order, b"").source)[1]


def selected(root, revision="HEAD"):
    return {(mutant.path, mutant.line) for mutant in inventory(root, revision).mutants}


@pytest.fixture
def module(tmp_path):
    return commit(tmp_path / "module", FILES)


def test_a_changed_line_gets_the_verdicts_of_a_plain_run(module, plain):
    write_tree(module, {"high/high.mbt": FILES["high/high.mbt"].replace("half(a)", "half(a) // the larger half")})
    run = campaign(module, "--since", "HEAD", "--no-triage", "--jobs", "1")
    assert run.process.returncode == 0, run.process.stderr
    line = [m for m in plain.report["mutants"] if (m["path"], m["line"]) == ("high/high.mbt", 2)]
    assert run.outcomes == {mutant["id"]: mutant["outcome"] for mutant in line} != {}
    assert (run.report["scope"]["packages"], run.report["scope"]["since"]) == (["test/daily/high"], "HEAD")
    assert {test["package"] for test in run.report["tests"]} == {"test/daily/high"}
    listed = proofmark("run", module, "--since", "HEAD", "--list").stdout.splitlines()
    assert [line.split()[0] for line in listed] == list(run.outcomes)
    own = json.loads(proofmark("audit", run.folder, "--source-root", module, "--json").stdout)["audit"]
    assert any(line.startswith("The changes are those of your checkout") for line in own["checked"])
    interrupted = json.loads(proofmark("audit", cut(run.folder, 2), "--json").stdout)
    assert (interrupted["status"], interrupted["summary"]["unevaluated"]) == ("interrupted", len(line))


def test_the_recipe_for_pull_requests_takes_the_base_branchs_profile(module, tmp_path):
    commit(module, {"proofmark.toml": '[[exclude_mutant]]\npath = "low/low.mbt"\nreason = "the base says so"\n'})
    git(module, "update-ref", "refs/remotes/origin/main", "HEAD")
    commit(module, {"proofmark.toml": "", "low/low.mbt": EDITED})
    recipe = re.search(r"```sh\n(# On a pull request.*?)```", (PROJECT / "docs/ci.md").read_text(), re.DOTALL)[1]
    env = os.environ | {"PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}", "TMPDIR": tmp_path}
    script = recipe.replace("proofmark setup\n", "")
    done = subprocess.run(["sh", "-ec", script], cwd=module, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [comment] = tmp_path.glob("*/comment.md")
    assert "the base says so" in comment.read_text()


def test_with_nothing_to_mutate_the_tests_still_run_and_the_gate_is_met(module):
    write_tree(module, {"README.md": "Words.\n", "low/low.mbt": LOW + "// A remark.\n"})
    run = campaign(module, "--since", "HEAD", "--fail-under", "100")
    for done in (run.process, proofmark("audit", run.folder, "--fail-under", "100")):
        assert done.returncode == 0
        assert done.stdout.startswith("complete: There is nothing to mutate in what has changed since HEAD.")
    assert [test["name"] for test in run.report["tests"]] == ["rest", "less"]


def test_committed_staged_unstaged_and_untracked_changes_count_and_the_base_branch_does_not(module):
    git(module, "branch", "base")
    commit(module, {"low/low.mbt": EDITED})
    git(module, "switch", "-q", "base")
    commit(module, {"high/high.mbt": FILES["high/high.mbt"].replace("text + text", "text + text + text")})
    git(module, "switch", "-q", "-")
    write_tree(module, {"bare/staged.mbt": "fn staged(a : Int) -> Int { a - a }\n"})
    git(module, "add", ".")
    odd = 'bare/-ü "new"\t:(x).mbt'
    write_tree(module, {odd: "fn f(a : Int) -> Int { a * a }", "bare/bare.mbt": "fn g(a : Int) -> Int {\n  a - a\n}"})
    assert selected(module, "base") == SECOND_FUNCTION | {("bare/staged.mbt", 1), (odd, 1), ("bare/bare.mbt", 2)}


def test_a_renamed_file_has_only_its_edits(module):
    (module / "low/low.mbt").unlink()
    assert selected(write_tree(module, {"low/other.mbt": LOW})) == set()
    assert selected(write_tree(module, {"low/other.mbt": EDITED})) == {("low/other.mbt", 6)}


def test_line_endings_are_no_change(module):
    assert selected(write_tree(module, {"low/low.mbt": EDITED.replace("\n", "\r\n").rstrip()})) == SECOND_FUNCTION


@pytest.mark.parametrize("ending", ["\r", "\u2028", "\u2029"])
def test_lines_are_counted_as_the_compiler_counts_them(module, ending):
    assert selected(write_tree(module, {"low/low.mbt": (ending + EDITED).encode()})) == {("low/low.mbt", 7)}


def test_files_that_are_not_text_or_are_ignored_do_no_harm(module):
    commit(module, {"picture.bin": b"\xff\0", "low/old.mbt": b"// caf\xe9\n", ".gitignore": "made.mbt\n"})
    (module / "low/old.mbt").unlink()
    write_tree(
        module, {"picture.bin": b"\xfe\0", "low/made.mbt": "fn f(a : Int) -> Int { a * a }", "low/low.mbt": EDITED}
    )
    assert selected(module) == SECOND_FUNCTION


def test_a_source_root_below_the_top_of_its_repository(tmp_path):
    commit(tmp_path, {f"{folder}/{name}": text for name, text in FILES.items() for folder in ("a b", "other")})
    write_tree(tmp_path, {"a b/low/low.mbt": EDITED, "other/bare/bare.mbt": ""})
    assert selected(tmp_path / "a b") == SECOND_FUNCTION


def test_a_link_and_a_submodule_are_unchanged_until_their_files_change(module):
    commit(module / "inner", {"moon.pkg": "", "inner.mbt": "fn f(a : Int) -> Int { a * a }\n"})
    (module / "bare/link.mbt").symlink_to("../low/low.mbt")
    assert selected(commit(module, {})) == set()
    write_tree(module, {"low/low.mbt": EDITED, "inner/inner.mbt": "fn f(a : Int) -> Int { a - a }\n"})
    assert selected(module) == SECOND_FUNCTION | {("bare/link.mbt", 6), ("inner/inner.mbt", 1)}


def test_the_users_settings_change_nothing(module):
    commit(module, {".gitattributes": "*.mbt diff=blind\n"})
    settings = {"diff.noprefix": "true", "color.ui": "always", "diff.external": "true", "diff.blind.textconv": "true"}
    for name, value in (settings | {"diff.context": "9", "core.abbrev": "4", "core.quotepath": "true"}).items():
        git(module, "config", name, value)
    git(module, "update-index", "--assume-unchanged", "low/low.mbt")
    assert selected(write_tree(module, {"low/low.mbt": EDITED})) == SECOND_FUNCTION


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"low/low.mbt": LOW.replace("less(1, 2)", "less(1, 3)")}),
        ({}, {"low/low.mbt": LOW.replace('test "less"', '#skip\ntest "less"')}),
        ({}, {"low/low.mbt": LOW.partition("test")[0]}),
        ({}, {"low/new_test.mbt": "test { }\n"}),
        ({"low/a_wbtest.mbt": "fn helper() -> Int { 1 }\n"}, {"low/a_wbtest.mbt": "fn helper() -> Int { 2 }\n"}),
        ({"low/a_test.mbt": "test { }\n"}, {"low/a_test.mbt": None}),
        (
            {"low/doc.mbt": DOCUMENTED.partition("pub")[0] + "fn f() -> Unit { }\n"},
            {"low/doc.mbt": "fn f() -> Unit { }\n"},
        ),
        ({}, {"low/README.mbt.md": "```mbt check\ntest { }\n```\n"}),
        ({"low/__snapshot__/a.txt": b"\xff"}, {"low/__snapshot__/a.txt": b"\xfe"}),
    ],
)
def test_a_changed_test_selects_its_package(tmp_path, before, after):
    root = commit(tmp_path, FILES | before)
    for name, content in after.items():
        (root / name).unlink() if content is None else write_tree(root, {name: content})
    assert selected(root) == ALL_OF_LOW


def test_prose_around_a_test_selects_nothing(tmp_path):
    guide = "```mbt check\ntest { }\n```\n"
    root = commit(tmp_path, FILES | {"low/low.mbt": DOCUMENTED, "low/README.mbt.md": guide})
    write_tree(root, {"low/low.mbt": "/// Words.\n" + DOCUMENTED, "low/README.mbt.md": "Words.\n\n" + guide})
    assert selected(root) == set()


def test_the_scope_counts_what_is_passed_over(module):
    profile = MutationProfile(exclude_mutant=(ExcludedMutant("bare/bare.mbt", "a reason"),))
    found = inventory(write_tree(module, {"low/low.mbt": EDITED}), profile=profile)
    assert [(each.what, each.count) for each in found.left_out] == [("files", 2), ("mutants", 2), ("packages", 2)]
    assert found.unmatched == ()


@pytest.mark.parametrize("revision", ["--all", "--output=made", "^HEAD", "HEAD..HEAD", "", "no\nsuch", "\udcff"])
def test_a_revision_is_only_ever_a_name(module, revision):
    with pytest.raises(ProofmarkError, match="git knows no revision"):
        inventory(module, revision)


def test_a_shallow_clone_gets_a_fetch_command_that_works(module, tmp_path):
    git(module, "branch", "base")
    commit(module, {"low/low.mbt": EDITED})
    git(tmp_path, "clone", "--depth", "1", module.as_uri(), "clone")
    with pytest.raises(ProofmarkError, match="shallow clone") as refused:
        inventory(tmp_path / "clone", "origin/base")
    assert str(refused.value).endswith(FETCH_HISTORY)
    subprocess.run(FETCH_HISTORY, shell=True, cwd=tmp_path / "clone", check=True, capture_output=True)
    assert selected(tmp_path / "clone", "origin/base") == SECOND_FUNCTION


def test_a_folder_outside_git_is_refused(tmp_path):
    with pytest.raises(ProofmarkError, match="needs a git repository"):
        inventory(write_tree(tmp_path, FILES))


texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"\n"]), max_size=12)


@given(texts, texts)
def test_the_lines_that_count_as_unchanged_were_there_in_that_order(old, new):
    changed = changed_lines(b"".join(old), b"".join(new))
    remaining = iter(old)
    assert all(line in remaining for number, line in enumerate(new, 1) if number not in changed)
    assert (changed == sorted(changed), bool(changed)) == (True, old != new)
