"""The search and the replay when a step goes wrong, which the real tools do not do on demand."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Walk
from profiles.model.results import Broken, Built, Diagnostic, Failure, Halt, Refused, TestRun
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.trials import NO_MUTANT, Answers
from profiles.moonbit.triage import killing, replay
from profiles.moonbit.triage.replay import Candidate, Replayed, Replayer
from profiles.moonbit.triage.search.job import Term
from profiles.moonbit.triage.search.running import Searched
from profiles.moonbit.triage.solving import EquivalenceAnswer
from profiles.moonbit.triage.testfile import TestFile
from profiles.moonbit.triage.traces import Traces
from tests.support.solving import PACKAGE, program_of

NAMES = ("found", "witnessed", "same", "proved", "unswitched", "unrepeated", "unbuilt", "outside")
SOURCE = 'extern "js" fn send() -> Int = "() => require(1)"\n' + "".join(
    f"pub fn {name}(n : Int) -> Int {{ n + {'send()' if name == 'outside' else 1} }}\n" for name in NAMES
)
PROGRAM = program_of(SOURCE, **{"taken_test.mbt": "test {}"})
MODULE = PROGRAM.module
BENCH = Bench(MODULE, False, False, 1024)
BUILT = Built(("built",), {})


def mutant(name):
    offset = SOURCE.index("+", SOURCE.index(f"fn {name}("))
    return Mutant(name, "a.mbt", offset, offset + 1, 1, 1, "arithmetic", "+", "-", name)


def answering(function):
    """A plan that asks for nothing."""

    def plan(*arguments, **_):
        yield from ()
        return function(*arguments)

    return plan


def result_of(plan):
    returned = []

    def whole():
        returned.append((yield from plan))

    assert Walk(whole()).next() is None
    return returned[0]


def switchboard(names):
    numbers = {name: number for number, name in enumerate(names) if name != "unswitched"}
    return SimpleNamespace(built=BUILT, numbers=numbers, probes=len(names), switches={n: m for m, n in numbers.items()})


def harness_of(names):
    sites = [find_site(MODULE, mutant(name)) for name in names if name != "unswitched"]
    reach = SimpleNamespace(may_leave=lambda name: name == "outside")
    return SimpleNamespace(sites=sites, reach=reach, place_of=lambda site: site.mutant.id, catalogue=None)


def attempts(monkeypatch, names, harness):
    """By mutant, what came of it; and by round of the search, how many inputs each was given."""
    rounds = {}

    def search(step, subjects):
        stage = step.rpartition("/")[2]
        rounds[stage] = {each.site.mutant.id: each.inputs for each in subjects}
        differing = ("found", "unrepeated", "unbuilt") if stage == "first" else ("witnessed",)
        return {
            name: Searched("same", difference=name if name in differing else None, step=stage) for name in rounds[stage]
        }

    def witnesses(_, mutant, __):
        return [] if mutant.id == "same" else [Term(0)]

    replayed = {name: Replayed(name != "unrepeated", ("replay",)) for name in ("found", "witnessed", "unrepeated")}
    for name, stand_in in {
        "Searcher": lambda *_: SimpleNamespace(search=answering(search)),
        "find_witnesses": answering(witnesses),
        "write_test": lambda _, __, difference: TestFile(difference, b""),
        "find_ways_in": answering(lambda *_: []),
    }.items():
        monkeypatch.setattr(killing, name, stand_in)
    solved = {name: EquivalenceAnswer(None, False, "") for name in names}
    package = MODULE.packages[PACKAGE]
    replayer = SimpleNamespace(toolchain=Driven(BENCH, ""), package=package, replay=answering(lambda *_: replayed))
    hunt = killing.Hunt(replayer, harness, None)
    assert result_of(hunt.begin({"proved"})) == {"found", "unrepeated", "unbuilt"}
    return result_of(hunt.finish(solved, {"proved"})), rounds


def test_only_a_difference_that_is_replayed_gives_a_test(monkeypatch):
    found, rounds = attempts(monkeypatch, NAMES, harness_of(NAMES))
    assert {name: (each.test.name, each.steps) for name, each in found.items() if each.test} == {
        "found": ("found", ("first", "replay")),
        "witnessed": ("witnessed", ("second", "replay")),
    }
    reasons = {
        "same": "0 inputs reached it, and none gave it another value or path than the original's",
        "proved": "0 inputs reached it, and none gave it another value or path than the original's",
        "unrepeated": "its test did not bear that out",
        "unbuilt": "its test could not be built",
        "outside": "may reach an extern",
    }
    assert [name for name, words in reasons.items() if words not in found[name].reason] == []
    assert "unswitched" not in found
    assert rounds["second"]["proved"] < rounds["first"]["same"]
    assert list(rounds["second"]) == ["witnessed", "proved"]


@dataclass(frozen=True)
class Compiler(Driven):
    """Each build ends as the next of `builds` says. The test in `unrepeated_test.mbt` fails."""

    builds: list | None = None
    halt: Halt | None = None

    @answering
    def build(self, *_):
        return self.builds.pop(0)

    @answering
    def test(self, step, _, tests, __):
        return TestRun(step, tuple(Failure(each, "") for each in tests if "unrepeated" in each.path), self.halt)


def kills(monkeypatch, files, builds, *, halt=None, is_switched=True):
    """`files` has the name of each mutant's test. Each trial ends its process. Only "same" passes with its mutant."""

    def run_trials(session, step, trials, **_):
        passes = trials[0].mutant in (NO_MUTANT, NAMES.index("same"))
        failures = () if passes else (Failure(session.tests[trials[0].tests[0]], ""),)
        return Answers([TestRun(step, failures)], died=True)

    monkeypatch.setattr(replay, "find_traces", lambda *_: Traces(frozenset(), frozenset()))
    monkeypatch.setattr("profiles.moonbit.toolchains.trials.run_trials", answering(run_trials))
    monkeypatch.setattr(replay, "build_switchboard", answering(lambda *_: switchboard(NAMES) if is_switched else None))
    candidates = [
        Candidate(find_site(MODULE, mutant(name)), TestFile(file, b"test {}")) for name, file in files.items()
    ]
    toolchain = Compiler(BENCH, "", builds=builds, halt=halt)
    found = result_of(Replayer(toolchain, MODULE.packages[PACKAGE], (), 1).replay("replay", candidates))
    assert builds == []
    return {name: each.kills for name, each in found.items()}


