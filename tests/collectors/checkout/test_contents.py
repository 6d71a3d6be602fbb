"""A watched folder is always found to hold what a walk of all of it finds."""

import mmap
import os
import random
import shutil
from contextlib import closing, suppress

import pytest

from collectors.checkout import contents, watch
from collectors.checkout.contents import FolderContents
from tests.support.collecting import write


def prune(_, name):
    return name == "pruned"


def walked(root):
    whole = FolderContents(root, prune, {}, may_watch=False)
    whole.refresh()
    return whole.files, whole.folders


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "parent/root", {"a": "1", "b/a": "2", "b/b/a": "3", "c/c": "4"})


@pytest.fixture
def watched(root, monkeypatch):
    monkeypatch.setattr(contents, "FEWEST_WATCHED", 0)
    with closing(FolderContents(root, prune, {}, may_watch=True)) as watched:
        watched.refresh()
        yield watched


def write_through_a_map(path, _):
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 1) as mapped:
        mapped[0] ^= 1


CHANGES = (
    lambda path, other: path.write_text(other.name),
    lambda path, other: write(path, {"a": other.name, "b/c": ""}),
    lambda path, _: path.unlink(),
    lambda path, _: shutil.rmtree(path),
    lambda path, _: path.chmod(path.stat().st_mode ^ 0o010),
    lambda path, _: os.truncate(path, 0),
    lambda path, other: path.symlink_to(other),
    os.rename,
    os.link,
    write_through_a_map,
)


@pytest.mark.parametrize("seed", range(5))
def test_any_changes_within_it_or_from_outside(root, watched, seed):
    chance, outside = random.Random(seed), write(root.with_name("outside"), {})

    def place():
        names = chance.choices(["a", "b", "c", "pruned"], [5, 5, 3, 1], k=chance.randint(1, 3))
        return chance.choice([root, root, outside]).joinpath(*names)

    for _ in range(150):
        for change in chance.choices(CHANGES, k=chance.randint(1, 12)):
            with suppress(OSError, ValueError):
                change(place(), place())
        watched.refresh()
        assert (watched.files, watched.folders) == walked(root)


def test_only_what_was_touched_is_looked_at(root, watched, monkeypatch):
    (root / "b/b/a").write_text("changed")
    expected = walked(root)
    monkeypatch.delattr(contents, "walk")
    watched.refresh()
    assert (watched.files, watched.folders) == expected


def lose_events(root):
    for number in range(int(watch._USERS_LIMIT.with_name("max_queued_events").read_text())):
        os.utime(root / ("a", "b/a")[number % 2])  # equal events in a row would be merged


def replace_parent(root):
    root.parent.rename(root.parent.with_name("moved"))
    write(root, {"c/c": ""})


@pytest.mark.parametrize("upset", [lose_events, replace_parent, lambda root: root.chmod(0o700)])
def test_where_the_watch_cannot_tell_everything_is_walked(root, watched, upset):
    upset(root)
    for text in ("first", "second"):
        (root / "c/c").write_text(text)
        watched.refresh()
        assert (watched.files, watched.folders) == walked(root)


def test_a_tree_that_the_kernel_will_not_watch_is_walked(root, watched, monkeypatch):
    monkeypatch.setattr(watch, "_CHANGES", 0)
    monkeypatch.setattr(watch, "_DONT_FOLLOW", 0)  # it refuses a watch for nothing
    for text in ("first", "second", "third"):
        write(root, {"new/a": text})
        watched.refresh()
        assert (watched.files, watched.folders) == walked(root)
    assert not watch._taken


def test_half_of_the_users_watches_are_left_to_them(root, watched, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "_USERS_LIMIT", write(tmp_path, {"limit": "20\n"}) / "limit")
    with closing(FolderContents(root, prune, {}, may_watch=True)) as second:
        second.refresh()
        assert sum(watch._taken.values()) == 8
        (root / "a").unlink()
        second.refresh()
        assert (second.files, second.folders) == walked(root)
