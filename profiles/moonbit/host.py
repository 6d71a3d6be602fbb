"""Which code can act outside its program: on files, the environment or JavaScript's globals."""

import re
from functools import lru_cache

from profiles.moonbit.module import STANDARD_LIBRARY, Module
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.testlist import code_of
from profiles.plan import Inconclusive

HOST_PACKAGES = ("env", "argparse")  # of the standard library

_PLAIN_RESULTS = ("Bool", "Int", "Double", "String")
# One expression of names, plain literals and operators that neither call nor assign.
_PARAMETERS = r"\([\w$, ]*\)"
_READS = r"""(?:(?!new\b|delete\b)[\w$]++|"[\w .-]*"|'[\w .-]*'|[=!]==?|[<>]=?(?![<>=])|&&|\|\||[\s.!?:\[\]])++"""
_ONLY_READING = re.compile(
    rf"\s*(?:{_PARAMETERS}\s*=>{_READS}|(?:function\s*{_PARAMETERS}|{_PARAMETERS}\s*=>)\s*\{{{_READS};?\s*\}});?\s*"
)


def acts_on_the_host(function: tree.Function) -> bool:
    """An `extern` does, unless its JavaScript plainly only reads a plain value, as a test for the platform does."""
    if not isinstance(function.body, tree.Stub):
        return function.body is None
    code = "\n".join(function.body.strings)
    if function.language != "js":
        return not code.startswith("%")
    is_plain = isinstance(function.result, tree.NamedType) and function.result.name in _PLAIN_RESULTS
    return not (is_plain and _ONLY_READING.fullmatch(code))


def reaches_the_host(module: Module, package_name: str) -> bool:
    """Whether any code that the package's tests are linked with could."""
    try:
        return any(_has_host_code(module, linked.name) for linked in module.linked_by_tests([package_name]))
    except Inconclusive:  # a dependency that does not parse may do anything
        return True


@lru_cache(maxsize=1024)
def _has_host_code(module: Module, package_name: str) -> bool:
    package = module.packages[package_name]
    imported = {*package.whitebox_imports.values(), *package.blackbox_imports.values()}
    paths = package.sources + package.whitebox + package.blackbox
    for name in HOST_PACKAGES:
        if STANDARD_LIBRARY + name in imported or any(f"@{name}.".encode() in module.files[path] for path in paths):
            return True
    declarations = (node for file in code_of(module, package) for node in file.declarations)
    active = (node for node in declarations if is_active(node, module.target, module.platform))
    return any(acts_on_the_host(function) for function in map(tree.function_of, active) if function)
