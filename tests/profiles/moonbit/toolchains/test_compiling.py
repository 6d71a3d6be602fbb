"""What the embedded compiler builds: virtual packages, very deep source, and programs for wasm."""

import shutil
from dataclasses import replace

import pytest

from collectors.moonbit.embedded import LOCATORS
from collectors.tools import Located, MissingTool, tool_digest
from profiles.model.requests import Result
from profiles.model.results import Broken, Built
from profiles.moonbit.module import load_module
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.known import KNOWN_DIGESTS
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from tests.support.exact_mode import exact_outcomes
from tests.support.running import campaign, drive, write_module

VIRTUAL = {
    "rate/moon.pkg": 'options("virtual": { "has-default": true })',
    "rate/pkg.mbti": 'package "test/module/rate"\npub fn of(Int) -> Int\n',
    "rate/a.mbt": "pub fn of(n : Int) -> Int { n + 1 }",
    "steep/moon.pkg": 'options(implement: "test/module/rate")',
    "steep/a.mbt": 'pub fn of(n : Int) -> Int { steeply(n) }\nfn steeply(n : Int) -> Int { n * ("ab" + "c").length() }',
    "name/moon.pkg": 'options("virtual": { "has-default": true })',
    "name/pkg.mbti": 'package "test/module/name"\npub fn width() -> Int\n',
    "name/a.mbt": "pub fn width() -> Int { unchosen(2) }\nfn unchosen(n : Int) -> Int { n + 2 }",
    "wide/moon.pkg": 'options(implement: "test/module/name")',
    "wide/a.mbt": "pub fn width() -> Int { 9 }",
    "store/moon.pkg": 'options("virtual": { "has-default": false })',
    "store/pkg.mbti": """package "test/module/store"
import {
  "moonbitlang/core/json",
}
pub let size : Int
type Key[T]
pub fn[T] Key::new(T, with_~ : (T, Int) -> Int, hint? : Map[Int, Int]) -> Self[T]
pub impl[T] Eq for Key[T]
""",
    "memory/moon.pkg": 'options(implement: "test/module/store")',
    "memory/a.mbt": """pub let size : Int = 4
struct Key[T] { value : T; hash : Int }
pub fn[T] Key::new(value : T, with_~ : (T, Int) -> Int, hint? : Map[Int, Int]) -> Key[T] {
  ignore(hint)
  { value, hash: with_(value, size) }
}
pub impl[T] Eq for Key[T] with equal(a, b) { a.hash == b.hash }
""",
    "middle/moon.pkg": 'import { "test/module/rate", "test/module/store" }',
    "middle/a.mbt": """pub fn total(n : Int) -> Int { @rate.of(n) - @store.size }
pub fn key(n : Int) -> @store.Key[Int] { @store.Key::new(n, with_=(a, _) => a) }
pub fn label() -> String { "x" + "y" }
""",
    "plain/moon.pkg": 'import { "test/module/rate" }',
    "plain/a.mbt": "test { assert_eq(@rate.of(5), 6) }",
    "moon.pkg": """import { "test/module/middle", "test/module/name" }
options(overrides: ["test/module/steep", "test/module/wide", "test/module/memory"])""",
    "a.mbt": "test { assert_eq(@middle.total(5), 11) }",
    "a_wbtest.mbt": "test { assert_eq(@name.width(), 9) }",
    "a_test.mbt": "test { assert_true(@middle.key(1) == @middle.key(1)) }",
}


def built_and_run(root, target="js", locators=None):
    """The build of the root package, and the run of its tests if there is one."""

    def plan(source):
        module = load_module({path: blob.data for path, blob in source.contents.items()}, target, "linux")
        toolchain = yield from identify_embedded(Bench(module, False, False, 1024))
        tests = [each.test for each in declared_tests(module, "test/module")]
        built = yield from toolchain.build("build", {}, [], tests)
        if not isinstance(built, Built):
            return built, None
        return built, (yield from toolchain.test("test", built, tests, 600, thorough=True))

    return drive(plan, root, locators)[0]


def test_each_program_is_linked_with_the_implementations_that_its_package_chooses(tmp_path):
    run = campaign(write_module(tmp_path / "m", VIRTUAL), "--no-triage")
    expected = {
        ("of", "+", "-"): "KILLED",  # a default, by the package that keeps it
        ("unchosen", "+", "-"): "SURVIVED",
        ("steeply", "*", "/"): "KILLED",
        ("steeply", "+", "-"): "UNVIABLE",
        ("total", "-", "+"): "KILLED",
        ("label", "+", "-"): "UNVIABLE",
    }
    mutants = {key: run.mutant(*key) for key in expected}
    assert {key: mutant["outcome"] for key, mutant in mutants.items()} == expected
    assert mutants["unchosen", "+", "-"]["covered_by"] == []
    outcomes = {mutant["id"]: mutant["outcome"] for key, mutant in mutants.items() if key[0] not in ("total", "label")}
    assert exact_outcomes(run, outcomes) == outcomes


def test_tests_that_need_an_implementation_and_choose_none_are_told_so(tmp_path):
    built, _ = built_and_run(write_module(tmp_path, VIRTUAL | {"moon.pkg": 'import { "test/module/middle" }'}))
    assert isinstance(built, Broken)
    assert "test/module/store, which has no default" in built.reason


