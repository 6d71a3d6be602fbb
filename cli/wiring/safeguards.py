"""What the commands of a run are kept from: the user's keys and the run's ledger, and more if that is asked for."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from collectors.process.safeguards import Safeguards
from collectors.source.snapshot import Snapshot
from ledger.agent import agent_holding
from ledger.errors import ProofmarkError
from ledger.keys import default_key_path, private_key_path, secret_forms
from profiles.model.confinement import Strictness
from profiles.model.events import RunStarted
from profiles.model.settings.checks import ChecksProfile
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import Profile, runs_any_program, strictness_of

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


def safeguards_of(started: RunStarted) -> Safeguards:
    """Those that a run's profile asks for."""
    if asked := strictness_of(started.profile):
        return Safeguards(asked, is_required=True)
    folders = _TEMPORARY if runs_any_program(started.profile, started.options) else ()
    home = (Path.home(),) if "HOME" in _passed(started.profile) else ()
    return Safeguards(kept_open=(*map(Path, folders), *home))


def for_a_strangers_code(asked: Strictness | None) -> Safeguards:
    """The strictest that the system has, unless the auditor asks for something."""
    return Safeguards(asked or "strict", is_required=asked is not None, hidden=(default_key_path(),))


def hiding(safeguards: Safeguards, *paths: Path) -> Safeguards:
    """Also hides these paths, and the user's own key whichever signs the run."""
    return replace(safeguards, hidden=(*safeguards.hidden, default_key_path(), *(path.absolute() for path in paths)))


def guarding(safeguards: Safeguards, key: Ed25519PrivateKey, file: Path) -> Safeguards:
    """Also shuts each way to the signing key: its file, even if only the public half was named, and its agent."""
    private = private_key_path(file)
    hidden = hiding(safeguards, file, *([private] if private.is_file() else []))
    return replace(hidden, secrets=secret_forms(key), agent=agent_holding(key))


def require_no_link_to_key(snapshot: Snapshot, key: Path) -> None:
    """What a link leads to may be copied for the commands and stored, unless it holds the source root itself."""
    keys = [each.resolve() for each in (key, private_key_path(key), default_key_path()) if each.is_file()]
    for path in (path for path, seen in snapshot.seen.items() if seen.file.link):
        target = os.path.realpath(snapshot.root / path)
        if not snapshot.root.is_relative_to(target) and any(each.is_relative_to(target) for each in keys):
            raise ProofmarkError(
                f"The link {path} in the source root leads to a signing key, which the code under test could then "
                "read. Remove the link, or keep the key elsewhere."
            )


def _passed(profile: Profile) -> Iterable[str]:
    if isinstance(profile, ChecksProfile):
        return (*profile.pass_environment, *(name for check in profile.check for name in check.pass_environment))
    return profile.pass_environment if isinstance(profile, MutationProfile) else ()
