"""The default mode's viability, against what the compiler says of each mutant alone."""

import re

import pytest

from profiles.model.options import Options
from profiles.model.plan import together
from profiles.model.results import Refused
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.switched.viability import check_viability
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.compiling import check
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from tests.support.modules.viability import BRANCHES, SOURCE
from tests.support.running import campaign, drive, write_module


def refused_both_ways(root, deny_warnings):
    def plan(source):
        profile = MutationProfile(deny_warnings=deny_warnings, operators=tuple(GROUPS))
        found, _ = take_inventory(profile, Options(platform="linux"), source)
        bench = Bench(found.module, False, deny_warnings, 1024)
        yield from identify_embedded(bench)
        sites = [find_site(found.module, mutant) for mutant in found.mutants]
        objections = yield from check_viability(bench, found.module.packages["test/module"], sites)
        alone = yield from together(check(bench, m.id, found.overlay(m), "test/module") for m in found.mutants)
        named = {mutant.id: (mutant.function, mutant.group) for mutant in found.mutants}
        assert not [named[mutant] for mutant, why in objections.items() if not isinstance(why, Refused)]
        refused = {mutant.id for mutant, build in zip(found.mutants, alone, strict=True) if isinstance(build, Refused)}
        return set(objections), refused, {named[mutant] for mutant in refused}

    return drive(plan, root)[0]


@pytest.mark.parametrize("deny_warnings", [False, True])
def test_viability_is_that_of_the_mutant_alone(tmp_path, deny_warnings):
    together_refused, alone_refused, kinds = refused_both_ways(write_module(tmp_path, {"a.mbt": SOURCE}), deny_warnings)
    assert together_refused == alone_refused
    assert ("text", "arithmetic") in kinds
    assert (("only_user", "condition") in kinds) == deny_warnings  # `helper` becomes unused
    assert (("only_parameter", "condition") in kinds) == deny_warnings
    assert not kinds & {("keeps_all", "condition"), ("one_user", "condition"), ("other_user", "condition")}


@pytest.mark.parametrize("deny_warnings", [False, True])
def test_a_copy_of_one_branch_tells_what_the_mutant_alone_would(tmp_path, deny_warnings):
    root = write_module(tmp_path, {"a.mbt": BRANCHES})
    together_refused, alone_refused, kinds = refused_both_ways(root, deny_warnings)
    assert together_refused == alone_refused
    inferring = {(name, "condition") for name in re.findall(r"infers_\w+", BRANCHES)}
    assert kinds >= {("apart", "arithmetic"), ("apart", "condition"), ("apart", "boolean"), *inferring}


def test_the_checks_of_a_long_match_grow_with_its_length_and_not_with_the_square(tmp_path):
    cases = "".join(f'    {n} => if text == "{n}" {{ text + "a" }} else {{ text }}\n' for n in range(60))
    source = f"pub fn long(n : Int, text : String) -> String {{\n  match n {{\n{cases}    _ => text\n  }}\n}}\n"

    def plan(files):
        found, _ = take_inventory(MutationProfile(), Options(platform="linux"), files)
        return [find_site(found.module, mutant).copied for mutant in found.mutants]
        yield

    copied, _ = drive(plan, write_module(tmp_path, {"a.mbt": source}))
    assert len(copied) >= 240
    assert sum(node.end - node.start for node in copied) < 5 * len(source)


def test_copies_that_would_pass_the_last_line_that_the_compiler_counts_are_checked_apart(tmp_path):
    long = "pub fn long(n : Int) -> Int {" + "\n" * 9000 + "n + 1 }\n"
    source = long + 'pub fn text() -> String { "a" + "b" }'
    together_refused, alone_refused, kinds = refused_both_ways(write_module(tmp_path, {"a.mbt": source}), False)
    assert together_refused == alone_refused
    assert ("text", "arithmetic") in kinds


def test_a_test_that_expects_a_position_sees_the_unmutated_one(tmp_path):
    source = """pub fn early(n : Int) -> Int {
  n + 1
}
pub fn late(n : Int) -> Unit raise {
  if n < 0 { fail("no") }
}"""
    tests = """test { assert_eq(early(1), 2) }
    test {
      try late(-1) catch { Failure(text) => inspect(text, content="a.mbt:5:14-5:24@test/module FAILED: no"); _ => () }
    }"""
    files = {"a.mbt": source, "a_test.mbt": tests, "turtles.toml": 'operators = ["arithmetic", "boundary"]'}
    run = campaign(write_module(tmp_path / "module", files), "--no-triage")
    assert run.mutant("early", "+", "-")["outcome"] == "KILLED"
    assert run.mutant("late", "<", "<=")["outcome"] == "KILLED"  # the longer operator moves the column
