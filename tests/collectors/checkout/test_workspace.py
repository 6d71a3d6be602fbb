"""Checkouts: what they hold, how they are measured and put back, and that the user's tree stays as it is."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from collectors.checkout import contents, copying, watch
from collectors.executor import Executor
from collectors.source.snapshot import recheck_snapshot
from ledger.chain import digest
from profiles.model.blob import Blob
from profiles.model.source import tree_identity, written
from tests.support.collecting import (
    command,
    committed,
    file_of,
    git,
    run_in_place,
    shell,
    site_of,
    snapshot_of,
    state_of,
    stored_bytes,
    write,
)

FILES = {".gitignore": "data.txt\n_build\n", "a.mbt": "one", "lib/b.mbt": "two", "data.txt": "hunter2", "_build/o": ""}
DESCRIBE = "find . -printf '%p %y %m %l\n' | sort; cat a.mbt lib/b.mbt data.txt"


@pytest.fixture(params=["walked", "watched"])
def measuring(request, monkeypatch):
    if request.param == "watched":
        monkeypatch.setattr(contents, "FEWEST_WATCHED", 0)


@pytest.fixture
def snapshot(tmp_path):
    root = committed(tmp_path / "source", FILES)
    (root / "empty").mkdir()
    (root / "link").symlink_to("a.mbt")
    before = state_of(root)
    yield snapshot_of(root)
    assert state_of(root) == before


@pytest.fixture
def site(snapshot, measuring):
    with Executor(snapshot, {}) as site:
        yield site


@pytest.mark.parametrize("checkout", ["empty", "fresh", "restored", "shared"])
def test_an_unpolluted_checkout_has_the_planned_identity(site, snapshot, checkout):
    overlay = {"a.mbt": Blob.of(b"ONE"), "new/c.mbt": Blob.of(b"three"), "link": Blob.of(b"plain")}
    source = None if checkout == "empty" else snapshot.source
    result = site.run(shell("cat a.mbt link new/c.mbt; test ! -e _build", checkout=checkout, overlay=overlay))
    assert (result.succeeded, result.stdout.text, result.changes) == (True, "ONEplainthree", {})
    assert result.input_tree == tree_identity(source, written(overlay))


def test_a_restored_checkout_is_reused_and_forgets_every_kind_of_pollution(site, snapshot):
    pristine = site.run(shell(DESCRIBE, checkout="fresh")).stdout.text
    assert pristine.endswith("onetwohunter2")
    for pollution in (
        "test ! -e marker && touch marker",
        "rm data.txt",
        "printf hunter3 > data.txt",
        "cp -p a.mbt {tmp}/t; printf ONE > a.mbt; touch -r {tmp}/t a.mbt",
        "chmod 755 a.mbt; rm link; ln -s lib link",
        "rm -r lib empty; ln -s {tmp} lib",
        "rm a.mbt; mkdir -p a.mbt/deep .git _build/x; touch a.mbt/deep/f .git/f; mkfifo pipe",
        "touch \"$(printf 'caf\\351')\"",
        "touch lib/x; chmod 500 lib",
        "rm -r {root}",
        "rm -r {root}; ln -s {tmp} {root}",
        "touch x; chmod 500 .",
        "ln lib/b.mbt {tmp}/hard; printf TWO > {tmp}/hard",
        "mv lib moved; printf TWO > moved/b.mbt",
    ):
        polluted = site.run(shell(pollution, checkout="restored", overlay={"lib/new/c.mbt": Blob.of(b"")}))
        assert polluted.succeeded and polluted.changes and stored_bytes(polluted), pollution
        after = site.run(shell(DESCRIBE, checkout="restored"))
        assert (after.stdout.text, after.input_tree) == (pristine, tree_identity(snapshot.source, {})), pollution
    untouched = shell("stat -c %i%z .gitignore; touch marker", checkout="restored")
    assert site.run(untouched).stdout == site.run(untouched).stdout


@pytest.mark.parametrize("checkout", ["fresh", "restored"])
def test_a_command_that_reads_only_stored_files_gets_no_others(site, snapshot, checkout):
    for stored_only, listing in [(True, "a.mbt lib"), (False, "a.mbt data.txt empty lib link")] * 2:
        result = site.run(shell("echo *; cat lib/b.mbt; rm a.mbt", checkout=checkout, stored_only=stored_only))
        assert (result.stdout.text, result.changes) == (f"{listing}\ntwo", {"a.mbt": None})
        assert result.input_tree == tree_identity(snapshot.source, {})


def test_a_stored_link_still_leads_to_a_file_that_is_not_stored(tmp_path):
    (write(tmp_path, {"other/text": "one"}) / "a.mbt").symlink_to("other/text")
    with site_of(tmp_path) as site:
        assert site.run(command("cat", "a.mbt", checkout="fresh", stored_only=True)).stdout.text == "one"


def test_a_checkout_that_became_a_link_is_given_up_and_not_restored_through_it(site, tmp_path):
    precious = write(tmp_path / "precious", {"work": "kept"})
    before = state_of(precious)
    site.run(shell(f"rm -r {{root}}; ln -s {precious} {{root}}", checkout="restored"))
    assert site.run(command("cat", "a.mbt", checkout="restored")).stdout.text == "one"
    assert state_of(precious) == before


def test_folders_and_watches_do_not_pile_up(snapshot, measuring, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(write(tmp_path / "scratch", {})))
    descriptors = psutil.Process().num_fds()
    with Executor(snapshot, {}) as site:
        site.run(command("true", checkout="fresh"))
        site.run(shell("chmod 500 lib", checkout="restored"))
        assert site.run(command("true", checkout="restored", overlay={"../out": Blob.of(b"")})).error
        assert not list(tmp_path.glob("scratch/**/a.mbt"))
        for checkout in ("restored", "shared"):
            assert site.run(shell("touch ~/x", checkout=checkout)).succeeded
    assert (watch._taken, psutil.Process().num_fds()) == ({}, descriptors)


def test_a_pipe_in_the_source_is_not_copied(tmp_path):
    os.mkfifo(write(tmp_path, {"a": ""}) / "pipe")
    with site_of(tmp_path) as site:
        assert site.run(command("ls", checkout="fresh")).stdout.text == "a\n"


def test_in_place_build_folders_and_the_runs_own_are_not_measured(tmp_path):
    snapshot = snapshot_of(committed(tmp_path, {"a/_build/tracked": "", "b/_build": ""}), skip=[tmp_path / "evidence"])
    script = "mkdir _build evidence; for path in _build/o evidence/o a/_build/o b/_build; do echo > $path; done"
    assert list(run_in_place(snapshot, script).changes) == ["a/_build/o", "b/_build"]


def test_the_users_own_tree_has_the_identity_of_its_snapshot(snapshot):
    result = run_in_place(snapshot, "true")
    assert (result.input_tree, result.changes) == (tree_identity(snapshot.source, {}), {})


def test_threads_never_see_each_others_files(site, snapshot):
    def run(number):
        overlay = {"a.mbt": Blob.of(b"%03d" % number)}
        result = site.run(shell("test ! -e m && touch m && cat a.mbt", checkout="restored", overlay=overlay))
        assert result.input_tree == tree_identity(snapshot.source, written(overlay))
        return int(result.stdout.text)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(40))) == list(range(40))


def test_shared_commands_build_on_each_other_and_their_identities_chain(site, snapshot):
    so_far, outputs = {}, []
    for script, overlay in (
        ("echo kept > {tmp}/note; echo built > out; printf ONE > a.mbt; rm link", {}),
        ("cat {tmp}/note out; printf one > a.mbt; cp data.txt copy; echo >> data.txt", {"doc/x": Blob.of(b"x")}),
        ("rm out doc/x; printf hunter2 > data.txt; ln -s a.mbt link", {}),
        ("rm data.txt", {}),
        ("true", {}),
    ):
        result = site.run(shell(script, checkout="shared", overlay=overlay))
        so_far |= written(overlay)
        assert result.succeeded
        assert result.input_tree == tree_identity(snapshot.source, so_far)
        assert digest(b"hunter2").encode() not in stored_bytes(result)
        so_far |= result.changes
        outputs.append(result)
    assert outputs[0].changes.keys() == {"a.mbt", "link", "out"}
    assert outputs[1].stdout.text == "kept\nbuilt\n"
    assert outputs[1].changes["a.mbt"] == file_of("one")
    assert outputs[1].changes["data.txt"].digest != digest(b"hunter2\n")


@pytest.mark.parametrize("checkout", ["fresh", "restored", "shared", "in_place"])
@pytest.mark.parametrize("path", ["a.mbt", "data.txt"])
@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("new")], ids=["removed", "rewritten"])
def test_a_source_that_changed_after_its_snapshot_shows_in_the_identity(tmp_path, checkout, path, change):
    snapshot = snapshot_of(write(tmp_path, FILES))
    change(tmp_path / path)
    with Executor(snapshot, {}) as site:
        result = (
            run_in_place(snapshot, "true") if checkout == "in_place" else site.run(command("true", checkout=checkout))
        )
    assert (result.succeeded, result.changes) == (True, {})
    assert result.input_tree != tree_identity(snapshot.source, {})


@pytest.mark.parametrize("kind", ["plain", "subfolder", "worktree"])
def test_the_shared_checkout_has_a_repository_of_its_own(tmp_path, kind):
    root = main = committed(tmp_path / "main", {"a": "1", "sub/a": "1", ".gitignore": "*.log\n"})
    if kind == "worktree":
        root = tmp_path / "linked"
        git(main, "worktree", "add", "-q", str(root))
        git(root, "commit", "-qm", "Second", "--allow-empty")
    elif kind == "subfolder":
        root = main / "sub"
    head = git(root, "rev-parse", "HEAD")
    before = state_of(tmp_path)
    script = "touch x.log; git status --short; git rev-parse HEAD; echo 2 > a; git add a; git tag t"
    with site_of(root) as site:
        result = site.run(shell(script, checkout="shared"))
    assert (result.succeeded, result.stdout.text, list(result.changes)) == (True, head, ["a", "x.log"])
    assert state_of(tmp_path) == before


@pytest.mark.parametrize("checkout", ["restored", "shared"])
def test_no_link_leads_a_write_to_the_users_files(tmp_path, checkout):
    root = write(tmp_path / "root", {"own": "own ", ".gitignore": "up"})
    write(tmp_path, {"fixtures/a.mbt": "outer ", "fixtures/data": "data "})
    (tmp_path / "fixtures/back").symlink_to(root / "own")
    links = {"absolute": root / "own", "around": "../root/own", "a.mbt": "../fixtures/a.mbt", "folder": "../fixtures"}
    links |= {"here": ".", "up": "..", "loop": "loop", "dangling": "../absent", "through": "here/../root/own"}
    for path, target in links.items():
        (root / path).symlink_to(target)
    before, snapshot = state_of(tmp_path), snapshot_of(root)
    reading = shell("cat absolute around through here/own a.mbt folder/data", checkout=checkout)
    targets = "absolute around through here/own a.mbt folder/data folder/back folder/new up/root/own dangling"
    with Executor(snapshot, {}) as site:
        read = site.run(reading)
        wrote = site.run(shell(f"for path in {targets}; do echo x >> $path; done", checkout=checkout))
        if checkout == "restored":
            assert site.run(reading).input_tree == read.input_tree
        behind = site.run(command("true", checkout=checkout, overlay={"folder/a.mbt": Blob.of(b"")}))
    assert (read.stdout.text, read.input_tree) == ("own own own own outer data ", tree_identity(snapshot.source, {}))
    assert list(wrote.changes) == (["own"] if checkout == "shared" else ["a.mbt", "own"])
    assert "behind a link" in behind.error
    assert state_of(tmp_path) == before


def test_a_link_to_a_huge_folder_outside_dangles(tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "LINKED_FILES", 2)
    write(tmp_path, {"huge/1": "", "huge/2": "", "huge/3": "", "root/a": ""})
    (tmp_path / "root/data").symlink_to("../huge")
    with site_of(tmp_path / "root") as site:
        assert site.run(shell("test -L data && test ! -e data", checkout="fresh")).succeeded


@pytest.mark.parametrize("checkout", ["fresh", "restored", "shared"])
def test_installed_packages_are_there_to_use(tmp_path, checkout):
    root = committed(tmp_path, {".gitignore": "node_modules/\n", "node_modules/p/run": "#!/bin/sh\necho ran\n"})
    (root / "node_modules/p/run").chmod(0o755)
    (root / "node_modules/run").symlink_to("p/run")
    before, snapshot = state_of(root), snapshot_of(root)
    with Executor(snapshot, {}) as site:
        for _ in range(2):
            result = site.run(shell("node_modules/run; touch node_modules/p/cache", checkout=checkout))
            assert (result.stdout.text, result.changes) == ("ran\n", {})
            assert result.input_tree == tree_identity(snapshot.source, {})
        if checkout == "restored":
            site.run(command("rm", "node_modules", checkout=checkout))
            assert site.run(command("node_modules/run", checkout=checkout)).succeeded
    assert state_of(root) == before


def use_read_only_source():
    with tempfile.TemporaryDirectory() as folder:
        tempfile.tempdir = str(write(Path(folder, "scratch"), {}))
        root = committed(Path(folder, "source"), {"lib/a.mbt": "one", ".gitignore": "closed\n", "closed/x": ""})
        for path, mode in {"lib/a.mbt": 0o444, "lib": 0o555, "closed": 0, "": 0o555}.items():
            (root / path).chmod(mode)
        with pytest.raises(PermissionError):
            (root / "lib/a.mbt").write_text("modes must bind this process")
        before, snapshot = state_of(root), snapshot_of(root)
        overlay = {"lib/a.mbt": Blob.of(b"two")}
        with Executor(snapshot, {}) as site:
            for checkout in ("fresh", "restored", "restored", "shared"):
                script = "cat lib/a.mbt; mkdir -p d/e {tmp}/d; touch d/e/f {tmp}/d/f; chmod 0 d/e d {tmp}/d"
                result = site.run(shell(script, checkout=checkout, overlay=overlay))
                assert (result.succeeded, result.stdout.text) == (True, "two"), result
                assert result.input_tree == tree_identity(snapshot.source, written(overlay))
        assert not any(Path(folder, "scratch").iterdir())
        assert (recheck_snapshot(snapshot).changes, state_of(root)) == ({}, before)


def test_a_read_only_source_is_mutated_and_cleaned_up_by_an_ordinary_user():
    # Root gives up its capabilities and not its id, because the interpreter may lie in its closed home.
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    script = f"from {__name__} import use_read_only_source; use_read_only_source()"
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [*unprivileged, sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
