"""The list of uncommitted edits comes from the bytes, whatever git has been told."""

import os
import shutil

import pytest

from ledger.chain import digest
from tests.support.collecting import committed, git, snapshot_of, state_of, stored_bytes, with_submodule, write


def uncommitted(root):
    return snapshot_of(root).source.origin.uncommitted


def marked(flag):
    def hide(root):
        git(root, "update-index", flag, "a")
        write(root, {"a": "2"})

    return hide


def stale_status(root):
    git(root, "config", "core.trustctime", "false")
    os.utime(root / "a", (1, 1))
    git(root, "update-index", "--refresh")
    os.utime(write(root, {"a": "2"}) / "a", (1, 1))


def no_modes(root):
    git(root, "config", "core.fileMode", "false")
    (root / "a").chmod(0o755)


def clean_filter(root):
    git(root, "config", "filter.undo.clean", "touch .git/filtered; printf 1")
    write(root, {".git/info/attributes": "a filter=undo\n", "a": "2"})


def own_attributes(root):
    write(root, {".git/info/attributes": "lines text\n", "lines": "1\r\n"})
    git(root, "add", "lines")


def replaced_commit(root):
    first = git(root, "rev-parse", "HEAD").strip()
    git(write(root, {"a": "2"}), "commit", "-qam", "Second")
    git(root, "replace", first, "HEAD")
    git(root, "reset", "-q", "--soft", first)


def own_exclusion(root):
    write(root, {".git/info/exclude": "new\n", "new/conftest.py": ""})


def own_excludes_file(root):
    git(root, "config", "core.excludesFile", str(write(root.parent, {".gitignore": "new\n"}) / ".gitignore"))
    write(root, {"new": ""})


def self_ignoring_folder(root):
    write(root, {"new/.gitignore": "*\n"})


@pytest.mark.parametrize(
    ("hide", "path"),
    [
        (marked("--assume-unchanged"), "a"),
        (marked("--skip-worktree"), "a"),
        (stale_status, "a"),
        (no_modes, "a"),
        (clean_filter, "a"),
        (own_attributes, "lines"),
        (replaced_commit, "a"),
        (own_exclusion, "new"),
        (own_excludes_file, "new"),
        (self_ignoring_folder, "new/.gitignore"),
    ],
)
def test_an_edit_that_git_status_does_not_show_is_uncommitted(tmp_path, hide, path):
    root = committed(tmp_path / "root", {"a": "1", "lines": "1\n"})
    hide(root)
    before = state_of(tmp_path)
    assert uncommitted(root) == (path,)
    assert state_of(tmp_path) == before
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_conversions_that_the_commit_declares_are_no_edits(tmp_path, object_format):
    rules = "*.bat eol=crlf\nauto* text=auto\nid ident\nwide working-tree-encoding=UTF-16LE\n*.bin filter=lfs -text\n"
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest(b'large')}\nsize 5\n"
    files = {"a.bat": "1\n", "auto": "1\n", "auto-binary": "\0\n", "plain": "1\n", "id": "$Id$", "wide": "w\0"}
    files |= {"fetched.bin": pointer, "pointer.bin": pointer, "edited.bin": pointer, "edited.bat": "1\n"}
    git(write(tmp_path, {".gitattributes": rules}), "init", "-q", f"--object-format={object_format}")
    root = write(tmp_path / "sub", files)
    (root / "link").symlink_to("./auto")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "First")
    for name in ("a.bat", "id"):
        (root / name).unlink()
        git(root, "checkout", name)
    assert (root / "a.bat").read_bytes() == b"1\r\n"
    write(root, {"auto": "1\r\n", "fetched.bin": "large"})
    assert uncommitted(root) == ()
    write(root, {"auto-binary": "\0\r\n", "plain": "1\r\n", "edited.bin": "LARGE", "edited.bat": "2\r\n"})
    (root / "link").unlink()
    write(root, {"link": "./auto"})
    assert uncommitted(root) == ("auto-binary", "edited.bat", "edited.bin", "link", "plain")
    git(root, "config", "core.autocrlf", "true")
    assert "plain" not in uncommitted(root)


def test_a_submodule_is_compared_with_the_commit_that_names_it(tmp_path):
    root = with_submodule(tmp_path)
    git(root, "config", "submodule.lib.ignore", "all")
    assert uncommitted(write(root, {"lib/run.log": ""})) == ()
    git(write(root / "lib", {"l": "2", "new": ""}), "commit", "-qam", "Moved on")
    assert uncommitted(root) == ("lib/l", "lib/new")
    shutil.rmtree(root / "lib")
    assert uncommitted(root) == ("lib",)
    assert uncommitted(write(root / "lib", {}).parent) == ()


def test_only_the_commits_own_rules_keep_an_ignored_file_from_counting(tmp_path):
    committed(tmp_path, {".gitignore": "*.log\n*.mbt\n.mooncakes\n", "sub/a": ""})
    files = {"only/a.log": "", "cache/.gitignore": "*\n", "cache/CACHEDIR.TAG": "", ".mooncakes/d/d.mbt": ""}
    root = write(tmp_path / "sub", files)
    assert uncommitted(root) == ()
    write(tmp_path, {".gitignore": "*.log\n*.mbt\n.mooncakes\nhidden\n", "sub/hidden": "hunter2", "sub/built.mbt": ""})
    source = snapshot_of(root).source
    assert source.origin.uncommitted == ("built.mbt", "hidden")
    assert digest(b"hunter2").encode() not in stored_bytes(source)


def test_a_committed_file_stays_source_when_it_is_ignored_and_dropped_from_the_index(tmp_path):
    root = committed(tmp_path, {"a": "1"})
    git(write(root, {".git/info/exclude": "a\n"}), "rm", "-q", "--cached", "a")
    source = snapshot_of(root).source
    assert (list(source.files), source.origin.uncommitted) == (["a"], ())


def test_a_tracked_source_root_below_an_ignored_folder(tmp_path):
    committed(tmp_path, {"vendor/deep/a": ""})
    source = snapshot_of(write(tmp_path, {".gitignore": "vendor\n", "vendor/deep/b": ""}) / "vendor/deep").source
    assert (list(source.files), source.origin.prefix) == (["a"], "vendor/deep/")
