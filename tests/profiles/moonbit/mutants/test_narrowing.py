"""What a campaign leaves out of its build, and that it says so."""

import json

import pytest

from profiles.model.blob import Blob
from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.settings.profile import read_profile
from profiles.model.source import Source
from profiles.moonbit.module import build_inputs, is_compiler_input
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.mutants.narrowing import require_testable
from tests.support.running import campaign, proofmark, write_module

ADD = "pub fn add(n : Int) -> Int { n + 1 }\n"
TEST = "test { }\n"
TOO_DEEP = f"{'(' * 90}1{')' * 90}"  # the compiler takes this, and our parser does not


def source_of(files):
    files = {"moon.mod": 'name = "u/m"'} | files
    return Source(Blob.of(b"{}"), {path: Blob.of(text.encode()) for path, text in files.items()}, None, None)


def listed(files, profile="", /, **options):
    settings = read_profile(profile.encode(), "proofmark.toml")
    return take_inventory(settings, Options(platform="linux", **options), source_of(files))


def left_out(inventory):
    return {each.reason: each.names for each in inventory.left_out}


def excluding(what, path):
    return f'[[exclude_{what}]]\npath = "{path}"\nreason = "broken"\n'


LAYERS = {
    "low/moon.pkg": "",
    "low/a.mbt": ADD + TEST,
    "mid/moon.pkg": 'import { "u/m/low" }',
    "mid/a.mbt": ADD + TEST,
    "side/moon.pkg": 'import { "u/m/mid" } for "test"',
    "side/a.mbt": f"/// ```mbt check\n/// {TEST}/// ```\n{ADD}{TEST}",
    "side/a_test.mbt": TEST,
    "side/a_wbtest.mbt": TEST,
}


def test_an_excluded_package_takes_with_it_all_that_needs_it():
    found, inventory = listed(LAYERS, excluding("package", "./low/") + excluding("package", "gone"))
    assert left_out(inventory) == {
        "excluded by the profile: broken": ("u/m/low",),
        "excluded by the profile: they need u/m/low": ("u/m/mid",),
        "excluded by the profile: their black-box tests need u/m/low": ("side/a_test.mbt", "side/a.mbt"),
    }
    assert inventory.unmatched == ("exclude_package with path = 'gone'",)
    assert [test.suite for test in found.tests] == ["internal", "whitebox"]
    assert found.module.with_files(found.files).tested_with(found.module.packages["u/m/side"]) == ["u/m/side"]


def test_a_suite_without_files_needs_no_imports():
    found, inventory = listed(LAYERS, "".join(excluding("file", f"side/{name}.mbt") for name in ("a", "a_test", "b")))
    assert found.linked["u/m/side"] == ["u/m/side"]
    assert "side/a.mbt" in {mutant.path for mutant in found.mutants}
    assert inventory.unmatched == ("exclude_file with path = 'side/b.mbt'",)


def test_a_suite_whose_import_does_not_support_the_target_is_skipped():
    found, inventory = listed(LAYERS | {"mid/moon.pkg": 'supported_targets = "native"'})
    assert [test.suite for test in found.tests if test.package == "u/m/side"] == ["internal", "whitebox"]
    assert (
        "side/a_test.mbt" in left_out(inventory)["their black-box tests import u/m/mid, which cannot be built for js"]
    )


def test_files_narrow_the_mutants_and_not_the_tests():
    found, inventory = listed(LAYERS, files=("./low/a.mbt",))
    assert ({mutant.path for mutant in found.mutants}, found.packages) == ({"low/a.mbt"}, ("u/m/low",))
    assert found.tested_packages == ("u/m/low", "u/m/mid", "u/m/side")
    assert left_out(inventory) == {"not named by --file": ("mid/a.mbt", "side/a.mbt")}


