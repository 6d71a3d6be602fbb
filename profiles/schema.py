"""The kinds of profile, and reading one from a user's file."""

from typing import Any

from profiles.checks.schema import ChecksProfile, RecordProfile
from profiles.mutation.schema import MutationProfile
from profiles.reading import read_settings
from profiles.reviewed.schema import AnyReviewed

DEFAULT_NAME = "proofmark.toml"

WrittenProfile = MutationProfile | ChecksProfile | AnyReviewed
Profile = WrittenProfile | RecordProfile


def read_profile(data: bytes, name: str) -> Profile:
    shape: Any = WrittenProfile
    profile: Profile = read_settings(data, name, shape, {"profile": "mutation"})
    return profile


def kind_of(profile: Profile) -> str:
    return str(profile.__struct_config__.tag)
