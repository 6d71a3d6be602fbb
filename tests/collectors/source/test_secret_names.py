"""A file that is named like a store of passwords gets no plain hash, unless the commit has published it."""

import pytest

from collectors.executor import Executor
from collectors.source.snapshot import recheck_snapshot
from ledger.chain import digest
from ledger.errors import ProofmarkError
from tests.support.collecting import committed, shell, snapshot_of, stored_bytes, write

SECRETS = [".env", ".env.local", "deploy/prod.env", ".netrc", ".npmrc", ".aws/credentials", "config/secrets.yml"]
SOURCE = [".env.example", "env.py", "secrets", "secrets.py", "x.env/main.c"]
GUESS = digest(b"hunter2").encode()


@pytest.mark.parametrize("with_git", [True, False])
def test_an_untracked_secret_enters_only_as_a_salted_digest(tmp_path, with_git):
    (committed if with_git else write)(tmp_path, {"a": ""})
    snapshot = snapshot_of(write(tmp_path, dict.fromkeys(SECRETS, "hunter2") | dict.fromkeys(SOURCE, "")))
    assert list(snapshot.source.files) == sorted(["a", *SOURCE])
    assert GUESS not in stored_bytes(snapshot.source)
    assert not with_git or snapshot.source.origin.uncommitted == tuple(sorted(SECRETS + SOURCE))
    assert recheck_snapshot(snapshot).ignored == snapshot.source.ignored
    write(tmp_path, {".env": "hunter3"})
    assert recheck_snapshot(snapshot).ignored != snapshot.source.ignored


def test_a_committed_one_is_source_until_it_is_edited(tmp_path):
    snapshot = snapshot_of(committed(tmp_path, {".env": "PASSWORD="}))
    assert (list(snapshot.source.files), recheck_snapshot(snapshot).changes) == ([".env"], {})
    edited = snapshot_of(write(tmp_path, {".env": "hunter2"})).source
    after = recheck_snapshot(snapshot)
    assert (edited.files, edited.origin.uncommitted, list(after.changes)) == ({}, (".env",), [".env"])
    assert GUESS not in stored_bytes(edited, after)


@pytest.mark.parametrize("checkout", ["shared", "in_place"])
def test_one_that_a_command_writes_is_salted_too(tmp_path, checkout):
    snapshot = snapshot_of(committed(tmp_path, {".env": "PASSWORD="}))
    with Executor(snapshot, {}) as site:
        result = site.run(shell("printf hunter2 | tee .env > .env.local", checkout=checkout))
    assert list(result.changes) == [".env", ".env.local"]
    assert GUESS not in stored_bytes(result, recheck_snapshot(snapshot))


@pytest.mark.parametrize("target", [".env", ".git/config", "/proc/self/environ"])
def test_a_stored_link_may_not_lead_to_one(tmp_path, target):
    (write(committed(tmp_path, {"a": ""}), {".env": "hunter2"}) / "a.mbt").symlink_to(target)
    with pytest.raises(ProofmarkError, match="may hold secrets"):
        snapshot_of(tmp_path)
