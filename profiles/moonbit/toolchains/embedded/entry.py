"""The generated function through which the driver calls a suite's tests."""

import posixpath
from collections.abc import Mapping

from profiles.model.tests import Suite
from profiles.moonbit.module import Module, Package
from profiles.moonbit.testlist import declared_tests

ENTRY_PREFIX = "__proofmark_"


def entry_name(suite: Suite) -> str:
    return f"proofmark_{suite}"


def entry_point(
    module: Module, package: Package, suite: Suite, library: Mapping[str, str], then: Suite | None
) -> bytes:
    """A function that runs the package's test number `index`, and returns "" or else "!" and what the test raised."""
    builtin, test = (f"@{library.get(name, name)}" for name in ("builtin", "test"))
    cases = []
    for index, declared in enumerate(declared_tests(module, package.name)):
        if declared.test.suite == suite and declared.not_run is None:
            function = f"__test_{posixpath.basename(declared.test.path).encode().hex()}_{declared.test.index}"
            name = "".join(f"\\u{{{ord(letter):x}}}" for letter in declared.test.name)
            argument = f'{test}.Test("{name}")' if declared.node.parameters else ""
            cases.append(f"      {index} => {function}({argument})\n")
    carriers = " | ".join(f"{builtin}.{name}::{name}(text)" for name in ("Failure", "InspectError", "SnapshotError"))
    otherwise = f"return {entry_name(then)}(index)" if then else f'{builtin}.abort("no such test")'
    return f"""fn {entry_name(suite)}_text(error : Error) -> String = "%error.to_string"

pub fn {entry_name(suite)}(index : Int) -> String {{
  try {{
    match index {{
{"".join(cases)}      _ => {otherwise}
    }}
    ""
  }} catch {{
    {carriers} => "!" + text
    error => "!" + {entry_name(suite)}_text(error)
  }}
}}
""".encode()
