import pytest

from profiles.model.results import Diagnostic
from profiles.moonbit.manifests import ManifestError, holds, supports
from profiles.moonbit.module import is_compiler_input, load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.diagnostics import is_fatal


def load(files, target="js"):
    encoded = {name: text if isinstance(text, bytes) else text.encode() for name, text in files.items()}
    return load_module({"moon.mod": b'name = "u/m"'} | encoded, target, "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("moon.pkg", 'import { "u/m/a", "u/m/b" @bee, }\nimport { "u/m/c" } for "test";'),
        ("moon.pkg", '\ufeff// old spellings\r\nimport { "u/m/a", "u/m/b" as @bee }\r\nimport "test" { "u/m/c" }'),
        ("moon.pkg", 'options("import": ["u/m/a", { "path": "u/m/b", "alias": "bee" }], test_import: ["u/m/c"])'),
        ("moon.pkg.json", '{ /* lenient */ "import": { "u/m/a": null, "u/m/b": "bee", }, "test-import": ["u/m/c"] }'),
    ],
)
def test_every_spelling_of_imports(name, text):
    package = load({name: text}).packages["u/m"]
    assert package.imports == {"a": "u/m/a", "bee": "u/m/b"}
    assert package.blackbox_imports == {"m": "u/m", "a": "u/m/a", "bee": "u/m/b", "c": "u/m/c"}


def test_the_own_syntax_wins_over_json():
    assert load({"moon.pkg": "", "moon.pkg.json": "broken"}).packages["u/m"].imports == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nimport { "a" "b" }', 'moon.pkg:2: expected `,`, found `"b"`'),
        ("import {", "found the end"),
        ("options(targets: 3)", r"Expected `object`, got `int` - at `\$.targets`"),
        ("x = " + "[" * 500, "at most 50 levels"),
        (b"// caf\xe9", "not UTF-8"),
    ],
)
def test_a_broken_manifest_is_named(text, message):
    with pytest.raises(ManifestError, match=message):
        load({"moon.pkg": text})


def test_files_get_their_roles():
    names = ["a.mbt", "a_test.mbt", "a_wbtest.mbt", "b.js.mbt", "b.wasm.mbt", "c_test.js.mbt", "d_test.js.mbt"]
    files = dict.fromkeys([*names, "R.mbt.md", "s.mbtp"], "")
    package = load(files | {"moon.pkg": 'options(targets: { "d_test.js.mbt": ["js"] })'}).packages["u/m"]
    assert package.sources == ("a.mbt", "b.js.mbt", "d_test.js.mbt")
    assert package.blackbox == ("R.mbt.md", "a_test.mbt", "c_test.js.mbt")
    assert (package.whitebox, package.proofs, package.inactive) == (("a_wbtest.mbt",), ("s.mbtp",), ("b.wasm.mbt",))


def test_nested_modules_count_only_as_dependencies():
    module = load(
        {
            "moon.mod": 'name = "u/m"\nsource = "src"\noptions(deps: { "u/lib": { "path": "./lib" } })',
            "outside/moon.pkg": "",
            "src/target/moon.pkg": "",
            "src/nested/moon.mod": 'name = "u/nested"',
            "src/nested/moon.pkg": "",
            "lib/moon.mod": 'name = "u/lib"',
            "lib/moon.pkg": "",
        }
    )
    assert {name: package.is_dependency for name, package in module.packages.items()} == {
        "u/m/target": False,
        "u/lib": True,
    }


def test_a_workspace_member_stands_in_for_a_fetched_module():
    member = {
        "moon.work": 'members = [".", "./lib", "../outside"]',
        "lib/moon.mod": 'name = "u/lib"',
        "lib/moon.pkg": "",
    }
    fetched = {".mooncakes/u/lib/moon.mod": 'name = "u/lib"', ".mooncakes/u/lib/moon.pkg": ""}
    assert load(member | fetched).packages["u/lib"].directory == "lib"


def test_an_import_cycle_is_named():
    module = load({"a/moon.pkg": 'import { "u/m/b" }', "b/moon.pkg": 'import { "u/m/a" }'})
    with pytest.raises(ManifestError, match="u/m/a -> u/m/b -> u/m/a"):
        module.closure(["u/m/a"])


@pytest.mark.parametrize(
    ("targets", "expected"),
    [(None, True), ("all-js", False), ("+wasm-gc+js", True), ("all-wasm-gc", True), ("native", False), (["js"], True)],
)
def test_supported_targets(targets, expected):
    assert supports(targets, "js") == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (["wasm", "js"], True),
        (["and", "js", "release"], False),
        (["not", "wasm", ["or", "native"]], True),
        ("js", True),
    ],
)
def test_file_conditions(condition, expected):
    assert holds(condition, "js") == expected


def test_only_what_the_compiler_reads_is_stored():
    stored = ["a.mbt", "p/moon.pkg", "p/__snapshot__/x.txt", ".mooncakes/u/d/a.mbt", "turtles.toml"]
    hashed = [".env", "README.md", "_build/a.mbt", ".#a.mbt", ".hidden/a.mbt", ".mooncakes/u/d/a_test.mbt"]
    assert list(filter(is_compiler_input, stored + hashed)) == stored


def test_async_tests_keep_their_number_and_are_not_run_without_their_runtime():
    module = load({"moon.pkg": "", "a.mbt": 'async test "a" { }\n#skip("later")\ntest { }\ntest "c" { }'})
    found = [(each.test.index, each.test.line, each.not_run) for each in declared_tests(module, "u/m")]
    assert found == [(1, 3, "skipped"), (2, 4, None), (0, 1, "async")]


@pytest.mark.parametrize(
    ("warn_list", "fatal"),
    [
        ("", False),
        ("@a", True),
        ("-unused_value@a", False),
        ("-1..3@a", False),
        ("-a+2@a", True),
        ("@2", True),
        ("@3", False),
    ],
)
def test_which_warnings_stop_a_build(warn_list, fatal):
    assert is_fatal(Diagnostic("warning", 2, "a.mbt", "1:1-1:2", "Warning (unused_value): x"), warn_list) == fatal


def test_no_list_switches_off_a_type_error():
    assert is_fatal(Diagnostic("error", 4014, "a.mbt", "1:1-1:2", "Expr Type Mismatch"), "-a")
