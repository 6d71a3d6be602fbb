import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from collectors.moonbit.embedded import SOURCES, toolchain_folder

# A shell starts a background job with Ctrl-C ignored, and the runs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


PLUGINS = (
    "auditing",
    "retold",
    "runs.daily",
    "runs.honest",
    "runs.native",
    "runs.shop",
    "scheduling",
    "ssh",
    "timestamping",
)
pytest_plugins = [f"tests.support.{name}" for name in PLUGINS]


def pytest_addoption(parser):
    about = "run the native tests on this real moon, and not on the stand-in (see docs/native.md)"
    parser.addoption("--moon-home", type=lambda text: Path(text).absolute(), help=about)


@pytest.fixture(scope="session", autouse=True)
def own_configuration_folder(tmp_path_factory):
    """Keeps the tests away from the user's real key and agent."""
    os.environ.pop("SSH_AUTH_SOCK", None)
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("configuration"))


@pytest.fixture(scope="session")
def standard_library():
    sources = toolchain_folder() / SOURCES
    assert sources.is_dir(), "run `proofmark setup` first"
    return sources
