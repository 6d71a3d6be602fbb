import os

import pytest
from hypothesis import settings

from collectors.toolchains.embedded import SOURCES, toolchain_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_configuration_folder(tmp_path_factory):
    """Keeps the tests away from the user's real key."""
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("configuration"))


@pytest.fixture(scope="session")
def standard_library():
    sources = toolchain_folder() / SOURCES
    assert sources.is_dir(), "run `proofmark setup` first"
    return sources
