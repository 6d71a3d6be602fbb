"""What can be known of the state and the start of a program that is not JavaScript, and so is not read.

The linker chooses the top-level values before it makes code for a target. So where a program's source is the same on
js, a build for js shows what happens at its start. Code with no value to compute needs no such twin.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from profiles.model.plan import Inconclusive
from profiles.moonbit.module import STANDARD_LIBRARY, Module, load_module, parse_file_partly
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.testlist import declared_tests, texts_of

_ENV = re.compile(rb"[@/]env\b")
_IN_A_SCALAR = (tree.Value, tree.Attribute, tree.Type, tree.Constant, tree.Unary, tree.Operator)
_IN_A_LITERAL = (*_IN_A_SCALAR, tree.Array, tree.Tuple, tree.Record, tree.FieldValue, tree.Constructor, tree.Group)


@lru_cache(maxsize=1024)
def may_keep_state(module: Module, tested: str) -> bool:
    """Whether one of the package's tests could leave a trace in its program for the next."""
    return any(
        _holds_more_than(_IN_A_SCALAR, declaration) or getattr(declaration, "language", None) is not None
        for declaration in _linked_code(module, tested)
    )


@lru_cache(maxsize=1024)
def may_reach_the_host(module: Module, tested: str) -> bool:
    """Whether the package's tests link foreign code, or the library's package for the environment and the clock."""
    linked = module.linked_by_tests([tested])
    files = (path for each in linked for path in each.sources + each.whitebox + each.blackbox)
    if aliases_of_env(module, tested) or any(_ENV.search(module.files[path]) for path in files):
        return True
    return any(isinstance(each, tree.Opaque) or is_foreign(each) for each in _linked_code(module, tested))


def aliases_of_env(module: Module, tested: str) -> set[str]:
    """The aliases under which the package's test programs import the library's `env`."""
    return {
        alias
        for each in module.linked_by_tests([tested])
        for alias, name in (*each.whitebox_imports.items(), *each.blackbox_imports.items())
        if name == f"{STANDARD_LIBRARY}env"
    }


def is_foreign(declaration: tree.Declaration) -> bool:
    return any(isinstance(node, tree.Stub) and not node.strings[0].startswith("%") for node in tree.walk(declaration))


@lru_cache(maxsize=1024)
def may_compute_at_start(module: Module, tested: str) -> bool:
    """Whether the package's test programs may have a top-level value that takes code to compute."""
    return any(map(is_computed, _linked_code(module, tested)))


def is_computed(declaration: tree.Declaration) -> bool:
    return _holds_more_than(_IN_A_LITERAL, declaration)


@lru_cache(maxsize=8)
def on_js(module: Module) -> Module:
    return load_module(module.files, "js", module.platform, module.without)


@lru_cache(maxsize=1024)
def has_a_twin_on_js(module: Module, tested: str) -> bool:
    """Whether the package's test programs are made of the same code on js."""

    def makeup(version: Module) -> object:
        tests = [(each.test, each.not_run) for each in declared_tests(version, tested)]
        return tests, list(_linked_code(version, tested))

    if module.target == "js":
        return True
    try:
        # What does not parse may be several declarations, each with a `#cfg` of its own.
        is_parsed = not any(isinstance(each, tree.Opaque) for each in _linked_code(module, tested))
        return is_parsed and makeup(module) == makeup(on_js(module))
    except Inconclusive:  # a file is no text
        return False


def linked_declarations(module: Module, tested: str) -> Iterator[tuple[tree.Declaration, bytes, str]]:
    """Each declaration in the package's test programs, with the code that its span refers to and its package."""
    for package in module.linked_by_tests([tested]):
        sources = ((path, module.files[path]) for path in package.sources)
        for path, code in texts_of(module, package) if package.name == tested else sources:
            for each in parse_file_partly(path, code).declarations:
                if is_active(each, module.target, module.platform):
                    yield each, code, package.name


def _linked_code(module: Module, tested: str) -> Iterator[tree.Declaration]:
    return (each for each, _, _ in linked_declarations(module, tested))


def _holds_more_than(kinds: tuple[type, ...], declaration: tree.Declaration) -> bool:
    is_variable = isinstance(declaration, tree.Value) and not declaration.is_const
    return isinstance(declaration, tree.Opaque) or (
        is_variable and not all(isinstance(node, kinds) for node in tree.walk(declaration))
    )