@pytest.mark.parametrize(
    ("profile", "options", "words"),
    [
        ("", {"files": ("low/b.mbt",)}, "Did you mean .low/a.mbt"),
        ("", {"files": ("side/a_test.mbt",)}, "is no source file that"),
        ('target = "wasn"', {}, "Did you mean .wasm"),
        (excluding("package", "low"), {"packages": ("mid",)}, "No package is left"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(profile, options, words):
    with pytest.raises(Blocked, match=words):
        listed(LAYERS, profile, **options)


@pytest.mark.parametrize(
    ("manifest", "profile", "option", "expected"),
    [
        ("", "", None, ("js", None)),
        ('preferred_target = "native"', "", None, ("js", "native")),
        ('supported_targets = "+all-js"', "", None, ("wasm", None)),
        ('preferred_target = "native"', 'target = "wasm"', None, ("wasm", None)),
        ("", 'target = "wasm"', "js", ("js", None)),
    ],
)
def test_the_target(manifest, profile, option, expected):
    _, inventory = listed(LAYERS | {"moon.mod": f'name = "u/m"\n{manifest}'}, profile, target=option)
    assert (inventory.target, inventory.preferred_target) == expected


VIRTUAL = {
    "v/moon.pkg": 'options("virtual": { "has-default": true })',
    "v/pkg.mbti": "",
    "v/a.mbt": ADD,
    "own/moon.pkg": 'options(implement: "u/m/v")',
    "own/own.mbti": "",
    "own/a.mbt": ADD + TEST,
    "chooses/moon.pkg": 'import { "u/m/v" }\noptions(overrides: ["u/m/own"])',
    "chooses/a.mbt": TEST,
    "plain/moon.pkg": 'import { "u/m/v" }',
    "plain/a.mbt": TEST,
}


def test_an_implementation_is_tested_by_the_packages_that_choose_it():
    found, inventory = listed(VIRTUAL)
    testers = {name: [found.tests[n].package for n in found.tests_for(name)] for name in ("u/m/own", "u/m/v")}
    assert testers == {"u/m/own": ["u/m/chooses"], "u/m/v": ["u/m/plain"]}
    assert list(left_out(inventory).values()) == [("own/a.mbt:2",)]


def test_only_a_virtual_packages_interface_is_stored():
    files = source_of(VIRTUAL | {"v/pkg.generated.mbti": ""}).contents
    stored = build_inputs(set(filter(is_compiler_input, files)), lambda path: files[path].data)
    assert {path for path in stored if path.endswith(".mbti")} == {"v/pkg.mbti"}


def test_the_standard_library_is_told_why_it_cannot_be_tested():
    with pytest.raises(Blocked, match="is the standard library"):
        require_testable(source_of({"moon.mod": 'name = "moonbitlang/core"'}))


def test_warnings_are_joined_and_null_is_no_setting():
    files = {"a/moon.pkg": 'options("warn-list": "+2")\nwarnings = "-1"', "b/moon.pkg.json": '{"import": null}'}
    assert [package.warn_list for package in listed(files)[0].module.own_packages] == ["-1+2", ""]


def test_tests_that_are_not_run_are_named():
    page = "```mbt nocheck\ntest { }\n```\n```mbt\nlet a = 1\n```\n"
    files = {"moon.pkg": "", "README.mbt.md": page, "a_test.mbt": f"async {TEST}{TEST}test {{ ` }}\n{TEST}"}
    found, inventory = listed(files)
    assert [(test.line, test.index) for test in found.tests] == [(2, 1)]
    assert list(left_out(inventory).values()) == [("a_test.mbt:1",), ("README.mbt.md:2",), ("a_test.mbt:3 test { ` }",)]


AWKWARD = {
    "broken/moon.pkg": "",
    "broken/a.mbt": "pub fn f( {",
    "json/moon.pkg": 'import { "moonbitlang/core/json" }',  # its tests mean itself by `@json`
    "json/a.mbt": f"""
const STEP : Int = 1 + 1
pub fn deep(n : Int) -> Int {{ n + STEP + {TOO_DEEP} }}
pub fn after(n : Int) -> Int {{ n + 1 }}
/// ```mbt test
/// assert_true(fenced("2"))
/// ```
pub fn fenced(text : String) -> Bool {{ @json.valid(text) && text != "1" }}
pub fn in_deep_test(n : Int) -> Int {{ n + 1 }}
""",
    "json/a_test.mbt": f"""
test "deep" {{ assert_eq(@json.in_deep_test({TOO_DEEP}), 2) }}
test "after \\"it\\"" {{ assert_eq(@json.after(1), 2) }}
test "constant" {{ assert_eq(@json.deep(0), 3) }}
""",
    "json/b_test.mbt": "test { nowhere() }",
    "json/b.mbt": "/// ```mbt check\n/// test { nowhere() }\n/// ```\npub fn documented() -> Unit { }",
    "proofmark.toml": excluding("package", "broken")
    + excluding("file", "json/b_test.mbt")
    + excluding("file", "json/b.mbt"),
}


@pytest.mark.needs_tools
def test_a_run_completes_without_what_does_not_compile_or_parse(tmp_path):
    run = campaign(write_module(tmp_path / "module", AWKWARD), "--jobs", 1)
    assert run.report["status"] == "complete", run.report["reason"]
    killers = {
        function: run.report["tests"][run.mutant(function, *edit)["killed_by"]]["name"]
        for function, edit in {"STEP": "+-", "after": "+-", "in_deep_test": "+-", "fenced": ("!=", "==")}.items()
    }
    assert killers == {"STEP": "constant", "after": 'after \\"it\\"', "in_deep_test": "deep", "fenced": ""}
    [unparsed] = [each for each in run.report["scope"]["left_out"] if each["what"] == "declarations"]
    assert unparsed["names"][0].startswith("json/a.mbt:3 pub fn deep(")
    (policy := tmp_path / "policy.toml").write_text("allow_narrowed_scope = false")
    audit = json.loads(proofmark("audit", run.folder, "--policy", policy, "--json").stdout)
    [objection] = [each["message"] for each in audit["findings"] if each["code"] == "scope-narrowed"]
    assert "packages excluded by the profile" in objection
    assert "declarations Proofmark cannot parse" in objection
