"""Puts generated tests, exactly as they are written, to the real compiler: on pristine source, and on their mutants."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from profiles.model.citations import Citation, cite
from profiles.model.plan import Plan, both
from profiles.model.results import Built, Refused, TestRun
from profiles.model.tests import Test
from profiles.moonbit.module import Package
from profiles.moonbit.switched.instrument import build_switchboard
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.testing import NO_MUTANT, Session, Trial, run_trials
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.moonbit.triage.search.harness import START_STEPS, with_files
from profiles.moonbit.triage.search.spelling import parses
from profiles.moonbit.triage.testfile import TestFile
from profiles.mutation.verdicts import tested

_STEPS = 10_000_000  # far more than the search allows an input


@dataclass(frozen=True)
class Replayed:
    kills: bool
    steps: tuple[str, ...]
    cites: tuple[Citation, ...] = ()


def replay(
    toolchain: Embedded, step: str, package: Package, candidates: Sequence[tuple[Site, TestFile]], seconds: float
) -> Plan[dict[str, Replayed]]:
    """By mutant id, whether its generated test kills it. A test that the compiler refuses is left out."""
    by_path = {posixpath.join(package.directory, file.name): (site, file) for site, file in candidates}
    taken = toolchain.bench.module.files
    paths = [path for path, (_, file) in by_path.items() if path not in taken and parses(file.text.decode())]
    while paths:
        attempt = f"{step}/{len(paths)}"
        bench = with_files(toolchain.bench, {path: by_path[path][1].text for path in paths})
        tests = [each.test for each in declared_tests(bench.module, package.name) if each.test.path in paths]
        sites = {test: by_path[test.path][0] for test in tests}
        extended = replace(toolchain, bench=bench, merge=True)
        pristine, killed = yield from both(
            extended.build(f"{attempt}/pristine/build", {}, [package.name], tests),
            _on_mutants(bench, toolchain.node_version, f"{attempt}/mutants", sites, seconds),
        )
        if isinstance(pristine, Built):
            run = yield from extended.test(f"{attempt}/pristine/test", pristine, tests, seconds, thorough=True)
            failed = tests if run.halt else [failure.test for failure in run.failures]
            steps, cites = (*pristine.steps, run.step), cite("pristine", run.rows)
            return {
                sites[test].mutant.id: Replayed(
                    each.kills and test not in failed, steps + each.steps, cites + each.cites
                )
                for test, each in killed.items()
            }
        blamed = {found.path for found in pristine.diagnostics} if isinstance(pristine, Refused) else set()
        paths = [path for path in paths if path not in blamed] if blamed.intersection(paths) else []
    return {}


def _on_mutants(
    bench: Bench, node_version: str, step: str, sites: Mapping[Test, Site], seconds: float
) -> Plan[dict[Test, Replayed]]:
    """Runs each test on its mutant. A kill, as in a campaign, fails twice with it and passes alone without."""
    tests = list(sites)
    switchboard = yield from build_switchboard(bench, f"{step}/build", list(sites.values()), tests, merge=True)
    if switchboard is None:
        return {}
    budgets = dict.fromkeys(range(len(tests)), (_STEPS, START_STEPS))
    session = Session(
        bench, node_version, switchboard.built, tests, seconds, switchboard.probes, switchboard.switches, budgets
    )
    switches = {
        n: switchboard.numbers[id]
        for n, test in enumerate(tests)
        if (id := sites[test].mutant.id) in switchboard.numbers
    }
    trials = [Trial(switch, (n,)) for n in switches for switch in (switches[n], switches[n], NO_MUTANT)]
    runs: list[TestRun] = []
    while len(runs) < len(trials):  # a trial that ends its process does not take the later ones with it
        runs += (yield from run_trials(session, f"{step}/test/{len(runs)}", trials[len(runs) :])).runs
    replayed = {}
    for position, number in enumerate(switches):
        run, repeat, control = runs[3 * position : 3 * position + 3]
        verdict = tested(sites[tests[number]].mutant.id, run, repeat, control, number)
        replayed[tests[number]] = Replayed(
            verdict.outcome == "KILLED", switchboard.built.steps + verdict.steps, verdict.cites
        )
    return replayed
