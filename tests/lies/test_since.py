"""Lies that would let a change meet the gate of `--since`."""

from contextlib import nullcontext

import pytest
from msgspec.structs import replace

from profiles.model.facts.mutation import Inventory
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Base
from tests.support.forgery import in_a_later_release
from tests.support.retold import again, codes, options, source

ALL_NEW = Base("c" * 40, {"lib.mbt": None}, profile=MutationProfile())


def without_changed_lines(events):
    events.change(events.find(Inventory), changed_lines=None)


def with_fewer_changed_lines(events):
    inventory = events.find(Inventory)
    events.change(inventory, changed_lines=replace(inventory.changed_lines, mutants=()))


@pytest.mark.parametrize("release", [nullcontext, in_a_later_release])
@pytest.mark.parametrize("lie", [without_changed_lines, with_fewer_changed_lines])
def test_the_changed_lines_cannot_be_hidden(exact, told, lie, release):
    honest = (options(since="main"), source(base=ALL_NEW), again)
    assert told(exact, *honest).report.ok
    with release():
        assert "inventory-mismatch" in codes(told(exact, *honest, lie))
