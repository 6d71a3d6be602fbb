import os

import pytest

from collectors.process.programs import file_digest, probe
from collectors.source import snapshot as snapshot_module
from collectors.source.snapshot import recheck_snapshot, take_snapshot
from ledger.chain import digest
from ledger.errors import ProofmarkError
from profiles.model.source import File, Origin
from tests.support.collecting import committed, file_of, git, snapshot_of, state_of, stored_bytes, write


def test_a_tree_with_no_git_lists_files_and_modes_and_keeps_only_the_asked_bytes(tmp_path):
    write(tmp_path, {"a.mbt": "fn", "run": "#!", "_build/x.mbt": "", ".proofmark/r/l": "", "out/ledger": ""})
    (tmp_path / "run").chmod(0o755)
    os.mkfifo(tmp_path / "pipe.mbt")
    source = snapshot_of(tmp_path, [tmp_path / "out"]).source
    assert source.files == {"a.mbt": file_of("fn"), "run": file_of("#!", 0o755)}
    assert {path: blob.data for path, blob in source.contents.items()} == {"a.mbt": b"fn"}
    assert (source.origin, source.ignored, source.probes) == (None, None, ())


def test_the_origin_names_the_commit_and_each_uncommitted_edit(tmp_path):
    committed(tmp_path, {"same": "1", "edited": "1", "deleted": "1", "moved": "22"})
    git(tmp_path, "remote", "add", "origin", "https://user:canary@example.invalid/r.git")
    git(tmp_path, "mv", "moved", "arrived")
    write(tmp_path, {"edited": "2", "new/file": "", ".proofmark/r/ledger": "", "out/ledger": ""})
    (tmp_path / "deleted").unlink()
    source = snapshot_of(tmp_path, [tmp_path / "out"]).source
    commit, tree = git(tmp_path, "rev-parse", "HEAD", "HEAD^{tree}").split()
    assert source.origin == Origin(commit, tree, "", ("arrived", "deleted", "edited", "moved", "new/file"), True)
    assert {call.argv[0] for call in source.probes} == {"git"}
    for private in ("canary", "example.invalid", str(tmp_path)):
        assert private.encode() not in stored_bytes(source)


def test_git_changes_nothing_and_runs_no_monitor(tmp_path):
    root = committed(tmp_path / "repository", {"a": "1"})
    monitor = write(tmp_path, {"monitor": f"#!/bin/sh\ntouch '{root}/monitored'\n"}) / "monitor"
    monitor.chmod(0o755)
    git(root, "config", "core.fsmonitor", str(monitor))
    os.utime(root / "a", (1, 1))  # a plain `git status` would now rewrite the index
    before = state_of(root)
    recheck_snapshot(snapshot_of(root))
    assert state_of(root) == before


def test_a_repository_with_no_commit(tmp_path):
    git(write(tmp_path, {"a": ""}), "init", "-q")
    assert snapshot_of(tmp_path).source.origin == Origin(None, None, "", ("a",), True)


def test_a_subfolder_of_a_linked_worktree_reached_through_a_link(tmp_path):
    main = committed(tmp_path / "main", {".gitignore": "*.key\n", "other": "", "my [sub]/a.mbt": "1"})
    git(main, "worktree", "add", "-q", str(tmp_path / "linked"))
    write(tmp_path / "linked", {"other": "edited", "my [sub]/a.mbt": "2", "my [sub]/x.key": "secret"})
    (tmp_path / "door").symlink_to("linked/my [sub]")
    source = snapshot_of(tmp_path / "door").source
    assert (source.origin.prefix, source.origin.uncommitted) == ("my [sub]/", ("a.mbt",))
    assert source.origin.commit == git(main, "rev-parse", "HEAD").strip()
    assert list(source.files) == ["a.mbt"]


def test_a_repository_that_git_cannot_read_is_refused(tmp_path):
    write(committed(tmp_path, {"a": ""}), {".git/index": "spoiled"})
    with pytest.raises(ProofmarkError, match="Run `git status`"):
        snapshot_of(tmp_path)


@pytest.mark.parametrize("with_git", [True, False])
def test_ignored_files_enter_only_as_a_salted_digest(tmp_path, with_git):
    files = {".gitignore": ".env\n.mooncakes/\n_build/\n", ".env": "hunter2", "_build/x.mbt": ""}
    (committed if with_git else write)(tmp_path, files | {".mooncakes/d/d.mbt": "fn", ".mooncakes/d/notes": "n"})
    snapshot = snapshot_of(tmp_path)
    assert list(snapshot.source.files) == [".gitignore", ".mooncakes/d/d.mbt"]
    for private in (".env", digest(b"hunter2"), "notes"):
        assert private.encode() not in stored_bytes(snapshot.source)
    assert take_snapshot(tmp_path, snapshot.keep, b"other").source.ignored != snapshot.source.ignored
    write(tmp_path, {"_build/y": ""})
    assert recheck_snapshot(snapshot).ignored == snapshot.source.ignored
    write(tmp_path, {".env": "hunter3"})
    again = recheck_snapshot(snapshot)
    assert again.changes == {}
    assert again.ignored != snapshot.source.ignored


def test_a_tracked_build_folder_is_source(tmp_path):
    assert list(snapshot_of(committed(tmp_path, {"_build/script": ""})).source.files) == ["_build/script"]


