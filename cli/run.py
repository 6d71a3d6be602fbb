"""`proofmark run`."""

import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from auditor.render.text import harmless, summary_text
from auditor.report import Report
from cli.conduct import PLATFORM, Order, Scheduler, conduct, key_path, snapshot_of
from cli.exit_codes import Exit, exit_code
from cli.progress import progress
from cli.resume import resume
from cli.toolchains import ToolPaths, moonbit_locators
from collectors.head_note import HeadNote
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.campaigns import denominator, is_moonbit
from profiles.moonbit.manifests import MODULE_NAMES
from profiles.mutation.schema import MutationProfile
from profiles.options import MAX_SHARDS, Options, Shard
from profiles.reading import MAX_BYTES
from profiles.reviewed.schema import PilotProfile, needs_turtles
from profiles.schema import DEFAULT_NAME, Profile, read_profile

Percent = Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=100))]


def run(
    source_root: Path = Path(),
    *,
    profile: Path | None = None,
    artifact_dir: Path | None = None,
    key: Path | None = None,
    jobs: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=4096))] = None,
    package: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    only: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    target: str | None = None,
    timeout: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lte=86_400))] = None,
    list_only: Annotated[bool, Parameter(name="--list")] = False,
    fail_under: Percent = None,
    exact: bool = False,
    no_triage: bool = False,
    since: str | None = None,
    shard: str | None = None,
    resumed: Annotated[Path | None, Parameter(name="--resume")] = None,
    scheduler: str | None = None,
    tools: ToolPaths | None = None,
) -> Exit:
    """Run a campaign, audit its ledger and write the report.

    Parameters
    ----------
    source_root
        The project to verify; by default the current folder. Nothing in it is changed.
    profile
        A TOML or JSON profile; by default proofmark.toml in the source root, else a plain mutation campaign.
    artifact_dir
        A new folder for the ledger and the report; by default .proofmark/RUN-ID in the source root.
    key
        The private key to sign with; by default your own, which is made on first use.
    jobs
        How many commands run at once; by default one for each core.
    package
        Mutate only these packages, by name or folder.
    only
        Run only the mutants with these ids.
    target
        The MoonBit backend. Any but js needs --moon-home.
    timeout
        Seconds for one run of the tests; by default ten times the baseline's, and at least 10.
    list_only
        List the mutants or the checks, and run nothing.
    fail_under
        Exit with status 1 unless the score reaches this percentage.
    exact
        Give every mutant a fresh checkout and a cold compiler. Slow: this is the reference.
    no_triage
        Do not look for tests that kill the survivors, or for proofs that none can.
    since
        Mutate only what has changed since the merge base with this revision, uncommitted changes included.
    shard
        K/N: run the K-th of N shares of the mutants. `proofmark audit` joins all N into one report.
    resumed
        The folder of an interrupted run, to finish with the profile and the options that it began with.
    scheduler
        The address of a Dask scheduler, whose workers then run the commands.
    """
    tools = tools or ToolPaths()
    options = Options(
        platform=PLATFORM,
        toolchain="native" if tools.moon_home else "embedded",
        target=target,
        packages=package,
        timeout_seconds=timeout,
        exact=exact,
        triage=not no_triage,
        since=since,
        shard=None if shard is None else _shard(shard),
        only=only or None,
    )
    chosen = MutationProfile() if resumed and not profile else _profile(profile, source_root)
    order = Order(chosen, source_root, options, fail_under, artifact_dir, key, jobs)
    if not isinstance(chosen, MutationProfile) and (since, shard, scheduler) != (None, None, None):
        why = "A reviewed campaign is run whole, here" if is_moonbit(chosen) else "Checks share one checkout"
        raise ProofmarkError(f"{why}, so this profile takes none of --since, --shard and --scheduler.")
    if is_moonbit(chosen):
        _require_named_tools(chosen, tools)
        cluster = None if scheduler is None else Scheduler(scheduler, partial(moonbit_locators, tools), _warn)
        order = replace(order, locators=moonbit_locators(tools), scheduler=cluster)
        if not resumed:
            _require_module(source_root)
    elif options != Options(platform=PLATFORM, triage=options.triage) or fail_under is not None:
        raise ProofmarkError(
            "A checks profile takes none of the options that choose mutants, tools, limits or a score."
        )
    if list_only:
        return _list(order, resumed)
    with progress() as observe:
        report, folder = resume(order, resumed, bool(profile), observe) if resumed else conduct(order, observe)
    print(summary_text(report, folder), file=sys.stderr if report.status == "blocked" else sys.stdout)
    print(harmless(f"Evidence: {folder}"))
    if report.status == "interrupted" and isinstance(chosen, MutationProfile):
        print(harmless(_how_to_go_on(order, report, folder)))
    if report.shards and report.shards[0].done:
        return Exit.OK
    return exit_code(qualifies=report.ok, gate_met=report.gate.met)


def _shard(text: str) -> Shard:
    number, _, count = text.partition("/")
    try:
        return Shard(int(number), int(count))
    except ValueError:
        raise ProofmarkError(
            f"--shard takes K/N, such as 1/4, with K from 1 to N and N at most {MAX_SHARDS}, not {text!r}."
        ) from None


def _list(order: Order, resumed: Path | None) -> Exit:
    if resumed:
        raise ProofmarkError("--list does not go with --resume. `proofmark report` has that run's mutants.")
    if lines := denominator(order.started, snapshot_of(order, salt=b"").source):
        print(harmless("\n".join(lines)))
    else:
        print("There is nothing to mutate." if is_moonbit(order.profile) else "There is no check.", file=sys.stderr)
    return Exit.OK


def _warn(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def _how_to_go_on(order: Order, report: Report, folder: Path) -> str:
    if report.run and HeadNote.beside(key_path(order), report.run.id).read():
        return f"To finish it, run the same command again with: --resume {shlex.quote(str(folder))}"
    return f"It cannot be resumed: that takes a note in the key's folder, {key_path(order).parent}, and there is none."


def _profile(chosen: Path | None, root: Path) -> Profile:
    if not root.is_dir():
        raise ProofmarkError(f"The source root {root} is not a folder.")
    path = chosen or root / DEFAULT_NAME
    if chosen is None and not path.exists():
        return MutationProfile()
    return read_profile(read_bounded(path, MAX_BYTES, "profile"), str(path))


def _require_named_tools(profile: Profile, tools: ToolPaths) -> None:
    if tools.turtles_bin and not needs_turtles(profile):
        raise ProofmarkError("--turtles-bin would not be used: only a reviewed profile that pins turtles runs it.")
    needed = ["moon_home", "turtles_bin"] * needs_turtles(profile) + ["why3", "solver"] * isinstance(
        profile, PilotProfile
    )
    if missing := [f"--{name.replace('_', '-')}" for name in needed if getattr(tools, name) is None]:
        raise ProofmarkError(f"This profile pins its tools. Name them with {', '.join(missing)}.")


def _require_module(root: Path) -> None:
    if not any((root / name).exists() for name in MODULE_NAMES):
        hint = "Run Proofmark in one of the workspace's members." if (root / "moon.work").exists() else ""
        raise ProofmarkError(
            f"There is no MoonBit module in {root}: it has no {' or '.join(MODULE_NAMES)}. "
            + (hint or f'For any other project, write a {DEFAULT_NAME} with profile = "checks".')
        )
