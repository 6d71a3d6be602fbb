import os
import signal

import pytest
from hypothesis import settings

from collectors.moonbit.embedded import SOURCES, toolchain_folder

# A shell starts a background job with Ctrl-C ignored, and the runs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# Tests that share a real run go to one worker, so that the run is made once.
SHARING = ("reviewed", "native", "daily", "triage", "render", "proof")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        folder, name = item.path.parent.name, item.path.stem.removeprefix("test_")
        area = name if folder == "lies" else folder
        shares_honest_runs = folder in ("lies", "auditor") or name == "edited_ledgers"
        group = area if area in SHARING else "honest" if shares_honest_runs else f"{folder}-{name}"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def own_configuration_folder(tmp_path_factory):
    """Keeps the tests away from the user's real key."""
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("configuration"))


@pytest.fixture(scope="session")
def standard_library():
    sources = toolchain_folder() / SOURCES
    assert sources.is_dir(), "run `proofmark setup` first"
    return sources
