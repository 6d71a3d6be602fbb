"""Which code may be given generated input, and through which calls, as the real compiler's output tells."""

import pytest

from benchmarks.differential.compiled import plan_runner
from profiles.model.facts.mutation import Mutant
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from profiles.moonbit.triage.search.harness import harness_for
from tests.support.solving import PACKAGE, program_of

SEND = 'extern "js" fn send(n : Int) -> Int = "(n) => post(n)"\n'
FILES = {
    "moon.pkg": 'import { "other/net", "moonbitlang/core/env" @e }',
    ".mooncakes/other/net/moon.mod": 'name = "other/net"',
    ".mooncakes/other/net/moon.pkg": "",
    ".mooncakes/other/net/net.mbt": SEND + "pub fn post(n : Int) -> Int { send(n) }",
}
HELPERS = """
using @net { post as put }
fn imported(n : Int) -> Int = "host" "send"
#alias(relayed)
fn relay(n : Int) -> Int { send(n) }
fn defaulted(n? : Int = send(1)) -> Int { n }
priv struct Loud { n : Int }
impl Show for Loud with fn output(loud, logger) { logger.write_string(send(loud.n).to_string()) }
#alias("_[_]")
fn Loud::at(self : Loud, n : Int) -> Int { send(self.n + n) }
priv struct Quiet { n : Int }
fn Quiet::relay(self : Quiet) -> Int { self.n }
extern "js" fn doubled(n : Int) -> Int = "(n) => 2 * n"
pub fn top(n : Int) -> Int { middle(n) }
fn middle(n : Int) -> Int { nothing(n) }
fn unrelated(n : Int) -> Int { n }
pub fn sender(n : Int) -> Int { send(nothing(n)) }
"""
OUTSIDE = {
    "call": "relay(n)",
    "function_value": "[n].map(send)[0]",
    "default_argument": "defaulted()",
    "import_from_the_host": "imported(n)",
    "another_name": "relayed(n)",
    "implementation": '"\\{Loud::{ n, }}".length()',
    "index": "Loud::{ n, }[1]",
    "clock": "@e.now().to_int()",
    "dependency": "@net.post(n)",
    "borrowed": "put(n)",
}
INSIDE = {"nothing": "n", "namesake": "Quiet::{ n, }.relay()", "computing_extern": "doubled(n)"}


def harness_of(helpers, bodies):
    source = SEND + helpers + "".join(f"fn {name}(n : Int) -> Int {{ 7 - {body} }}\n" for name, body in bodies.items())
    program = program_of(source, **FILES)
    module, offsets = program.module, {name: source.index("7 -", source.index(f"fn {name}(")) + 2 for name in bodies}
    mutants = [Mutant(name, "a.mbt", at, at + 1, 1, 1, "arithmetic", "-", "+", name) for name, at in offsets.items()]

    def plan():
        bench = Bench(module, False, False, 1024, added=module.files, stands_alone=True)
        yield from identify_embedded(bench)
        sites = [find_site(module, mutant) for mutant in mutants]
        return (yield from harness_for(bench, "search", program, module.packages[PACKAGE], sites))

    with plan_runner() as run:
        return run(plan())


def leaving(harness):
    return {site.mutant.id for site in harness.sites if harness.reach.may_leave(harness.place_of(site))}


@pytest.fixture(scope="module")
def harness():
    return harness_of(HELPERS, OUTSIDE | INSIDE)


def test_each_way_out_of_the_program_is_seen_and_no_other_code_is_spared(harness):
    assert len(harness.sites) == len(OUTSIDE | INSIDE)
    assert leaving(harness) == OUTSIDE.keys()


def test_callers_come_with_their_distance_and_only_those_that_stay_inside_are_used(harness):
    names = {n: each.signature.short_name for n, each in enumerate(harness.catalogue.operations) if each.signature}
    [site] = (site for site in harness.sites if site.mutant.id == "nothing")
    callers = harness.reach.callers(harness.place_of(site))
    assert {names[n]: distance for n, distance in callers.items()} == {"nothing": 0, "middle": 2, "sender": 2, "top": 3}
    used = {name for number, name in names.items() if harness.may_use(number)}
    assert used & {"nothing", "middle", "top", "sender", "unrelated"} == {"nothing", "middle", "top"}


def test_a_hook_that_the_start_sets_spares_the_package():
    helpers = "let hook : Ref[(Int) -> Int] = { val: n => n }\nfn init { hook.val = send }\n"
    assert leaving(harness_of(helpers, {"hooked": "(hook.val)(n)"})) == {"hooked"}


def test_no_input_is_made_beside_a_declaration_that_does_not_parse():
    program = program_of("fn f(n : Int) -> Int { n }\nfn ) unread\n")
    with pytest.raises(StopIteration) as ended:
        next(harness_for(None, "search", program, program.module.packages[PACKAGE], []))
    assert ended.value.value is None
