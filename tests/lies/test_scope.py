"""Lies about what a campaign listed, each validly signed."""

import pytest
from msgspec.structs import replace

from profiles.model.facts.mutation import Inventory
from profiles.model.settings.mutation import ExcludedPath
from tests.support.forgery import assert_refused, lie

LIES = []


@lie(LIES, "inventory-mismatch")
def a_preference_that_the_module_has_not(events):
    events.change(events.find(Inventory), preferred_target="native")


@lie(LIES, "inventory-mismatch")
def an_exclusion_that_the_scope_does_not_show(events):
    excluded = (ExcludedPath("gone_test.mbt", "broken"),)
    events.change(events[0], profile=replace(events[0].profile, exclude_file=excluded))


@lie(LIES, "inventory-mismatch")
def a_run_on_js_under_a_profile_for_wasm(events):
    events.change(events[0], profile=replace(events[0].profile, target="wasm"))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_lie(exact, told, tmp_path):
    assert_refused(exact.folder, told, tmp_path)
