"""The kinds of profile, and reading one from a user's file."""

from typing import Any

from profiles.model.reading import read_settings
from profiles.model.settings.checks import ChecksProfile, RecordProfile
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.reviewed import AnyReviewed

DEFAULT_NAME = "proofmark.toml"

WrittenProfile = MutationProfile | ChecksProfile | AnyReviewed
Profile = WrittenProfile | RecordProfile


def read_profile(data: bytes, name: str) -> Profile:
    shape: Any = WrittenProfile
    profile: Profile = read_settings(data, name, shape, {"profile": "mutation"})
    return profile


def tag_of(profile: Profile) -> str:
    """The value of its key `profile`."""
    return str(profile.__struct_config__.tag)
