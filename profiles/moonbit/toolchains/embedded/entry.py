"""The generated function through which the driver calls a suite's tests.

A test's result is "" or else "!" and what the test raised. On js the function returns it, but an async test hands it to
the driver when it ends. wasm has no strings to return, so there it is spelt out to the driver.
"""

import posixpath
from collections.abc import Mapping

from profiles.model.tests import Suite
from profiles.moonbit.module import Module, Package
from profiles.moonbit.testlist import DeclaredTest, declared_tests

ENTRY_PREFIX = "__proofmark_"


def entry_name(suite: Suite) -> str:
    return f"proofmark_{suite}"


def entry_point(
    module: Module, package: Package, suite: Suite, library: Mapping[str, str], then: Suite | None
) -> bytes:
    """A function that runs the package's test number `index`."""
    name = entry_name(suite)
    builtin, test = (f"@{library.get(each, each)}" for each in ("builtin", "test"))
    carriers = " | ".join(f"{builtin}.{each}::{each}(text)" for each in ("Failure", "InspectError", "SnapshotError"))

    def result_of(code: str) -> str:
        return f'try {{\n{code}\n""\n}} catch {{\n{carriers} => "!" + text\nerror => "!" + {name}_text(error)\n}}'

    cases, has_async = [], False
    for index, declared in enumerate(declared_tests(module, package.name)):
        if declared.test.suite == suite and declared.not_run is None:
            call = _call(declared, test)
            if declared.node.is_async:
                call, has_async = f"{name}_start(() => {call})", True
            cases.append(f"{index} => {call}\n")
    otherwise = f"return {entry_name(then)}(index)" if then else f'{builtin}.abort("no such test")'
    result = result_of(f"match index {{\n{''.join(cases)}_ => {otherwise}\n}}")
    parts = [f'fn {name}_text(error : Error) -> String = "%error.to_string"']
    if has_async:
        parts += [
            f'extern "js" fn {name}_settle(result : String) = "(result) => $meter.settle(result)"',
            f"fn {name}_start(body : async () -> Unit) -> Unit {{",
            f"@moonbitlang/async.run_async_main(() => {name}_settle({result_of('body()')}))\n}}",
        ]
    if module.target == "js":
        parts.append(f"pub fn {name}(index : Int) -> String {{\n{result}\n}}")
    else:
        parts += [
            f'fn {name}_spell(unit : Int) = "proofmark" "spell"',
            f"pub fn {name}(index : Int) -> Unit {{\nlet result = {result}",
            f"for unit in result.code_units() {{ {name}_spell(unit.to_int()) }}\n}}",
        ]
    return "\n".join([*parts, ""]).encode()


def _call(declared: DeclaredTest, test_alias: str) -> str:
    function = f"__test_{posixpath.basename(declared.test.path).encode().hex()}_{declared.test.index}"
    name = "".join(f"\\u{{{ord(letter):x}}}" for letter in declared.node.name or "")
    return f'{function}({test_alias}.Test("{name}"))' if declared.node.parameters else f"{function}()"
