import os
import signal
from fnmatch import fnmatch
from pathlib import Path

import pytest
from hypothesis import settings

from collectors.moonbit.embedded import SOURCES, toolchain_folder

# A shell starts a background job with Ctrl-C ignored, and the runs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


FIXTURES = ("auditing", "retold", "timestamping", "runs.daily", "runs.honest", "runs.shop")
pytest_plugins = [f"tests.support.{name}" for name in FIXTURES]

# Tests that share a real run go to one worker, so that the run is made once. The first match holds.
SHARING = {
    "reviewed": ("*/reviewed/*", "lies/test_reviewed.py", "*/second_runs/test_reviewed.py"),
    "native": ("*/test_native*",),
    "daily": ("*/test_daily.py", "*/cluster/*", "*/test_resume.py", "*/test_shards.py", "*/test_changes.py"),
    "shop": ("*/triage/test_campaign.py", "lies/test_triage.py", "lies/test_leads.py"),
    "render": ("auditor/render/*",),
    "honest": ("lies/*", "auditor/*", "cli/test_archive.py", "cli/test_attest.py", "docs/test_format_page.py"),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        path = item.path.relative_to(Path(__file__).parent).as_posix()
        groups = (group for group, patterns in SHARING.items() if any(fnmatch(path, each) for each in patterns))
        item.add_marker(pytest.mark.xdist_group(next(groups, path)))


@pytest.fixture(scope="session", autouse=True)
def own_configuration_folder(tmp_path_factory):
    """Keeps the tests away from the user's real key."""
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("configuration"))


@pytest.fixture(scope="session")
def standard_library():
    sources = toolchain_folder() / SOURCES
    assert sources.is_dir(), "run `proofmark setup` first"
    return sources
