"""A campaign's mutants and tests, from files in memory."""

from profiles.model.blob import Blob
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.moonbit.mutants.inventory import take_inventory


def campaign_of(files, profile=MutationProfile()):  # noqa: B008  it is frozen
    source = Source(Blob.of(b"{}"), {path: Blob.of(data) for path, data in files.items()}, None, None)
    return take_inventory(profile, Options(platform="linux"), source)[0]
