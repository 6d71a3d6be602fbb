"""Tries each generated test on each survivor of its package, chooses among them, and checks the files to be written."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as amend

from profiles.model.adoption import AdoptedFile, Adoption
from profiles.model.facts.mutation import Mutant, shorten
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.phrases import some
from profiles.model.plan import Blocked, Plan, both, together
from profiles.model.results import Built, Refused
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.model.tests import Test
from profiles.moonbit.adoption.choosing import fewest
from profiles.moonbit.adoption.layout import Pin, is_in, laid_out, pin_of
from profiles.moonbit.manifests import MODULE_NAMES, PACKAGE_NAMES
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.plan import toolchain_for
from profiles.moonbit.switched.instrument import build_switchboard
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.native.toolchain import Native, driven_by_proofmark
from profiles.moonbit.toolchains.trials import NO_MUTANT, Session, Steps, Trial, run_all
from profiles.moonbit.triage.replay import TEST_STEPS
from profiles.moonbit.triage.search.harness import START_STEPS, with_files

_SECONDS = 600
_TEST_FILES = ("_test.mbt", "_wbtest.mbt")


def plan_adoption(
    profile: MutationProfile, options: Options, now: Source, then: Source, labels: Mapping[Mutant, Triage]
) -> Plan[Adoption]:
    """`then` is the source of the run that generated the tests."""
    paths = now.contents.keys() | then.contents.keys()
    changed = sorted(path for path in paths if _digest(now, path) != _digest(then, path))
    folders = tuple(dict.fromkeys(posixpath.dirname(mutant.path) or "." for mutant in labels))
    _require_unchanged(changed, {*(posixpath.dirname(mutant.path) for mutant in labels), ""})
    campaign, _ = take_inventory(profile, amend(options, packages=folders), now)
    _require_unchanged(changed, {each.directory for each in campaign.module.linked_by_tests(campaign.packages)})
    toolchain = yield from toolchain_for(campaign)
    driven = (yield from driven_by_proofmark(toolchain)) if isinstance(toolchain, Native) else toolchain
    if driven is None:
        raise Blocked("There is no Node to try the tests with.")

    def adopt(package: str) -> Plan[Adoption]:
        pins = {each: pin_of(each, label) for each, label in labels.items() if campaign.package_of(each) == package}
        return _Package(campaign, replace(driven, merge=True), package).adopt(pins, changed)

    each = yield from together(map(adopt, campaign.packages))
    return Adoption(
        {path: file for found in each for path, file in found.files.items()},
        [mutant for found in each for mutant in found.killed_before],
        [mutant for found in each for mutant in found.missed],
    )


def _digest(source: Source, path: str) -> str | None:
    return source.contents[path].digest if path in source.contents else None


def _require_unchanged(changed: Sequence[str], folders: Collection[str]) -> None:
    """Tests may have changed, and the code of other packages."""
    code = [
        path
        for path in changed
        if (name := posixpath.basename(path)) in MODULE_NAMES
        or (
            (name in PACKAGE_NAMES or (name.endswith(".mbt") and not name.endswith(_TEST_FILES)))
            and posixpath.dirname(path) in folders
        )
    ]
    if code:
        raise Blocked(f"{some(code, 3)} changed since the run. Run again, then adopt.")


@dataclass(frozen=True)
class _Package:
    campaign: ModuleCampaign
    toolchain: Driven
    name: str

    def adopt(self, own_pins: Mapping[Mutant, Pin], changed: Collection[str]) -> Plan[Adoption]:
        mutants, files = list(own_pins), self.campaign.module.files
        distinct = {(pin.is_black_box, pin.body): pin for pin in own_pins.values() if not is_in(files, pin)}
        pins = list(distinct.values())
        newer = [test for test in self.campaign.tests if test.package == self.name and test.path in changed]
        kills = yield from self._kills(f"adopt/{self.name}/all", pins, newer, mutants)
        before = set().union(*(kills[test] for test in newer))
        before.update(mutant.id for mutant, pin in own_pins.items() if is_in(files, pin))
        for mutant, pin in own_pins.items():  # a hang in another test may have kept its own from running
            kills.get(distinct.get((pin.is_black_box, pin.body), pin), set()).add(mutant.id)
        plainest = sorted(pins, key=lambda pin: (len(pin.caution), pin.title.startswith("panic"), len(pin.body)))
        chosen = set(fewest({pin: kills[pin] - before for pin in plainest}))
        left = [mutant for mutant in mutants if mutant.id not in before]
        return replace(
            (yield from self._checked([pin for pin in pins if pin in chosen], left, kills)),
            killed_before=[mutant for mutant in mutants if mutant.id in before],
        )

    def _checked(self, pins: list[Pin], mutants: list[Mutant], kills: Mapping[Pin | Test, set[str]]) -> Plan[Adoption]:
        """The files as they will be written: all tests pass, and those that were chosen still kill."""
        if not pins:
            return Adoption(missed=mutants)
        step, expected = f"adopt/{self.name}/chosen", {pin: kills[pin] for pin in pins}
        found, _ = yield from both(self._kills(step, pins, [], mutants, expected), self._require_passing(step, pins))
        killed = set().union(*found.values())
        return Adoption(self._files(pins), missed=[mutant for mutant in mutants if mutant.id not in killed])

    def _files(self, pins: Sequence[Pin]) -> dict[str, AdoptedFile]:
        return laid_out(self.campaign.module.files, pins)

    def _with(self, pins: Sequence[Pin]) -> tuple[Driven, list[Test], dict[Test, Pin]]:
        """The toolchain with these tests added; the package's tests in moon's order; and which of them are added."""
        files = self._files(pins)
        bench = with_files(self.toolchain.bench, {path: file.text for path, file in files.items()})
        declared, added = [each.test for each in declared_tests(bench.module, self.name)], dict[Test, Pin]()
        for path, file in files.items():
            last = sorted((test for test in declared if test.path == path), key=lambda test: test.line)[-file.added :]
            added |= zip(last, (pin for pin in pins if pin.path == path), strict=True)
        own = set(self.campaign.tests)
        return replace(self.toolchain, bench=bench), [test for test in declared if test in added or test in own], added

    def _kills(
        self,
        step: str,
        pins: Sequence[Pin],
        others: Sequence[Test],
        mutants: Sequence[Mutant],
        expected: Mapping[Pin, Collection[str]] | None = None,
    ) -> Plan[dict[Pin | Test, set[str]]]:
        """The mutants on which each test fails. With `expected`, a mutant gets only the tests that should."""
        toolchain, tests, added = self._with(pins)
        tests = [test for test in tests if test in added or test in others]
        kills: dict[Pin | Test, set[str]] = {added.get(test, test): set() for test in tests}
        if not tests:
            return kills
        sites = [find_site(self.campaign.module, mutant) for mutant in mutants]
        board = yield from build_switchboard(toolchain.bench, f"{step}/mutants/build", sites, tests, merge=True)
        if board is None:
            raise Blocked(f"The tests of {self.name} do not compile here with the generated ones.")
        trials = [Trial(NO_MUTANT, tuple(range(len(tests))))] + [
            Trial(switch, tuple(n for n, test in enumerate(tests) if not expected or mutant in expected[added[test]]))
            for mutant, switch in board.numbers.items()
        ]
        trials = [trial for trial in trials if trial.tests]
        budgets = dict.fromkeys(range(len(tests)), Steps(TEST_STEPS, START_STEPS))
        session = Session(
            toolchain.bench, toolchain.node_version, board.built, tests, _SECONDS, board.probes, board.switches, budgets
        )
        control, *runs = yield from run_all(session, f"{step}/mutants/test", trials, thorough=True)
        failing, switches = {failure.test for failure in control.failures}, board.switches
        for trial, run in zip(trials[1:], runs, strict=True):
            for test in {failure.test for failure in run.failures} - failing:
                kills[added.get(test, test)].add(switches[trial.mutant])
        return kills

    def _require_passing(self, step: str, pins: Sequence[Pin]) -> Plan[None]:
        toolchain, tests, _ = self._with(pins)
        built = yield from toolchain.build(f"{step}/pristine/build", {}, [self.name], tests)
        if isinstance(built, Built):
            run = yield from toolchain.test(f"{step}/pristine/test", built, tests, _SECONDS, thorough=False)
            if run.passed:
                return
            fault = f"{run.failures[0].test} failed: {run.failures[0].message}" if run.failures else "They did not end."
        else:
            fault = str(built.diagnostics[0]) if isinstance(built, Refused) else built.reason
        raise Blocked(f"The tests of {self.name} do not pass here with the generated ones. {shorten(fault, 400)}")
