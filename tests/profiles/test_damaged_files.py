"""Whatever a reader is given, it gives a result or one of Proofmark's own errors."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.errors import ProofmarkError
from profiles.checks import formats
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import read_profile
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.proof.whyml.modules import lower_package
from profiles.moonbit.switched.instrument import instrument
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.syntax import parse
from profiles.moonbit.triage.solve import ask
from profiles.moonbit.typed.program import Program
from tests.support.damage import damaged, with_words_swapped
from tests.support.inventories import campaign_of
from tests.support.modules.switches import SOURCE
from tests.support.running import PROJECT
from tests.support.solving import questions, z3

RANDOM = st.randoms(use_true_random=True)  # Hypothesis draws its seed
MODULE = {
    "moon.mod.json": b'{"name": "u/m", "source": ".", "deps": {"u/d": {"path": "d"}, "u/e": "1"}, "warn-list": "-2"}',
    "moon.work": b'members = ["d", "."]',
    "moon.pkg": b"""import { "u/d" @d, "u/m/p" }\nimport { "u/m/p" } for "test"\nsupported_targets = "+all-llvm"
        options(targets: { "a.mbt": ["and", "js", ["not", "wasm"]] },
        "test-import": [{"path": "u/d", "alias": "x"}])""",
    "p/moon.pkg.json": b'{"import": {"u/d": null}, "wbtest-import": ["u/d"], "supported-targets": ["js"]}',
    "d/moon.mod": b'name = "u/d"\nimport { "u/e@1" }\noptions(source: "src")',
    "d/src/moon.pkg": b"",
    "turtles.toml": b'include = ["a"]\nexclude = ["gen"]\noperators = ["arithmetic", "bodies"]',
    "a.mbt": b'/// ```mbt check\n/// test "d" { f() }\n/// ```\n#cfg(not(target="wasm"))\nfn f() -> Int { 1 + 2 }',
    "README.mbt.md": b'# M\n> ```mbt check\n> #skip\n> test "a" { }\n> ```\n- ~~~mbt\n  async test { }\n  ~~~\n',
}
REPORTS = [
    (formats.moon_tests, b"Total tests: 2, passed: 1, failed: 1. [js]\nTotal tests: 1, passed: 1, failed: 0. [wasm]"),
    (formats.junit_tests, b'<?xml version="1.0"?><testsuite errors="0"><testcase><failure/></testcase></testsuite>'),
    (formats.moon_summary, b"a.mbt: 1/2\nsrc\\b.mbt: 0/3\nTotal: 3/7\n"),
    (formats.coveralls, rb'{"source_files": [{"name": "src\\a\u00e9.mbt", "coverage": [1, null, 0]}]}'),
    (formats.cobertura, b'<coverage><class filename="a"><line number="1" hits="2"/></class></coverage>'),
    (lambda data: formats.value_at(formats.json_document(data), "/a/0/b"), b'{"a": [{"b": 1.5}]}'),
]
PROFILES = [PROJECT / "proofmark.toml", *sorted(PROJECT.glob("examples/*/*.toml"))]
SOURCES = [
    SOURCE.encode(),
    (PROJECT / "examples/calendar/calendar.mbt").read_bytes(),
    b"\n".join((PROJECT / "examples/contracts" / name).read_bytes() for name in ("shelf.mbt", "shelf.mbtp")),
]


@pytest.mark.parametrize("path", MODULE)
@settings(max_examples=40)
@given(RANDOM)
def test_a_module_with_a_damaged_file(path, random):
    assert campaign_of(MODULE).tests
    files = MODULE | {path: damaged(MODULE[path], random)}
    with suppress(ProofmarkError):
        for mutant in campaign_of(files).mutants:
            assert files[mutant.path][mutant.offset : mutant.end] == mutant.original.encode()


@pytest.mark.parametrize(("read", "data"), REPORTS, ids=range(len(REPORTS)))
@settings(max_examples=50)
@given(RANDOM)
def test_a_damaged_report(read, data, random):
    assert read(data)
    with suppress(formats.Unreadable):
        read(damaged(data, random))


@settings(max_examples=40)
@given(st.sampled_from(PROFILES), RANDOM)
def test_a_damaged_profile_is_read_or_refused_by_name(path, random):
    try:
        read_profile(damaged(path.read_bytes(), random), path.name)
    except ProofmarkError as error:
        assert str(error).startswith(path.name)


@settings(max_examples=30)
@given(st.sampled_from(SOURCES), RANDOM)
def test_source_that_parses_but_makes_no_sense_is_instrumented_typed_and_lowered(source, random):
    files = {"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": with_words_swapped(source, random)}
    try:
        campaign = campaign_of(files, MutationProfile(operators=tuple(GROUPS)))
        campaign.module.tree("a.mbt")
    except ProofmarkError:
        return
    module, program = campaign.module, Program(campaign.module)
    sites = [find_site(module, mutant) for mutant in campaign.mutants]
    numbers = {site.mutant.id: number for number, site in enumerate(sites)}
    in_code = [site for site in sites if not (site.const or site.mutant.original.startswith("{"))]
    for spliced in instrument(module, in_code, numbers).values():
        assert parse(spliced.text).declarations
    for mutant in random.sample(campaign.mutants, min(5, len(campaign.mutants))):
        asked = ask(program, mutant)
        assert (asked.reason or asked.equivalence) and asked.witness != ""
    with suppress(ProofmarkError):
        lower_package(program, "u/m", None)


@pytest.fixture(scope="module")
def answered():
    asked = questions(
        "fn f(a : Int, b : Array[Bool], c : String?) -> Int { if b[0] && c is Some(_) { a «+ ⇒ -» 1 } else { 0 } }"
    )
    return asked, z3(asked.witness).encode()


@settings(max_examples=100)
@given(RANDOM)
def test_a_damaged_answer_of_the_solver_gives_whole_inputs_or_none(answered, random):
    asked, output = answered
    assert asked.inputs(output.decode())
    assert all(len(inputs) == 3 for inputs in asked.inputs(damaged(output, random).decode(errors="replace")))