def test_abort_can_be_overridden(tmp_path):
    files = {
        "log/moon.pkg": "",
        "log/a.mbt": "pub let said : Array[String] = []",
        "loud/moon.pkg": 'import { "test/module/log" }\noptions(implement: "moonbitlang/core/abort")',
        "loud/a.mbt": "pub fn[T] abort(text : String) -> T { @log.said.push(text); panic() }",
        "moon.pkg": 'import { "test/module/log" }\noptions(overrides: ["test/module/loud"])',
        "a.mbt": 'test "panic" { abort("gone") }\ntest { assert_eq(@log.said, ["gone"]) }',
    }
    built, run = built_and_run(write_module(tmp_path, files))
    assert run and run.passed, (built, run)


def test_long_chains_and_literals_are_compiled_and_linked(tmp_path):
    arms = " else ".join(f"if n == {n} {{ {n} }}\n".strip() for n in range(1500))
    source = f"""fn pick(n : Int) -> Int {{ {arms} else {{ -1 }} }}
fn joined() -> Bytes {{ {" + ".join(['b"x"'] * 2000)} }}
let table : Array[Int] = [{"1, " * 30000}]
test {{ assert_eq((pick(1499), joined().length(), table.length()), (1499, 2000, 30000)) }}
"""
    built, run = built_and_run(write_module(tmp_path, {"a.mbt": source}))
    assert run and run.passed, (built, run)


def test_a_flood_of_warnings_goes_into_no_pipe(tmp_path):
    root = write_module(tmp_path, {"a.mbt": "".join(f"fn unused_{n}() -> Unit {{ }}\n" for n in range(2000))})

    def plan(source):
        module = load_module({path: blob.data for path, blob in source.contents.items()}, "js", "")
        toolchain = yield from identify_embedded(Bench(module, exact=False, deny_warnings=False, memory_mib=1024))
        return (yield from toolchain.build("build", {}, [module.name], []))

    built, bodies = drive(plan, root)
    assert isinstance(built, Built)
    assert [body.stderr.data for body in bodies if isinstance(body, Result)] == [b""]


def test_what_still_overflows_the_compilers_stack_is_named(tmp_path):
    driver = shutil.copytree(LOCATORS["driver"]().path, tmp_path / "driver")
    script = driver / "compile.cjs"
    script.write_text(script.read_text().replace("stackSizeMb: 512", "stackSizeMb: 1"))
    deep = f"fn joined() -> String {{ {' + '.join(['str()'] * 5000)} }}"
    root = write_module(tmp_path / "m", {"a.mbt": 'fn str() -> String { "x" }\ntest {}', "deep.mbt": deep})
    built, _ = built_and_run(root, locators={"driver": lambda: Located(driver, "")})
    assert "stack overflowed on test/module, in deep.mbt. Split" in built.reason


def test_the_files_chosen_for_wasm_give_its_arithmetic_and_the_librarys_results(tmp_path):
    assert tool_digest(LOCATORS["wasm_library"]()) == KNOWN_DIGESTS["wasm_library"][-1]
    source = """test "panic" { ignore(1 / [0][0]) }
test { inspect(18446744073709551616N * 3N, content="55340232221128654848") }
test { inspect(0.1 + 0.2, content="0.30000000000000004") }
test { assert_eq((1.0e30.to_int(), 2.5.round(), @math.cos(0.0)), (2147483647, 3.0, 1.0)) }
test { assert_eq([-0.0, (-0.25).round()].map(zero => 1.0 / zero), [-1.0 / 0.0, -1.0 / 0.0]) }
test { debug_assert(() => false) }
"""
    built, run = built_and_run(write_module(tmp_path, {"a.mbt": source}), "wasm")
    assert run and run.passed, (built, run)


def test_a_missing_wasm_library_names_the_command_that_builds_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with pytest.raises(MissingTool, match="proofmark setup --target wasm"):
        LOCATORS["wasm_library"]()


def test_a_warm_compiler_links_what_a_cold_one_does_whatever_it_built_before(tmp_path):
    files = {
        "moon.pkg": 'import { "test/module/base" }',
        "a.mbt": "test { inspect({ 1: [@base.next(1)] }.to_json().stringify()) }",
        "base/moon.pkg": "",
        "base/a.mbt": "pub fn next(n : Int) -> Int { n + 1 }",
    }
    edits = [{}, {"base/a.mbt": b"pub fn next(n : Int) -> Int { [n, 7].fold(init=0, Int::add) }"}, {}]

    def plan(source):
        module = load_module({path: blob.data for path, blob in source.contents.items()}, "js", "linux")
        embedded = yield from identify_embedded(Bench(module, False, False, 1024))
        cold = replace(embedded, bench=replace(embedded.bench, exact=True))
        tests = [each.test for each in declared_tests(module, "test/module")]
        programs = []
        for toolchain, overlay in [*((embedded, edit) for edit in edits), (cold, edits[0]), (cold, edits[1])]:
            programs.append((yield from toolchain.build(f"build/{len(programs)}", overlay, [], tests)).programs)
        return programs

    (first, edited, again, cold_first, cold_edited), _ = drive(plan, write_module(tmp_path, files), jobs=1)
    assert first == again == cold_first != edited == cold_edited
