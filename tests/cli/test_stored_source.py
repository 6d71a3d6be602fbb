"""What a campaign stores of its source root, and what `--source-root` makes of it."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace as amend

from auditor.policy.expectations import check_checkout
from auditor.policy.terms import Examination
from auditor.rules.source import check_stored_source
from cli.wiring.conduct import Order, snapshot_of
from collectors.source.snapshot import recheck_snapshot, take_snapshot
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.module import build_inputs, is_compiler_input
from tests.support.collecting import committed, file_of, git, stored_bytes, write

BUILT = {
    "moon.mod.json": '{"name": "me/m", "source": "src", "deps": {"me/local": {"path": "local"}}}',
    "local/moon.mod": 'name = "me/local"',
    **dict.fromkeys(["src/moon.pkg", "src/a.mbt", "src/__snapshot__/deep/x.txt", "local/moon.pkg", "local/l.mbt"], ""),
}
FETCHED = {".mooncakes/u/d/moon.mod": 'name = "u/d"', ".mooncakes/u/d/moon.pkg": "", ".mooncakes/u/d/d.mbt": ""}
UNBUILT = ["notes.mbt", "__snapshot__/db.txt", "other/moon.mod", "other/moon.pkg", "other/o.mbt"]
TRACKED = dict.fromkeys(["outside/moon.pkg", "outside/o.mbt", *(f"src/old/{path}" for path in UNBUILT)], "unread")
PRIVATE = {f"src/private/{path}": "unread" for path in UNBUILT}
IGNORE = {".gitignore": "private/\n.mooncakes/\ngenerated.mbt\n"}


def recorded(root):
    return snapshot_of(Order(MutationProfile(), root), salt=b"")


def findings(source):
    evidence = SimpleNamespace(started=Order(MutationProfile(), None).started)
    return [finding.code for finding in check_stored_source(evidence, source)]


def objections(source, root):
    found = Examination()
    yours = take_snapshot(root, is_compiler_input, b"", (), build_inputs, like=source).source
    check_checkout(source, yours, MutationProfile(), found)
    return [finding.code for finding in found.objections]


@pytest.fixture
def root(tmp_path):
    return write(committed(tmp_path / "root", BUILT | TRACKED | IGNORE), PRIVATE | FETCHED)


def test_only_the_packages_of_the_module_and_its_dependencies_are_stored(root, tmp_path):
    snapshot = recorded(root)
    source = snapshot.source
    assert source.contents.keys() == (BUILT | FETCHED).keys()
    assert source.files.keys() == (BUILT | FETCHED | TRACKED | IGNORE).keys()
    assert b"unread" not in stored_bytes(source)
    assert (findings(source), source.origin.uncommitted, recheck_snapshot(snapshot).changes) == ([], (), {})
    git(tmp_path, "clone", "-q", "root", "clone")
    assert objections(source, write(tmp_path / "clone", FETCHED)) == []


def test_an_ignored_file_in_a_package_is_source_that_the_commit_lacks(root):
    clean = recorded(root).source
    source = recorded(write(root, {"src/generated.mbt": "fn"})).source
    assert (source.contents["src/generated.mbt"].data, source.origin.uncommitted) == (b"fn", ("src/generated.mbt",))
    assert objections(clean, root) == ["checkout-differs"]
    assert objections(amend(source, origin=clean.origin), root) == ["origin-false"]


@pytest.mark.parametrize("files", [{"moon.mod.json": "{"}, {"src/old/other/.gitignore": "moon.mod"}])
def test_the_audit_needs_what_the_run_stored_however_odd_the_manifests(tmp_path, files):
    assert findings(recorded(write(tmp_path, BUILT | TRACKED | files)).source) == []


def test_no_input_may_be_withheld_and_no_other_module_passed_off_as_a_package(root):
    source = recorded(root).source
    for path in source.contents:
        others = {each: blob for each, blob in source.contents.items() if each != path}
        assert "source-withheld" in findings(amend(source, contents=others)), path
    padding = {f"src/old/other/{name}": Blob.of(b"unread") for name in ("moon.pkg", "o.mbt")}
    assert findings(amend(source, contents=source.contents | padding)) == ["source-withheld"]


def test_a_source_as_the_first_release_recorded_it_still_matches_its_checkout(root):
    git(root, "update-index", "--skip-worktree", ".gitignore")
    write(root, {".gitignore": IGNORE[".gitignore"] + "\n", ".env": "hunter2", "src/generated.mbt": ""})
    wide = take_snapshot(root, is_compiler_input, b"").source
    listing = Blob.of(encode(wide.files | {".env": file_of("hunter2")}))
    source = amend(wide, listing=listing, origin=amend(wide.origin, uncommitted=(".env",), compared=False))
    assert source.contents.keys() >= PRIVATE.keys()
    assert (findings(source), objections(source, root)) == ([], [])
    assert objections(amend(source, origin=amend(source.origin, uncommitted=())), root) == ["origin-false"]
