"""What it takes to call a survivor killable, or equivalent."""

import pytest

from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.requests import Identify
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from profiles.moonbit.triage.labels import label_survivors
from profiles.moonbit.triage.replay import Candidate, Replayed, Replayer
from profiles.moonbit.triage.testfile import TestFile
from profiles.mutation.toolchain import Oracle
from tests.support.running import drive, write_module

COUNTERS = "".join(
    f"pub fn {name}(n : Int) -> Int {{\n  n + 1\n}}\n" for name in ("kills", "misses", "wrong", "warns", "cut", "spins")
)
BODIES = {
    "kills": 'inspect(@module.kills(1), content="2")',
    "misses": "ignore(@module.misses(1))",
    "wrong": 'inspect(@module.wrong(1), content="7")',
    "warns": 'let unused = 1; inspect(@module.warns(1), content="2")',
    "cut": "inspect(@module.cut(1), ",
    "spins": "while @module.spins(1) != 2 { () }",
}


def test_only_a_clean_pass_and_a_structured_failure_make_a_kill(tmp_path):
    def plan(source):
        campaign, _ = take_inventory(MutationProfile(), Options(platform=""), source)
        toolchain = yield from identify_embedded(Bench(campaign.module, False, True, 1024))
        files = {name: f"test {{\n  {body}\n}}\n".encode() for name, body in BODIES.items()}
        candidates = [
            Candidate(
                find_site(campaign.module, mutant), TestFile(f"{mutant.function}_test.mbt", files[mutant.function])
            )
            for mutant in campaign.mutants
        ]
        replayed = yield from Replayer(toolchain, campaign.module.own_packages[0], (), 60).replay("replay", candidates)
        return {mutant.function: replayed.get(mutant.id) for mutant in campaign.mutants}

    found, _ = drive(plan, write_module(tmp_path, {"lib.mbt": COUNTERS}))
    kills = {name: each.kills if isinstance(each, Replayed) else None for name, each in found.items()}
    assert kills == {"kills": True, "misses": False, "wrong": False, "warns": None, "cut": None, "spins": False}


@pytest.mark.parametrize(("target", "expected"), [("js", "EQUIVALENT"), ("wasm-gc", "UNKNOWN")])
def test_with_no_way_to_search_only_a_known_arithmetic_gives_equivalences(tmp_path, target, expected):
    def plan(source):
        campaign, _ = take_inventory(MutationProfile(), Options(platform="", toolchain="native", target=target), source)
        survivors = [mutant for mutant in campaign.mutants if mutant.replacement in (">=", "true")]
        yield from label_survivors(campaign, Oracle(None, None, 1), survivors, {}, {})

    _, bodies = drive(plan, write_module(tmp_path, {"lib.mbt": "fn f(a : Int) -> Int { if a > 0 { a } else { 0 } }"}))
    assert [body.names for body in bodies if isinstance(body, Identify)] == [("z3",)]
    different, same = (body for body in bodies if isinstance(body, Triage))
    assert (different.triage, same.triage) == ("UNKNOWN", expected)
    assert "inputs are sought only on js" in different.reason
