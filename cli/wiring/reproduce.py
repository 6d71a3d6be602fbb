"""`audit --reproduce`: a second run, in exact mode, of a sample that the signer could not foresee."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from auditor.audit import Terms, audited
from auditor.evidence import Evidence
from auditor.policy.terms import Examination
from auditor.report import Report
from auditor.second_runs.reproduction import SecondRun, compare_reproduction
from auditor.second_runs.sample import Means, draw
from cli.wiring.conduct import PLATFORM, Order, conduct, snapshot_of, workers_for
from cli.wiring.progress import progress
from cli.wiring.project import gathering_like
from cli.wiring.runs import LEDGER_NAME
from cli.wiring.safeguards import for_a_strangers_code
from cli.wiring.toolchains import ToolPaths, locators_for
from collectors.checkout.copying import write_file
from collectors.runner import carry_out
from collectors.source.outside import as_restored
from collectors.tools import new_toolbox
from ledger.keys import generate_key, public_bytes
from ledger.scratch import scratch_folder
from profiles.kinds import kind_of
from profiles.model.confinement import Strictness
from profiles.model.facts.triage import Triage
from profiles.model.phrases import some
from profiles.model.plan import Plan
from profiles.model.settings.profile import Profile
from profiles.model.source import Source


@dataclass(frozen=True)
class Reproducer:
    """Runs a sample again. The auditor has held the evidence to `source_root` and `profile` by then."""

    size: int
    source_root: Path | None
    profile: Profile | None
    tools: ToolPaths
    strictness: Strictness | None = None

    def reproduce(self, evidence: Evidence, report: Report, found: Examination) -> None:
        assert evidence.source, "a finished run has one"
        means = Means(
            size=self.size,
            platform=PLATFORM,
            profile=self.profile,
            has_checkout=self.source_root is not None,
            has_moon=self.tools.moon_home is not None,
        )
        sample = draw(evidence, report, means)
        if not sample.drawn:
            found.checked.append("There was nothing to reproduce: the run has no mutants.")
            return
        profile, options, handicaps = sample.profile, sample.options, sample.handicaps
        with scratch_folder() as (scratch, _):
            root = self.source_root or _restore(evidence.source, scratch / "source", handicaps)
            key = public_bytes(generate_key(scratch / "key"))
            order = Order(
                profile,
                root,
                options,
                artifact_dir=scratch / "run",
                key=scratch / "key",
                locators=locators_for(profile, self.tools),
                safeguards=for_a_strangers_code(self.strictness),
                gather=as_restored if self.source_root is None else gathering_like(evidence),
            )
            with progress() as observe:
                conduct(order, observe)
            with audited(scratch / "run" / LEDGER_NAME, Terms({key})) as second:
                retest = partial(_run_stored_tests, order, second.report.scope.limit_seconds)
                again = SecondRun(second.evidence, second.report, handicaps, retest)
                compare_reproduction(evidence, report, set(sample.drawn), again, found)


def _run_stored_tests(order: Order, seconds: float | None, labels: Mapping[str, Triage]) -> dict[str, str]:
    retest = kind_of(order.profile).retest
    if not (retest and seconds):
        return {}
    snapshot, toolbox = snapshot_of(order, salt=b""), new_toolbox(order.locators)
    outcomes: dict[str, str] = {}

    def plan() -> Plan[None]:
        outcomes.update((yield from retest(order.profile, order.options, snapshot.source, labels, seconds)))

    assert order.safeguards
    with (
        workers_for(order, order.safeguards) as (open_workers, jobs),
        open_workers(snapshot, toolbox, _unrecorded) as workers,
    ):
        carry_out(plan(), workers, toolbox, jobs, _unrecorded)
    return outcomes


def _unrecorded(_: object) -> None:
    pass


def _restore(source: Source, root: Path, handicaps: list[str]) -> Path:
    """Writes the stored source into a folder.

    Files of which the ledger has only the hash seldom matter, so they are asked for once they may have.
    """
    root.mkdir()
    for path, blob in source.contents.items():
        write_file(root, path, blob.data)
    if missing := [path for path in source.files if path not in source.contents]:
        handicaps.append(f"the ledger lacks the bytes of {some(missing)} (give the whole source with --source-root)")
    return root
