"""`proofmark run`."""

import os
import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from auditor.render.folder import PAGE_NAME
from auditor.render.text import harmless, summary_text
from auditor.report import Report
from cli.wiring.conduct import PLATFORM, Order, Scheduler, conduct, key_path, snapshot_of
from cli.wiring.exit_codes import Exit, exit_code
from cli.wiring.parameters import History, Jobs, Key, Percent, Seconds, Words
from cli.wiring.progress import progress
from cli.wiring.project import from_root, profile_of
from cli.wiring.resume import resume
from cli.wiring.toolchains import ToolPaths, locators_for
from collectors.head_note import HeadNote
from collectors.moonbit.native import own_moon_home
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of, outline_of
from profiles.model.facts.checks import CheckList
from profiles.model.kind import Invocation
from profiles.model.options import MAX_SHARDS, Options, Shard
from profiles.model.settings.mutation import MutationProfile


def run(
    source_root: Path = Path(),
    *,
    profile: Path | None = None,
    artifact_dir: Path | None = None,
    key: Key = None,
    history: History = None,
    jobs: Jobs = None,
    package: Words = (),
    file: Words = (),
    only: Words = (),
    target: str | None = None,
    timeout: Seconds = None,
    list_only: Annotated[bool, Parameter(name="--list")] = False,
    fail_under: Percent = None,
    fail_on_survivors: bool = False,
    exact: bool = False,
    no_triage: bool = False,
    since: str | None = None,
    shard: str | None = None,
    resumed: Annotated[Path | None, Parameter(name="--resume")] = None,
    scheduler: str | None = None,
    tools: ToolPaths | None = None,
) -> Exit:
    """Run mutation tests or your own checks, sign the evidence, and write the report.

    The exit status is 0 if it passed, 1 if a check or a gate such as --fail-under failed, and 2 otherwise.

    Parameters
    ----------
    source_root
        The project to verify; by default the current folder. Nothing in it is changed.
    profile
        A TOML or JSON profile; by default proofmark.toml in the source root. With none, a MoonBit module is mutated.
    artifact_dir
        A new folder for the ledger and the report; by default .proofmark/RUN-ID in the source root.
    package
        Mutate only these packages, by name or folder.
    file
        Mutate only these files, named from the current folder or from the source root.
    only
        Run only the mutants with these ids.
    target
        The MoonBit backend. js, the default, and wasm are embedded; any other needs your own toolchain.
    timeout
        Seconds for one run of the tests; by default ten times what they take unmutated, and at least 10.
    list_only
        List the mutants or the checks, and run nothing.
    fail_under
        Exit with status 1 unless the score reaches this percentage.
    fail_on_survivors
        Exit with status 1 if a survivor is neither equivalent nor accepted. With --since, only changed lines count.
    exact
        Build and test each mutant by itself, in a fresh copy. Much slower; use it to confirm a result.
    no_triage
        Do not look for tests that kill the survivors, or for proofs that none can.
    since
        Mutate only the lines changed since this git revision's merge base, and the packages whose tests changed.
    shard
        K/N: run the K-th of N shares of the mutants. `proofmark audit` joins all N into one report.
    resumed
        Finish the interrupted run in this folder, with the profile and the options that it began with.
    scheduler
        The address of a Dask scheduler, whose workers then run the commands.
    """
    tools = tools or ToolPaths()
    chosen = (None if resumed and not profile else profile_of(source_root, profile)) or MutationProfile()
    options = Options(
        platform=PLATFORM,
        toolchain=tools.toolchain_for(chosen),
        target=target,
        packages=package,
        timeout_seconds=timeout,
        exact=exact,
        triage=not no_triage,
        since=since,
        shard=None if shard is None else _shard(shard),
        only=only or None,
        files=tuple(sorted({from_root(path, source_root) for path in file})),
    )
    order = Order(chosen, source_root, options, fail_under, artifact_dir, key, jobs, profile_file=profile)
    order = replace(order, fail_on_survivors=fail_on_survivors, history=history)
    kind, root_files = kind_of(chosen), None if resumed else os.listdir(source_root)  # noqa: PTH208  only the names
    kind.require_runnable(
        Invocation(
            started=order.started,
            named_tools=tools.named,
            is_on_a_cluster=scheduler is not None,
            root=str(source_root),
            root_files=root_files,
        )
    )
    make_locators = partial(locators_for, chosen, tools, finds_moon=True)  # each worker finds its own
    cluster = None if scheduler is None else Scheduler(scheduler, make_locators, _warn)
    order = replace(order, locators=make_locators(), scheduler=cluster)
    if list_only:
        return _list(order, resumed)
    if options.toolchain == "native" and tools.moon_home is None:
        own_moon_home()  # a refusal must come before there is a run to leave behind
    with progress() as observe:
        report, folder = resume(order, resumed, bool(profile), observe) if resumed else conduct(order, observe)
    print(summary_text(report, folder), file=sys.stderr if report.status == "blocked" else sys.stdout)
    if report.ok:
        print(harmless(f"\nReport: {folder / PAGE_NAME}"))
    print(harmless(f"Evidence: {folder}"))
    if report.status == "interrupted" and not kind.why_not_resumed:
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
    outline = outline_of(order.started, snapshot_of(order, salt=b"").source)
    checks = [check.name for listed in outline.facts if isinstance(listed, CheckList) for check in listed.checks]
    if lines := checks or [f"{mutant.id} {mutant}" for mutant in outline.mutants]:
        print(harmless("\n".join(lines)))
    else:
        print("There is nothing to mutate.", file=sys.stderr)
    return Exit.OK


def _warn(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def _how_to_go_on(order: Order, report: Report, folder: Path) -> str:
    if report.run and HeadNote.beside(key_path(order), report.run.id).read():
        return f"To finish it, run the same command again with: --resume {shlex.quote(str(folder))}"
    return f"It cannot be resumed, since its resume note is missing from the key's folder, {key_path(order).parent}."
