"""A mutant that was killed in its second go, signed as the timeout that its first go showed."""

from msgspec.structs import replace

from tests.support.forgery import Lie, assert_refused
from tests.support.running import campaign, write_module

FILES = {
    "proofmark.toml": 'operators = ["arithmetic"]',
    "a.mbt": """pub fn mixed(total : Int) -> Int { let mut s = 0; for i in 0..<(total / 1024) { s = s ^ i }; s }
        test { assert_eq(mixed(10240), 1) }""",
}


def cite_the_first_go(events):
    verdict = events.verdict("KILLED")
    coverage, run, _, control = verdict.cites
    first = replace(run, step=run.step.partition("+")[0])
    assert first != run
    events.change(verdict, outcome="TIMEOUT", killed_by=None, cites=(coverage, first, control))


def test_the_lie_is_refused(tmp_path):
    honest = campaign(write_module(tmp_path / "module", FILES), "--no-triage")
    assert_refused(honest.folder, Lie("cite_the_first_go", "verdict-unsupported", cite_the_first_go, None), tmp_path)
