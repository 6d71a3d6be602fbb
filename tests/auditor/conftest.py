import pytest

from tests.support.projects import run_checks, sh
from tests.support.running import write_tree


@pytest.fixture(scope="session")
def checked(tmp_path_factory):
    checks = [
        {
            "name": "first {n}",
            **sh("true {n}"),
            "matrix": {"n": ["1", "2"]},
            "exclude": [{"where": {"n": "2"}, "reason": "Slow."}],
        },
        {"name": "second", **sh("true"), "needs": ["first 1"]},
    ]
    return run_checks(write_tree(tmp_path_factory.mktemp("status") / "project", {"a": ""}), {"check": checks})
