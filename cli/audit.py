"""`proofmark audit`."""

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from auditor.evidence import Evidence
from auditor.policy.file import load_profile
from auditor.policy.terms import Checkout
from auditor.render.text import harmless
from cli.wiring.audits import audit_many, audit_one
from cli.wiring.exit_codes import Exit
from cli.wiring.parameters import Percent
from cli.wiring.project import gathering_like
from cli.wiring.revisions import expected_commit
from cli.wiring.runs import LEDGER_NAME, Trust
from cli.wiring.toolchains import ToolPaths
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.kinds import kind_of, narrowing_of, read_by
from profiles.model.confinement import Strictness
from profiles.model.reading import MAX_BYTES
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, Profile, read_profile


def audit(
    *runs: Path,
    artifact: tuple[Path, ...] = (),
    source_root: Path | None = None,
    commit: str | None = None,
    profile: Path | None = None,
    recheck: bool = False,
    reproduce: str | None = None,
    confinement: Strictness | None = None,
    fail_under: Percent = None,
    json: bool = False,
    trust: Trust | None = None,
    tools: ToolPaths | None = None,
) -> Exit:
    """Check the evidence of one or more runs, and say whether they passed.

    For someone else's: proofmark audit evidence.zip --trust signer.pub --artifact download.whl

    The exit status is 0 if it passed, 1 if the evidence is sound but a check or a gate failed, and 2 otherwise.

    Parameters
    ----------
    runs
        Run folders, ledger files or archives; by default the latest run here. A campaign's shards give one report.
    artifact
        A file that the run must have made, such as a wheel that you downloaded; repeatable.
    source_root
        Your own checkout. The run's source must be the same.
    commit
        The commit that the run must be of, with no uncommitted edits: a hash, or a revision such as HEAD or a tag.
    profile
        The profile that the run must have used; by default the policy's. To reproduce checks, you must give one.
    recheck
        Prove the run's proofs again, with your own Why3 and Z3.
    reproduce
        Run this many mutants again, drawn at random, or "all". This runs the signer's code on your machine.
    confinement
        How to sandbox the commands of --recheck and --reproduce; by default as strictly as the system can.
    fail_under
        Exit with status 1 unless the score reaches this percentage. The run's own gate still applies.
    json
        Print the report as JSON.
    """
    terms = replace((trust or Trust()).terms(), fail_under=fail_under)
    terms = replace(terms, files={harmless(str(path)): _sha256(path) for path in artifact})
    if profile:
        terms = replace(terms, profile=load_profile(profile))
    if source_root:
        if not source_root.is_dir():
            raise ProofmarkError(f"The source root {source_root} is not a folder.")
        terms = replace(terms, checkout=partial(_checkout, source_root, runs))
    if commit is not None:
        terms = replace(terms, commit=expected_commit(commit, source_root or Path()))
    if recheck:
        from cli.wiring.recheck import recheck_solvers

        terms = replace(terms, recheck=partial(recheck_solvers, tools or ToolPaths(), strictness=confinement))
    if reproduce is not None:
        from cli.wiring.reproduce import Reproducer

        reproducer = Reproducer(_sample_size(reproduce), source_root, terms.profile, tools or ToolPaths(), confinement)
        terms = replace(terms, reproduce=reproducer.reproduce)
    return audit_many(runs, terms, json) if len(runs) > 1 else audit_one(runs[0] if runs else None, terms, json)


def _sha256(path: Path) -> str:
    if path.is_dir():
        raise ProofmarkError(f"--artifact {path} is a folder. Give each file as you downloaded it, not unpacked.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sample_size(text: str) -> int:
    if text != "all" and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise ProofmarkError(f'--reproduce takes a number of mutants, 1 or more, or "all", not {text!r}.')
    return sys.maxsize if text == "all" else int(text)


def _checkout(root: Path, runs: Sequence[Path], evidence: Evidence) -> Checkout:
    from collectors.source.merge_base import with_base
    from collectors.source.snapshot import take_snapshot

    # Evidence that lies in the checkout is no part of it.
    folders = [run.parent for run in runs if run.name == LEDGER_NAME]
    skip = [path for path in (*runs, *folders) if path.resolve() != root.resolve()]
    base, profile = evidence.source and evidence.source.base, evidence.started.profile
    in_place, gather = kind_of(profile).runs_in_place, gathering_like(evidence)
    snapshot = take_snapshot(
        root, read_by(profile), b"", skip, narrowing_of(profile), evidence.source, in_place, gather
    )
    if base and isinstance(profile, MutationProfile):
        with suppress(ProofmarkError):  # the audit then says that it could not check the changes
            snapshot = with_base(snapshot, base.commit, profile)
    return Checkout(snapshot.source, _profile_of_checkout(root / DEFAULT_NAME))


def _profile_of_checkout(path: Path) -> Profile | str | None:
    if not path.is_file():
        return "it is not a file." if os.path.lexists(path) else None
    try:
        return read_profile(read_bounded(path, MAX_BYTES, "profile"), DEFAULT_NAME)
    except ProofmarkError as error:
        return str(error)
