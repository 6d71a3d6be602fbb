"""Which tests are in the quick tier, and which must run on the same worker.

Both tables hold patterns for paths in tests/, where `*` also matches `/`.
"""

import os
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.running import PROJECT

TESTS = PROJECT / "tests"

# A test in one of these files is quick, unless it takes one of FIXTURES_WITH_TOOLS or is marked `needs_tools`.
QUICK = (
    "auditor/policy/test_allowed_signers.py",
    "auditor/releases/test_format_1.py",
    "auditor/render/test_cited.py",
    "auditor/render/test_marks.py",
    "auditor/rules/*",
    "auditor/test_comparison.py",
    "auditor/verdicts/*",
    "cli/test_artifacts.py",
    "cli/test_by_whom.py",
    "cli/history/test_runs.py",
    "cli/test_mishaps.py",
    "cli/test_record.py",
    "cli/test_signals.py",
    "collectors/checkout/*",
    "collectors/process/*",
    "collectors/source/*",
    "collectors/test_executor.py",
    "collectors/test_runner.py",
    "docs/test_audit_page.py",
    "docs/test_format_page.py",
    "docs/test_links.py",
    "golden/*",
    "ledger/*",
    "lies/history/test_entries.py",
    "lies/test_artifacts.py",
    "lies/test_checks.py",
    "profiles/checks/test_expansion.py",
    "profiles/checks/test_formats.py",
    "profiles/checks/test_plan.py",
    "profiles/checks/test_rules.py",
    "profiles/model/*",
    "profiles/moonbit/adoption/*",
    "profiles/moonbit/effects/test_linked.py",
    "profiles/moonbit/mutants/test_discovery.py",
    "profiles/moonbit/mutants/test_fingerprints.py",
    "profiles/moonbit/mutants/test_since.py",
    "profiles/moonbit/proof/test_why3.py",
    "profiles/moonbit/reviewed/test_decisions.py",
    "profiles/moonbit/reviewed/test_refusals.py",
    "profiles/moonbit/survey/*",
    "profiles/moonbit/switched/test_linking.py",
    "profiles/moonbit/switched/test_sharing_checks.py",
    "profiles/moonbit/switched/test_trials.py",
    "profiles/moonbit/syntax/*",
    "profiles/moonbit/test_module.py",
    "profiles/moonbit/toolchains/test_native_output.py",
    "profiles/moonbit/toolchains/test_sharing.py",
    "profiles/moonbit/triage/search/*",
    "profiles/moonbit/triage/test_labels.py",
    "profiles/moonbit/typed/*",
    "profiles/mutation/*",
    "profiles/test_limits.py",
    "test_suite.py",
)
FIXTURES_WITH_TOOLS = {"exact", "fast", "mutation", "proved", "standard_library"}
HIDDEN_PROGRAMS = ("chromium", "node", "why3")

# Tests that share a real run go to one worker, so that the run is made once. The first match holds.
SHARING = {
    "reviewed": ("*/reviewed/*", "lies/test_reviewed.py", "*/second_runs/test_reviewed.py"),
    "native": ("*/test_native*",),
    "daily": (
        "*/test_daily.py",
        "*/cluster/*",
        "*/test_resume.py",
        "*/test_shards.py",
        "*/test_signing.py",
        "*/test_changes.py",
    ),
    "shop": ("*/triage/test_campaign.py", "lies/test_triage.py", "lies/test_leads.py"),
    "render": ("auditor/render/*",),
    "honest": (
        "auditor/*",
        "cli/test_archive.py",
        "cli/test_attest.py",
        "docs/test_format_page.py",
        "lies/*",
    ),
}


def _matches(path, patterns):
    return any(fnmatch(path, pattern) for pattern in patterns)


def _needs_tools(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else ()  # they count among its fixtures
    return item.get_closest_marker("needs_tools") or FIXTURES_WITH_TOOLS & set(item.fixturenames).difference(parameters)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        path = item.path.relative_to(TESTS).as_posix()
        if _matches(path, QUICK) and not _needs_tools(item):
            item.add_marker(pytest.mark.quick)
        group = next((name for name, patterns in SHARING.items() if _matches(path, patterns)), path)
        item.add_marker(pytest.mark.xdist_group(group))


WITHOUT_TOOLS = pytest.StashKey[dict]()


def pytest_configure(config):
    """Prepares an environment in which the compiler is not installed, and the other tools refuse to run."""
    scratch = TemporaryDirectory(prefix="no-tools-")
    config.add_cleanup(scratch.cleanup)
    for name in HIDDEN_PROGRAMS:
        program = Path(scratch.name, name)
        program.write_text(f"#!/bin/sh\necho 'A quick test may not run {name}.' >&2\nexit 127\n")
        program.chmod(0o755)
    path = f"{scratch.name}{os.pathsep}{os.environ['PATH']}"
    config.stash[WITHOUT_TOOLS] = {"PATH": path, "XDG_DATA_HOME": scratch.name}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Hides the tools from a quick test and its fixtures, also in the whole suite, so that a wrong mark fails."""
    with pytest.MonkeyPatch.context() as patch:
        if item.get_closest_marker("quick"):
            item.add_report_section("setup", "tier", "The tools were hidden. If it needs them, mark it `needs_tools`.")
            for name, value in item.config.stash[WITHOUT_TOOLS].items():
                patch.setenv(name, value)
        return (yield)