def files(*names):
    return {name: f"{name}_test.mbt" for name in names}


def refusing(path):
    return Refused((), (Diagnostic("error", 1, path, "1:1-1:2", "no"),))


def test_a_test_must_fail_with_its_mutant_and_pass_in_a_build_without_switches(monkeypatch):
    found = kills(monkeypatch, files("found", "same", "unrepeated", "unswitched"), [BUILT])
    assert found == {"found": True, "same": False, "unrepeated": False}


def test_tests_that_did_not_finish_on_the_unmutated_source_kill_nothing(monkeypatch):
    assert kills(monkeypatch, files("found"), [BUILT], halt=Halt("time", "")) == {"found": False}


def test_a_file_of_the_users_is_never_replaced(monkeypatch):
    assert kills(monkeypatch, files("found") | {"same": "taken_test.mbt"}, [BUILT]) == {"found": True}


def test_a_refused_file_costs_only_itself(monkeypatch):
    assert kills(monkeypatch, files("found", "same"), [refusing("same_test.mbt"), BUILT]) == {"found": True}


@pytest.mark.parametrize("build", [refusing("a.mbt"), Broken((), "it crashed")])
def test_a_build_that_fails_elsewhere_is_not_tried_again(monkeypatch, build):
    assert kills(monkeypatch, files("found"), [build]) == {}


def test_without_a_build_of_the_mutants_nothing_is_killed(monkeypatch):
    assert kills(monkeypatch, files("found"), [BUILT], is_switched=False) == {}
