"""The toolchain on each of the three modules, and the baselines that make them oracles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from profiles.model.plan import Blocked, Plan
from profiles.model.results import Build, Built, Halt, Overlay, TestRun
from profiles.model.tests import Test
from profiles.moonbit.module import DEPENDENCIES
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.reviewed.preparation import Preparation
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded, require_buildable
from profiles.moonbit.toolchains.native.toolchain import Native, identify_native
from profiles.mutation.baseline import WAY_ON, run_baseline
from profiles.mutation.toolchain import Oracle

_BUILD_FOLDERS = (f"{DEPENDENCIES}/", "_build/")


@dataclass(frozen=True)
class GuardedToolchain:
    """A toolchain under which tests that write into their checkout have no result."""

    inner: Driven | Native

    @property
    def bench(self) -> Bench:
        return self.inner.bench

    @property
    def advice(self) -> str:
        return self.inner.advice

    def on(self, bench: Bench) -> "GuardedToolchain":
        return GuardedToolchain(replace(self.inner, bench=bench))

    def alone(self, campaign: ModuleCampaign) -> "GuardedToolchain":
        """The toolchain for the fixture or the extraction. It allows warnings, as the helpers' callers are absent."""
        module, exact = campaign.module, campaign.options.exact
        bench = Bench(module, exact, False, self.bench.memory_mib, added=module.files, stands_alone=True)
        return GuardedToolchain(
            replace(self.inner, merge=not exact) if isinstance(self.inner, Driven) else self.inner
        ).on(bench)

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        return self.inner.build(step, overlay, packages, tests)

    def test(self, step: str, built: Built, tests: Sequence[Test], seconds: float, *, thorough: bool) -> Plan[TestRun]:
        run = yield from self.inner.test(step, built, tests, seconds, thorough=thorough)
        if written := [path for path in run.changed if not path.startswith(_BUILD_FOLDERS)]:
            return TestRun(run.step, halt=Halt("unclear", f"they pollute the checkout ({', '.join(written[:10])})"))
        return run


def production_toolchain(prepared: Preparation) -> Plan[GuardedToolchain]:
    campaign = prepared.production
    bench = Bench(campaign.module, exact=True, deny_warnings=True, memory_mib=campaign.profile.memory_mib)
    if campaign.options.toolchain == "native":
        yield from identify_native(campaign.module.target, prepared.helpers.module.target)
        return GuardedToolchain(Native(replace(bench, is_native=True)))
    for each in (campaign, prepared.fixture):
        require_buildable(each.module, each.packages, each.packages)
    return GuardedToolchain((yield from identify_embedded(bench)))


def baseline_of(what: str, campaign: ModuleCampaign, toolchain: GuardedToolchain) -> Plan[Oracle]:
    if not campaign.tests:
        raise Blocked(f"The {what} baseline has no tests.")
    try:
        return (yield from run_baseline(campaign, toolchain, f"{what}/baseline"))
    except Blocked as error:
        cause = str(error).partition(WAY_ON)[0]  # a reviewed profile leaves no test out
        raise Blocked(f"The {what} baseline failed. {cause}") from error
