"""`audit --reproduce`: a second run, in exact mode, of a sample that the signer could not foresee."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import SystemRandom

from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.evidence import Evidence
from auditor.report import Report
from auditor.reproduction import SecondRun, compare_reproduction
from auditor.terms import Examination
from cli.conduct import PLATFORM, Order, conduct, hired, snapshot_of
from cli.progress import progress
from cli.runs import LEDGER_NAME
from cli.toolchains import ToolPaths, moonbit_locators
from collectors.runner import carry_out
from collectors.scratch import scratch_folder
from collectors.tools import Locator, new_toolbox
from collectors.workspace_copy import write_file
from ledger.errors import ProofmarkError
from ledger.keys import generate_key, public_bytes
from profiles.campaigns import denominator, is_moonbit
from profiles.checks.schema import RecordProfile
from profiles.events import RunStarted
from profiles.mutation.inventory import take_inventory
from profiles.mutation.schema import MutationProfile
from profiles.options import Options
from profiles.phrases import some
from profiles.plan import Plan
from profiles.schema import Profile
from profiles.source import Source
from profiles.triage.confirming import confirm_tests
from profiles.triage.facts import Triage

_TEST_FILE = re.compile(r"[\w.-]+_(wb)?test\.mbt")


@dataclass(frozen=True)
class Reproducer:
    """The auditor has held the evidence to `source_root` and to `profile` before `reproduce` is called."""

    size: int
    source_root: Path | None
    profile: Profile | None
    tools: ToolPaths

    def reproduce(self, evidence: Evidence, report: Report, found: Examination) -> None:
        assert evidence.source, "a finished run has one"
        handicaps: list[str] = []
        profile = self._profile(evidence.started.profile, handicaps)
        locators: Mapping[str, Locator] = {}
        if not is_moonbit(profile) and self.source_root is None:
            raise ProofmarkError(
                "The ledger holds only the hashes of the files that checks read. Give --source-root DIR."
            )
        if is_moonbit(profile):
            ids = [mutant.id for mutant in report.mutants]
            drawn = tuple(SystemRandom().sample(ids, min(self.size, len(ids))))
            options, locators = self._options(evidence.started.options, handicaps), moonbit_locators(self.tools)
            if evidence.started.options.since is not None:  # the run built no other packages
                options = replace(options, packages=report.scope.packages)
            if isinstance(profile, MutationProfile):  # this release may have more operators by default
                profile = replace(profile, operators=report.scope.operators)
            listed = _listed_today(replace(evidence.started, profile=profile, options=options), evidence.source)
            options = replace(options, only=tuple(name for name in drawn if name in listed))
        else:  # each check may rest on those before it, so all are run
            drawn, options = tuple(check.name for check in report.checks), Options(platform=PLATFORM)
        if not drawn:
            found.checked.append("There was nothing to reproduce: the run has no mutants.")
            return
        with scratch_folder() as (scratch, _):
            root = self.source_root or _restore(evidence.source, scratch / "source", handicaps)
            key = public_bytes(generate_key(scratch / "key"))
            order = Order(profile, root, options, None, scratch / "run", scratch / "key", None, locators)
            with progress() as observe:
                conduct(order, observe)
            with audited(scratch / "run" / LEDGER_NAME, Terms({key})) as second:
                retest = partial(_run_stored_tests, order, second.report.scope.limit_seconds)
                again = SecondRun(second.evidence, second.report, handicaps, retest)
                compare_reproduction(evidence, report, set(drawn), again, found)

    def _profile(self, recorded: Profile, handicaps: list[str]) -> Profile:
        """A ledger chooses neither a program nor which of the auditor's environment variables a test gets."""
        if self.profile:
            return self.profile
        if isinstance(recorded, RecordProfile):
            raise ProofmarkError(
                "A recorded command is never reproduced. Read it, and run it yourself if you trust it."
            )
        if not is_moonbit(recorded):
            raise ProofmarkError(
                "Checks are reproduced only from a profile that you supply, since they can start any program. "
                "Read the run's profile, and give your copy with --profile FILE."
            )
        if not isinstance(recorded, MutationProfile):
            return recorded
        if recorded.pass_environment:
            handicaps.append(f"the tests did not get your {some(recorded.pass_environment)} (--profile allows that)")
        return replace(recorded, pass_environment=(), pins={})

    def _options(self, recorded: Options, handicaps: list[str]) -> Options:
        if recorded.toolchain == "native":
            if self.tools.moon_home is None:
                raise ProofmarkError("This run used a native MoonBit toolchain. Give yours with --moon-home DIR.")
            if recorded.platform != PLATFORM:
                handicaps.append(f"the signer's platform is not {PLATFORM}")
        return Options(
            platform=PLATFORM,
            toolchain=recorded.toolchain,
            target=recorded.target,
            packages=recorded.packages,
            timeout_seconds=recorded.timeout_seconds,
            exact=True,
            triage=False,
        )


def _listed_today(started: RunStarted, source: Source) -> set[str]:
    """The ids of the mutants that this release can run. Another one gets no outcome, and does not stop the rest."""
    try:
        return {line.partition(" ")[0] for line in denominator(started, source)}
    except ProofmarkError:  # the second run stops for the same reason, and says it
        return set()


def _run_stored_tests(order: Order, seconds: float | None, labels: Mapping[str, Triage]) -> dict[str, str]:
    """A label with no test file gets no outcome: under another name, its text could replace the source."""
    if not (isinstance(order.profile, MutationProfile) and seconds):
        return {}
    stored = {name: each for name, each in labels.items() if each.test and _TEST_FILE.fullmatch(each.test_name or "")}
    snapshot, toolbox = snapshot_of(order, salt=b""), new_toolbox(order.locators)
    campaign, _ = take_inventory(order.profile, order.options, snapshot.source)
    outcomes: dict[str, str] = {}

    def plan() -> Plan[None]:
        outcomes.update((yield from confirm_tests(campaign, stored, seconds)))

    with hired(order) as (hire, jobs), hire(snapshot, toolbox, _unrecorded) as workers:
        carry_out(plan(), workers, toolbox, jobs, _unrecorded)
    return outcomes


def _unrecorded(_: object) -> None:
    pass


def _restore(source: Source, root: Path, handicaps: list[str]) -> Path:
    """Files of which the ledger has only the hash seldom matter, so they are asked for once they may have."""
    root.mkdir()
    for path, blob in source.contents.items():
        write_file(root, path, blob.data)
    if missing := [path for path in source.files if path not in source.contents]:
        handicaps.append(f"the ledger lacks the bytes of {some(missing)} (give the whole source with --source-root)")
    return root
