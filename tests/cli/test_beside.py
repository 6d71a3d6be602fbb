"""Dependencies that lie outside the source root."""

import json
import shutil

import pytest

from cli.wiring.conduct import Order, snapshot_of
from collectors.cluster.parcel import pack, unpack
from collectors.source.outside import as_restored
from collectors.source.snapshot import recheck_snapshot
from ledger.errors import ProofmarkError
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.mutants.narrowing import module_of
from profiles.moonbit.toolchains.native.scaffolding import scaffolding
from tests.support.collecting import committed, git, write
from tests.support.running import proofmark
from tests.support.runs.beside import LIB, MEMBER, UNREAD, WORKSPACE, run_beside

OPTIONS = Options(platform="linux")
OF_LIB = {f"{LIB}/{path}" for path in ("moon.mod.json", "src/moon.pkg", "src/two.mbt")}
OF_MEMBER = {f"{MEMBER}/{path}" for path in ("moon.mod", "moon.pkg", "zero.mbt")}


def recorded(root, since=None, **more):
    return snapshot_of(Order(MutationProfile(), root, Options(platform="linux", since=since), **more), salt=b"")


def manifests_for_moon(root):
    return {path: blob.text for path, blob in scaffolding(module_of(recorded(root).source, OPTIONS)).items()}


def needing(**paths):
    return json.dumps({"name": "u/app", "deps": {f"u/{name}": {"path": str(path)} for name, path in paths.items()}})


@pytest.fixture
def top(tmp_path):
    return committed(tmp_path / "top", WORKSPACE)


@pytest.mark.parametrize("toolchain", ["embedded", "native"])
def test_a_campaign_builds_them_and_mutates_only_the_module(toolchain, moon_home, tmp_path_factory):
    run = run_beside(tmp_path_factory.getbasetemp(), moon_home if toolchain == "native" else None)
    assert (run.report["status"], run.report["scope"]["toolchain"]) == ("complete", toolchain)
    found = [(mutant["path"], mutant["original"], mutant["outcome"]) for mutant in run.report["mutants"]]
    assert sorted(found) == [("a.mbt", "+", "KILLED"), ("a.mbt", "-", "SURVIVED")]


def test_an_audit_holds_them_to_the_checkout_and_reproduces_without_it(tmp_path_factory, tmp_path):
    run = run_beside(tmp_path_factory.getbasetemp(), None)
    git(tmp_path, "clone", "-q", str(run.root.parent), "clone")
    assert "is at the recorded commit" in proofmark("audit", run.folder, "--source-root", tmp_path / "clone/app").stdout
    write(tmp_path, {"clone/lib/src/two.mbt": ""})
    refused = proofmark("audit", run.folder, "--source-root", tmp_path / "clone/app")
    assert (refused.returncode, f"differ in {LIB}/src/two.mbt" in refused.stdout) == (2, True)
    again = proofmark("audit", run.folder, "--reproduce", 1)
    assert again.returncode == 0, again.stdout + again.stderr


def test_only_their_inputs_are_taken(top, tmp_path):
    snapshot = recorded(top / "app")
    source, own = snapshot.source, {"a.mbt", "a_test.mbt", "moon.mod.json", "moon.pkg"}
    assert source.contents.keys() == own | OF_LIB | OF_MEMBER | {".proofmark/beside/u+other/moon.mod.json"}
    assert source.files.keys() - source.contents.keys() == {".proofmark/beside/moon.work"}
    assert not any(UNREAD in blob.text for blob in source.contents.values())
    assert (source.origin.uncommitted, recheck_snapshot(snapshot).changes) == ((), {})
    on_a_worker = unpack(pack(snapshot), tmp_path / "worker").root
    assert recorded(on_a_worker, gather=as_restored).source.files == source.files


def test_a_module_that_needs_nothing_of_its_workspace_takes_nothing(top):
    assert recorded(top / "member").source.files.keys() == {"moon.mod", "moon.pkg", "zero.mbt"}


def test_a_restored_source_does_not_lead_to_the_auditors_files(top):
    assert recorded(top / "app", gather=as_restored).outside == {}


