"""A check sees in its copy what it would see in the checkout, and reaches nothing of the user's through it."""

import os
import subprocess

import pytest

from collectors.checkout import copying
from tests.support.collecting import committed, git, shell, site_of, state_of, with_submodule, write

COPIES = pytest.mark.parametrize(
    "copy", [{"checkout": "shared"}, {"checkout": "fresh", "with_repository": True}], ids=["shared", "fresh"]
)


def in_copy(root, script, **copy):
    with site_of(root) as site:
        return site.run(shell(script, **(copy or {"checkout": "shared"})))


def same_in_both(root, script, **copy):
    result = in_copy(root, f"set -e; {script}", **copy)
    assert result.succeeded, (result.error, result.stderr.text)
    assert result.stdout.text == subprocess.check_output(["sh", "-ec", script], cwd=root, text=True)
    return result.stdout.text


@COPIES
@pytest.mark.parametrize("in_worktree", [False, True])
def test_submodules_and_nested_repositories_are_there(tmp_path, copy, in_worktree):
    root = with_submodule(tmp_path)
    local = ("-c", "protocol.file.allow=always")
    git(root / "lib", *local, "submodule", "add", "-q", str(committed(tmp_path / "deep", {"d": ""})), "deep")
    git(root / "lib", "commit", "-qm", "Deeper")
    if in_worktree:
        git(root, "worktree", "add", "-q", str(root := tmp_path / "linked"))
        git(root, *local, "submodule", "update", "--init", "-q")
    committed(root / "inner", {"i": ""})
    script = "git submodule foreach --recursive git ls-files; git submodule status; git status -s; git -C inner log"
    assert "Entering 'lib'" in same_in_both(root, script, **copy)
    before = state_of(tmp_path)
    result = in_copy(root, "set -e; cd lib; git rm -q l; git tag t; ! git push -q origin t", **copy)
    assert (result.succeeded, list(result.changes), state_of(tmp_path)) == (True, ["lib/l"], before)


def test_git_finds_the_same_edits(tmp_path):
    committed(tmp_path / "first", {"same": "1", "edited": "1"})
    git(tmp_path, "clone", "-q", "--shared", "first", "root")
    root = write(tmp_path / "root", {"edited": "22", "mine": ""})
    write(root, {".git/objects/info/alternates": "../../../first/.git/objects\n"})
    git(root, "config", "core.excludesFile", str(write(tmp_path, {"ignore": "mine"}) / "ignore"))
    script = "git diff-index --name-only HEAD; git status -sb; git remote; git log --oneline"
    assert same_in_both(root, script).startswith("edited\n## ")


def test_no_credential_reaches_the_copy(tmp_path):
    root = with_submodule(tmp_path)
    url = "https://me:CANARY@example.invalid/r.git"
    settings = {
        "remote.origin.url": url,
        "remote.token.url": "https://CANARY@example.invalid/r.git?key=CANARY",
        "remote.odd.url": "https://me:CAN/ARY@CANARY@example.invalid/r.git",
        "remote.helper.url": "ext::fetch --password CANARY",
        "remote.origin.pushurl": url,
        "branch.main.remote": url,
        f"remote.{url}.promisor": "false",
        f"url.{url}.insteadOf": "short:",
        "submodule.lib.url": url,
        "http.https://example.invalid/.extraheader": "AUTHORIZATION: basic CANARY",
        "credential.helper": "!echo password=CANARY",
        "filter.lfs.clean": "env TOKEN=CANARY git-lfs clean",
        "include.path": str(write(tmp_path, {"more": "[github]\ntoken = CANARY\n"}) / "more"),
        "extensions.worktreeConfig": "true",
    }
    for folder, own in ((root, root / ".git"), (root / "lib", root / ".git/modules/lib")):
        for key, value in settings.items():
            git(folder, "config", key, value)
        git(folder, "config", "--worktree", "http.proxy", url)
        others = ["FETCH_HEAD", "logs/HEAD", "hooks/pre-push", "credentials", "objects/info/http-alternates"]
        write(own, dict.fromkeys(others, url))
    write(root, {".gitignore": "node_modules", "node_modules/p/.git/config": url})
    script = "grep -rl CANARY .; git config -l; git -C lib config -l; git remote get-url origin"
    printed = in_copy(root, script).stdout.text
    assert "ARY" not in printed and "./" not in printed
    assert printed.endswith("\nhttps://example.invalid/r.git\n")


@COPIES
def test_links_stay_links_with_their_own_text(tmp_path, copy):
    root = write(tmp_path / "deep/root", {"own": "own "})
    write(tmp_path, {"shared/data": "data ", "file": "file "})
    (tmp_path / "door").symlink_to("shared")
    (tmp_path / "shared/back").symlink_to("../deep/root/own")
    links = {"file": "../../file", "folder": "../../door/", "around": "../root/own", "gone": "../absent"}
    for path, text in (links | {"null": os.devnull, "absolute": tmp_path / "file"}).items():
        (root / path).symlink_to(text)
    (root / "climbing").symlink_to("../" * 40 + str(tmp_path / "file"))
    committed(root, {})
    script = f"readlink null {' '.join(links)}; cat file folder/data folder/back around absolute climbing null"
    same_in_both(root, f"{script}; find . -type l | sort; find . -lname '/*' -name 'a*'; git status -s", **copy)
    before = state_of(tmp_path)
    writing = "for path in file absolute climbing around gone folder/* folder/new; do echo x >> $path; done"
    in_copy(root, f"chmod u+w file folder/data; {writing}", **copy)
    assert state_of(tmp_path) == before


@pytest.mark.parametrize("target", ["..", "../huge", "../onward"])
def test_no_command_runs_without_what_a_link_of_the_source_leads_to(tmp_path, monkeypatch, target):
    monkeypatch.setattr(copying, "LINKED_FILES", 2)
    write(tmp_path, {"huge/1": "", "huge/2": "", "huge/3": "", "onward/a": "", "root/a": ""})
    (tmp_path / "onward/link").symlink_to("../huge/1")
    (tmp_path / "root/data").symlink_to(target)
    assert "cannot hold what the link data leads to" in in_copy(tmp_path / "root", "true").error
    assert in_copy(write(tmp_path / "root", {".gitignore": "data"}), "test -L data && test ! -e data").succeeded
