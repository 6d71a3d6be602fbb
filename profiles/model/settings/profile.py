"""The kinds of profile, and reading one from a user's file."""

from typing import Any

from profiles.model.confinement import Strictness
from profiles.model.options import Options
from profiles.model.reading import read_settings
from profiles.model.settings.checks import ChecksProfile, RecordProfile
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.reviewed import AnyReviewed, PilotProfile

DEFAULT_NAME = "proofmark.toml"

WrittenProfile = MutationProfile | ChecksProfile | AnyReviewed
Profile = WrittenProfile | RecordProfile


def read_profile(data: bytes, name: str) -> Profile:
    shape: Any = WrittenProfile
    profile: Profile = read_settings(data, name, shape, {"profile": "mutation"})
    return profile


def strictness_of(profile: Profile) -> Strictness | None:
    """The confinement that a profile insists on. A recorded command must behave as the bare one does."""
    if isinstance(profile, RecordProfile):
        return "none"
    return None if isinstance(profile, PilotProfile) else profile.confinement


def runs_any_program(profile: Profile, options: Options) -> bool:
    """Whether the commands may use the whole machine. The embedded toolchain holds tests to their checkout."""
    return isinstance(profile, ChecksProfile | RecordProfile) or options.toolchain == "native"


def tag_of(profile: Profile) -> str:
    """The value of its key `profile`."""
    return str(profile.__struct_config__.tag)