def test_a_change_during_the_run_is_seen(top):
    snapshot = recorded(top / "app")
    write(top, {"lib/src/two.mbt": "", "member/new.mbt": "", "lib/src/notes.txt": ""})
    assert recheck_snapshot(snapshot).changes.keys() == {f"{LIB}/src/two.mbt", f"{MEMBER}/new.mbt"}
    shutil.rmtree(top / "lib")
    assert recheck_snapshot(snapshot).changes.keys() >= OF_LIB


def test_their_edits_are_uncommitted_and_select_mutants(top):
    assert recorded(top / "app", since="HEAD").source.base.files == {}
    write(top, {"lib/src/two.mbt": "", "member/new.mbt": "", "lib/src/a_test.mbt": "", "other/src/o.mbt": ""})
    (top / "member/zero.mbt").unlink()
    source = recorded(top / "app", since="HEAD").source
    changed = (f"{LIB}/src/two.mbt", f"{MEMBER}/new.mbt", f"{MEMBER}/zero.mbt")
    assert (source.origin.uncommitted, tuple(source.base.files)) == (changed, changed)
    assert take_inventory(MutationProfile(), Options(platform="linux", since="HEAD"), source)[1].mutants


def test_one_outside_the_repository_is_in_no_commit_and_nobodys_change(top, tmp_path):
    root = committed(tmp_path / "alone", {"moon.mod.json": needing(lib=top / "lib")})
    source = recorded(root, since="HEAD").source
    assert (set(source.origin.uncommitted), source.base.files) == (OF_LIB, {})


def test_a_module_may_depend_on_the_one_around_it(top):
    root = write(top / "member/example", {"moon.mod.json": needing(member=".."), "moon.pkg": "", "e.mbt": ""})
    assert recorded(root).outside.keys() == OF_MEMBER


def test_the_workspaces_fetched_modules_replace_the_modules_own(top):
    fetched = {"moon.mod": 'name = "r/d"', "moon.pkg": 'options("native-stub": ["s.c"])', "d.mbt": "new", "s.c": ""}
    write(top / ".mooncakes/r/d", fetched | {"d_test.mbt": UNREAD})
    write(top / "app/.mooncakes/r/d", fetched | {"d.mbt": "old", "stale.mbt": ""})
    write(top, {"member/moon.mod": WORKSPACE["member/moon.mod"] + 'import { "r/d@1.0.0" }'})
    source = recorded(top / "app").source
    assert {path.rpartition("/")[2] for path in source.files if path.startswith(".mooncakes/")} == fetched.keys()
    assert source.contents[".mooncakes/r/d/d.mbt"].text == "new"


def test_moon_is_led_to_them_and_to_those_inside(top):
    written = manifests_for_moon(top / "app")
    assert json.loads(written.pop("moon.mod.json"))["deps"] == {"u/lib": {"path": LIB}, "u/member": "0.1.0"}
    assert written == {
        "moon.work": f'members = [".","./{MEMBER}","./.proofmark/beside/u+other"]\n',
        ".proofmark/beside/u+other/src/.keep": "",
    }
    inside = {"moon.mod.json": needing(lib="lib"), "moon.work": 'members = [".", "member"]'}
    assert manifests_for_moon(write(top, inside)) == {"moon.work": 'members = [".","./member"]\n'}


@pytest.mark.parametrize(
    ("moved", "is_linked", "words"),
    [
        ("lib", False, "The dependency u/lib of u/app cannot be used: ../lib has no moon.mod"),
        ("member", False, "u/member is missing. The member ./member of ../moon.work cannot be used"),
        ("lib", True, "../lib is a link"),
        ("lib/src/two.mbt", True, "../lib/src/two.mbt is a link"),
    ],
)
def test_one_that_is_missing_or_linked_is_named(top, moved, is_linked, words):
    (top / moved).rename(top / "elsewhere")
    if is_linked:
        (top / moved).symlink_to(top / "elsewhere")
    with pytest.raises(ProofmarkError, match=words):
        recorded(top / "app")


def test_a_path_cannot_bring_in_another_module_and_an_unneeded_member_may_be_missing(top):
    shutil.rmtree(top / "other")
    assert recorded(top / "app").source.contents.keys() >= OF_LIB
    with pytest.raises(ProofmarkError, match="holds the module u/member"):
        recorded(write(top / "app", {"moon.mod.json": needing(lib="../member")}))
