"""What the user's words say about a project: its profile, and the files that are meant."""

import os
from pathlib import Path

from auditor.evidence import Evidence
from auditor.policy.file import load_profile
from auditor.releases.format_1.listing import has_first_listing
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of
from profiles.model.settings.profile import DEFAULT_NAME, Profile
from profiles.model.source import Gathering


def profile_of(root: Path, chosen: Path | None = None) -> Profile | None:
    """The profile in the file that was chosen, or else the source root's own, if it has one."""
    if not root.is_dir():
        raise ProofmarkError(f"The source root {root} is not a folder.")
    path = chosen or root / DEFAULT_NAME
    if chosen is None and not path.exists():
        return None
    return load_profile(path)


def gathering_like(evidence: Evidence) -> Gathering:
    """How a checkout is read that is to be compared with this run. 0.1.0 took nothing from outside the source root."""
    gather = kind_of(evidence.started.profile).gathers
    return gather if gather and not has_first_listing(evidence.started) else lambda _: {}


def from_root(typed: str, root: Path) -> str:
    """A file's path from the source root. It may be typed from there, or from the current folder, which comes first."""
    path, top = Path(typed.replace("\\", "/")), root.resolve()
    # The file itself may be a link, and is then known by its own name.
    places = [place.parent.resolve() / place.name for place in (path, root / path)]
    inside = [place for place in places if place.is_relative_to(top)]
    if not inside or (os.path.lexists(places[0]) and not any(map(os.path.lexists, inside))):
        raise ProofmarkError(f"--file {typed} lies outside the source root {root}.")
    found = next(filter(os.path.lexists, inside), inside[-1])
    if found.is_dir():
        raise ProofmarkError(f"--file {typed} is a folder. Name its files, or give it to --package.")
    return found.relative_to(top).as_posix()
