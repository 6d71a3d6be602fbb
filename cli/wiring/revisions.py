"""`audit --commit`: from what the auditor typed to a commit's id."""

import re
from pathlib import Path

from auditor.policy.expectations import is_commit_id
from ledger.errors import ProofmarkError

_FEWEST_DIGITS = 7  # as git abbreviates


def expected_commit(revision: str, folder: Path) -> str:
    """The whole id where the revision is one or git knows it, and else an abbreviated hash as it was given."""
    from collectors.source.git import run_git

    digits = revision.lower()
    if is_commit_id(digits):
        return digits
    if revision and revision.isprintable():
        # git comes first, since a tag or a branch may be named with hex digits only.
        named = run_git([], folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if is_commit_id(commit := (named or b"").decode(errors="replace").strip()):
            return commit
    if re.fullmatch(f"[0-9a-f]{{{_FEWEST_DIGITS},63}}", digits):
        return digits
    raise ProofmarkError(
        f"--commit: git finds no commit {revision!r} in {folder.absolute()}. Name your checkout with --source-root, "
        f"or give the commit's hash, with {_FEWEST_DIGITS} digits or more."
    )
