"""A module whose dependencies have not been fetched."""

import shlex

import pytest

from tests.support.running import campaign, write_module

FILES = {
    "lib/moon.pkg": "",
    "lib/a.mbt": "pub fn next(n : Int) -> Int { n + 1 }\ntest { assert_eq(next(1), 2) }\n",
    "tool/moon.pkg": 'import { "u/m/lib", "other/net" }\nimport { "other/check" } for "test"',
    "tool/a.mbt": "test { assert_eq(@lib.next(2), 3) }\n",
    "moon.mod": 'name = "u/m"',
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_module(tmp_path_factory.mktemp("unfetched") / "module", FILES)


def test_the_run_names_all_that_is_missing_and_an_option_that_works_without(root):
    stopped = campaign(root, "--no-triage").report
    assert stopped["status"] == "blocked"
    assert "other/check, other/net" in stopped["reason"]

    narrowed = campaign(root, "--no-triage", *shlex.split(stopped["reason"].splitlines()[-1]), name="narrowed").report
    assert narrowed["status"] == "complete"
    assert narrowed["summary"]["killed"] == 1
    [lacking] = (each for each in narrowed["scope"]["left_out"] if "missing" in each["reason"])
    assert lacking["names"] == ["u/m/tool"]
