"""`proofmark run`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from auditor.render.text import harmless, summary_text
from cli.conduct import PLATFORM, Order, conduct
from cli.exit_codes import Exit, exit_code
from cli.progress import progress
from cli.toolchains import ToolPaths, moonbit_locators
from collectors.snapshot import take_snapshot
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.campaigns import denominator, is_moonbit, read_by
from profiles.moonbit.manifests import MODULE_NAMES
from profiles.mutation.schema import MutationProfile
from profiles.options import Options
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
        only=only or None,
    )
    order = Order(_profile(profile, source_root), source_root, options, fail_under, artifact_dir, key, jobs)
    if is_moonbit(order.profile):
        _require_module(source_root)
        _require_named_tools(order.profile, tools)
        order = replace(order, locators=moonbit_locators(tools))
    elif options != Options(platform=PLATFORM, triage=options.triage) or fail_under is not None:
        raise ProofmarkError(
            "A checks profile takes none of the options that choose mutants, tools, limits or a score."
        )
    if list_only:
        source = take_snapshot(source_root, read_by(order.profile), salt=b"").source
        print(harmless("\n".join(denominator(order.started, source))))
        return Exit.OK
    with progress() as observe:
        report, folder = conduct(order, observe)
    print(summary_text(report, folder), file=sys.stderr if report.status == "blocked" else sys.stdout)
    print(harmless(f"Evidence: {folder}"))
    return exit_code(qualifies=report.ok, gate_met=report.gate.met)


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
