"""The reader of 0.1.0's ledgers, held to the legends and citations that a run records today."""

import pytest

from auditor.evidence import read_evidence
from auditor.given import given_of
from auditor.releases import format_1
from auditor.releases.format_1.overlays import branches, deletions
from ledger.verify import open_ledger
from profiles.moonbit.module import load_module
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.switched.instrument import instrument
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.switched.splicing import mutated

AWKWARD = b"""const LIMIT : Int = 2 + 3
const TWICE : Int = LIMIT + LIMIT
let flags = [true, false]
let state : Array[Int] = [1 + 1]

fn twins(a : Int, c : Bool) -> Int {
  // } else { if proofmark_on(1) {
  let text = "} else \\{a + a} {"
  if c { a + a } else { a + a }
}

fn binds(o : Int?, c : Bool) -> Bool {
  if !(!(c)) && o is Some(n) && n != TWICE { state[0] < n } else if (true) { false } else { c }
}
"""


def module_with(source):
    module = load_module({"moon.mod": b'name = "a/b"', "moon.pkg": b"", "a.mbt": source}, "js", "")
    return module, discover("a.mbt", source, module.tree("a.mbt"), GROUPS, "js", "").mutants


def assert_recovered(source, every):
    module, mutants = module_with(source)
    sites = [find_site(module, mutant) for mutant in mutants[::every]]
    numbers = {site.mutant.id: number for number, site in enumerate(sites, 1)}
    files = instrument(module, sites, numbers) if sites else {}
    found = {each.number: each.mutants for text in files.values() for each in branches(source, text.text, mutants)}
    for site in sites:
        alike = found[numbers[site.mutant.id]]
        assert site.mutant in alike
        assert {each.applied_to(source).translate(None, b"(){}! \n") for each in alike} == {
            site.mutant.applied_to(source).translate(None, b"(){}! \n")
        }


@pytest.mark.parametrize("every", [1, 2, 3])
def test_each_switch_is_matched_to_its_own_edit(every):
    assert_recovered(AWKWARD, every)


def test_and_in_the_standard_library(standard_library):
    paths = [path for name in ("deque", "json", "strconv") for path in sorted((standard_library / name).glob("*.mbt"))]
    assert len(paths) > 20
    for path in paths:
        if b"const " not in path.read_bytes():  # a constant may be declared in another file
            assert_recovered(path.read_bytes(), 2)


def test_deletions_are_found_where_they_have_come_to_stand():
    _, mutants = module_with(AWKWARD)
    bodies, conditions = ([each for each in mutants if each.group == group] for group in ("body", "condition"))
    chosen = [bodies[0], conditions[-1]]
    overlay = mutated(AWKWARD, chosen)
    found = deletions(AWKWARD, overlay, mutants)
    assert [mutant for mutant, _ in found] == chosen
    assert all(overlay.startswith(mutant.replacement.encode(), offset) for mutant, offset in found)


@pytest.mark.parametrize("name", ["fast", "exact", "proved"])
@pytest.mark.needs_tools
def test_the_recovered_citations_are_the_recorded_ones(name, request):
    with open_ledger(request.getfixturevalue(name).folder / "ledger.sqlite") as ledger:
        recorded = read_evidence(ledger)
        given = given_of(recorded)
        assert format_1.with_citations(recorded, given).claims == recorded.claims
