"""Chromium. Any request, dialog, script error or breach of the page's policy fails the test."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from profiles.moonbit.mutants.fingerprints import fingerprints
from tests.support.browsing import DESKTOP
from tests.support.running import campaign, write_module

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]

WEAK = """pub fn is_adult(age : Int) -> Bool { age >= 18 }

pub fn spare(a : Int, b : Int) -> Int { a * b }
"""
STRONG = """pub fn sum(a : Int, b : Int) -> Int { a + b }

pub fn gap(a : Int, b : Int) -> Int { a - b }
"""
TESTS = r"""test "long" {
  let same = "é\n".repeat(40)
  inspect("\{same}\{sum(2, 3)} left", content="SAME5 left")
}

test "kept" (it : @test.Test) {
  it.writeln("the \"gap\" is \{gap(5, 3)}")
  it.snapshot(filename="gap.txt")
}
""".replace("SAME", r"é\n" * 40)


def acceptance(path, source, operator):
    [name] = [
        name for (start, end, _), name in fingerprints(path, source.encode()).items() if source[start:end] == operator
    ]
    return f'[[accept_survivor]]\nfingerprint = "{name}"\npath = "{path}"\nreason = "nobody <b>calls</b> it"\n'


@pytest.fixture(scope="session")
def daily(tmp_path_factory):
    """Two packages, with an accepted survivor and an acceptance that is stale."""
    files = {
        "all.mbt": STRONG,
        "all_test.mbt": TESTS,
        "moon.pkg": 'import {\n  "moonbitlang/core/test",\n} for "test"\n',
        "__snapshot__/gap.txt": 'the "gap" is 2\n',
        "people/moon.pkg": "",
        "people/weak.mbt": WEAK,
        "people/weak_test.mbt": 'test "old" { assert_true(is_adult(50)) }\n',
        "proofmark.toml": acceptance("people/weak.mbt", WEAK, "*") + acceptance("all.mbt", STRONG, "+"),
    }
    run = campaign(write_module(tmp_path_factory.mktemp("page") / "module", files))
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    return run


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(offline=True, has_touch=True)
        page.set_default_timeout(20_000)
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda message: page.faults.append(message.text))
        page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.is_navigation_request() or page.faults.append(request.url))
        yield page
        browser.close()


@pytest.fixture
def visit(tab):
    def go(path, view="", size=DESKTOP, theme="light"):
        tab.set_viewport_size(size)
        tab.emulate_media(color_scheme=theme)
        tab.goto("about:blank")
        tab.goto(f"{(path / 'report.html' if path.is_dir() else path).as_uri()}#{view}")
        tab.wait_for_selector("nav [aria-current]")
        return tab

    tab.faults.clear()
    yield go
    assert tab.faults == []