@pytest.mark.parametrize("below", ["work/project", "work/deeper/project", "work"])
def test_a_project_below_a_folder_that_ignores_everything(tmp_path, below):
    committed(tmp_path, {"readme": ""})
    write(tmp_path, {".gitignore" if below == "work" else "work/.gitignore": "*\n"})
    root = write(tmp_path / below, {"a.mbt": "", "data.txt": "", ".gitignore": ".env\n", ".env": "secret"})
    source = snapshot_of(root).source
    assert list(source.files) == [".gitignore", "a.mbt", "data.txt"]
    assert source.origin is None


def test_a_nested_repository_has_its_own_ignore_rules(tmp_path):
    committed(tmp_path, {"a": ""})
    committed(tmp_path / "inner", {".gitignore": ".env\n", ".env": "secret", "b": ""})
    assert list(snapshot_of(tmp_path).source.files) == ["a", "inner/.gitignore", "inner/b"]


def test_installed_packages_are_not_read_but_a_change_to_them_shows(tmp_path):
    files = {".gitignore": ".venv\nnode_modules\n", ".venv/pyvenv.cfg": "", "web/node_modules/p/i.js": "1"}
    snapshot = snapshot_of(committed(tmp_path, files))
    assert list(snapshot.seen) == [".gitignore"]
    write(tmp_path, {".venv/lib/__pycache__/m.pyc": ""})
    assert recheck_snapshot(snapshot).ignored == snapshot.source.ignored
    write(tmp_path, {"web/node_modules/p/i.js": "22"})
    assert recheck_snapshot(snapshot).ignored != snapshot.source.ignored


def test_links_are_entries_of_their_own_and_never_followed(tmp_path):
    root = write(tmp_path / "root", {"lib/tool": "x", "bin/.keep": ""})
    write(tmp_path, {"fixtures/a.mbt": "fn"})
    links = {"bin/tool": "../lib/tool", ".#a.mbt": "me@host.1", "loop.mbt": "loop.mbt", "here": "./"}
    links["a.mbt"] = "../fixtures/a.mbt"
    for path, target in links.items():
        (root / path).symlink_to(target)
    snapshot = snapshot_of(root)
    assert snapshot.source.files == {
        "lib/tool": file_of("x"),
        "bin/.keep": file_of(""),
        **{path: File(digest(target.encode()), len(target), 0o777, link=True) for path, target in links.items()},
    }
    assert {path: blob.data for path, blob in snapshot.source.contents.items()} == {"a.mbt": b"fn"}
    write(tmp_path, {"fixtures/a.mbt": "FN"})
    assert recheck_snapshot(snapshot).changes == {"a.mbt": file_of("FN")}


def test_odd_names_stay_distinct(tmp_path):
    names = ["a%b", "a%0Ab", "a\nb", "caf\u00e9.txt", "cafe\u0301.txt", "-r", ":(top)x", 'q"\\', " "]
    git(write(tmp_path, {name: name for name in names}), "init", "-q")
    source = snapshot_of(tmp_path).source
    assert source.files == {name: file_of(name) for name in names}
    assert source.origin.uncommitted == tuple(sorted(names))


def test_a_name_that_is_not_utf8_is_refused_unless_git_ignores_it(tmp_path):
    write(tmp_path, {os.fsdecode(b"caf\xe9.txt"): ""})
    with pytest.raises(ProofmarkError, match=r"caf\\xe9.txt.* not UTF-8"):
        snapshot_of(tmp_path)
    assert snapshot_of(write(tmp_path, {".gitignore": "*.txt"})).source.ignored


def test_the_recheck_sees_each_kind_of_change(tmp_path):
    snapshot = snapshot_of(write(tmp_path, {"forged": "1", "mode": "", "gone": "", "touched": ""}))
    times = (tmp_path / "forged").stat()
    write(tmp_path, {"forged": "2", "new": "", "touched": ""})
    os.utime(tmp_path / "forged", ns=(times.st_atime_ns, times.st_mtime_ns))
    (tmp_path / "mode").chmod(0o600)
    (tmp_path / "gone").unlink()
    expected = {"forged": file_of("2"), "mode": file_of("", 0o600), "gone": None, "new": file_of("")}
    assert recheck_snapshot(snapshot).changes == expected


def test_bad_roots_and_oversized_sources_are_refused(tmp_path, monkeypatch):
    with pytest.raises(ProofmarkError, match="is not a folder"):
        snapshot_of(tmp_path / "absent")
    monkeypatch.setattr(snapshot_module, "KEPT_FILE_BYTES", 1)
    with pytest.raises(ProofmarkError, match=r"a\.mbt is larger than"):
        snapshot_of(write(tmp_path, {"a.mbt": "12"}))


def test_a_probe_names_its_program_and_hides_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_DEPLOY", "canary")
    tool = write(tmp_path, {"tool": '#!/bin/sh\necho "v1$ACME_DEPLOY"; exit 3\n'}) / "tool"
    tool.chmod(0o755)
    call, output = probe([tool, "--version"])
    assert (call.argv, call.exit_code, output) == (("tool", "--version"), 3, b"v1\n")
    assert call.executable == digest(tool.read_bytes())
    assert probe([tmp_path / "absent"])[0].exit_code is None
    write(tmp_path, {"tool": tool.read_text().replace("v1", "v2")})
    assert file_digest(tool) == digest(tool.read_bytes())
