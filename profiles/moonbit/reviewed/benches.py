"""The toolchain on each of the three modules, and the baselines that make them oracles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from profiles.model.plan import Blocked, Plan
from profiles.model.results import Build, Built, Halt, Overlay, TestRun
from profiles.model.tests import Test
from profiles.moonbit.module import DEPENDENCIES
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.reviewed.survey import Survey
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import Embedded, identify_embedded, require_buildable
from profiles.moonbit.toolchains.native.toolchain import Native, identify_native
from profiles.mutation.baseline import run_baseline
from profiles.mutation.toolchain import Oracle

_BUILD_FOLDERS = (f"{DEPENDENCIES}/", "_build/")


@dataclass(frozen=True)
class Watched:
    """A toolchain under which tests that write into their checkout have no result."""

    inner: Embedded | Native

    @property
    def bench(self) -> Bench:
        return self.inner.bench

    @property
    def advice(self) -> str:
        return self.inner.advice

    def on(self, bench: Bench) -> "Watched":
        return Watched(replace(self.inner, bench=bench))

    def alone(self, campaign: ModuleCampaign) -> "Watched":
        """For the fixture and the extraction. They lack the helpers' callers, so they cannot be free of warnings."""
        module, exact = campaign.module, campaign.options.exact
        bench = Bench(module, exact, False, self.bench.memory_mib, added=module.files, stands_alone=True)
        return Watched(replace(self.inner, merge=not exact) if isinstance(self.inner, Embedded) else self.inner).on(
            bench
        )

    def build(self, step: str, overlay: Overlay, packages: Sequence[str], tests: Sequence[Test]) -> Plan[Build]:
        return self.inner.build(step, overlay, packages, tests)

    def test(self, step: str, built: Built, tests: Sequence[Test], seconds: float, *, thorough: bool) -> Plan[TestRun]:
        run = yield from self.inner.test(step, built, tests, seconds, thorough=thorough)
        if written := [path for path in run.changed if not path.startswith(_BUILD_FOLDERS)]:
            return TestRun(run.step, halt=Halt("unclear", f"they pollute the checkout ({', '.join(written[:10])})"))
        return run


def production_toolchain(survey: Survey) -> Plan[Watched]:
    campaign = survey.production
    bench = Bench(campaign.module, exact=True, deny_warnings=True, memory_mib=campaign.profile.memory_mib)
    if campaign.options.toolchain == "native":
        yield from identify_native(campaign.module.target, survey.helpers.module.target)
        return Watched(Native(bench))
    for each in (campaign, survey.fixture):
        require_buildable(each.module, each.packages, each.packages)
    return Watched((yield from identify_embedded(bench)))


def baseline_of(what: str, campaign: ModuleCampaign, toolchain: Watched) -> Plan[Oracle]:
    if not campaign.tests:
        raise Blocked(f"The {what} baseline has no tests.")
    try:
        return (yield from run_baseline(campaign, toolchain, f"{what}/baseline"))
    except Blocked as error:
        cause = str(error).partition("\nFix them")[0]  # a reviewed profile leaves no test out
        raise Blocked(f"The {what} baseline failed. {cause}") from error
