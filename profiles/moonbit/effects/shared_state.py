"""What one test can leave behind for another within a program: top-level values that can change."""

from collections.abc import Sequence
from functools import lru_cache

from profiles.model.tests import Test
from profiles.moonbit.effects.callgraph import OUTSIDE, call_graph
from profiles.moonbit.module import Module
from profiles.moonbit.syntax import tree
from profiles.moonbit.testlist import code_of, declared_tests

_SCALARS = frozenset(
    {"Unit", "Bool", "Byte", "Char", "Int16", "UInt16", "Int", "UInt", "Int64", "UInt64", "Float", "Double"}
    | {"BigInt", "String", "StringView", "Bytes"}
)
_IMMUTABLE_CONTAINERS = ("ReadOnlyArray", "Option", "Result")
_ARRAYS = ("Array", "FixedArray")
_READING_METHODS = frozenset(
    {"length", "is_empty", "at", "get", "unsafe_get", "contains", "search", "binary_search", "copy"}
    | {"each", "eachi", "rev_each", "iter", "iter2", "map", "mapi", "fold", "all", "any"}
)


@lru_cache(maxsize=1024)
def changeable_values(module: Module, package_name: str) -> frozenset[str]:
    """The top-level values that can change in a package's test programs. In doubt one counts, which only costs time."""
    found = [_values_of(module, linked.name) for linked in module.linked_by_tests([package_name])]
    names = {name for changeable, _ in found for name in changeable}
    graph = call_graph(module, package_name)
    touching = graph.leading_to([OUTSIDE, *names])  # such a table may be another name for something that changes
    names.update(table.name for _, tables in found for table in tables if table in touching)
    renamings = [each for node in graph.declarations if isinstance(node, tree.Using) for each in node.names]
    while more := {each.alias for each in renamings if each.alias and each.name in names} - names:
        names |= more
    return frozenset(names)


@lru_cache(maxsize=1024)
def _values_of(module: Module, package_name: str) -> tuple[set[str], list[tree.Value]]:
    """The names of those that may change, and the arrays that the package keeps to itself and only reads."""
    files = list(code_of(module, module.packages[package_name]))
    declarations = [node for file in files for node in file.declarations]
    types: dict[str, list[tree.TypeDeclaration]] = {}
    for node in declarations:
        if isinstance(node, tree.TypeDeclaration):
            types.setdefault(node.name, []).append(node)
    values = [node for node in declarations if isinstance(node, tree.Value) and not node.is_const]
    values = [node for node in values if not _is_immutable_value(node, types)]
    tables = [node for node in values if _is_private_table(node, types)]
    others = {node.name for node in values if node not in tables}
    return others | _not_only_read(files, {table.name for table in tables}), tables


def mentions(node: tree.Node, names: frozenset[str]) -> bool:
    return bool(names) and any(isinstance(part, tree.Identifier) and part.name in names for part in tree.walk(node))


def tests_that_mention(module: Module, tests: Sequence[Test], names: frozenset[str]) -> set[int]:
    """The positions of the tests whose code names one of the values. Source functions have probes for this instead."""
    found: set[Test] = set()
    for name in dict.fromkeys(test.package for test in tests) if names else ():
        package = module.packages[name]
        sources = [module.tree(path) for path in package.sources]
        helpers = (node for file in code_of(module, package) if file not in sources for node in file.declarations)
        through_helper = any(mentions(node, names) for node in helpers if not isinstance(node, tree.Test))
        found.update(each.test for each in declared_tests(module, name) if through_helper or mentions(each.node, names))
    return {number for number, test in enumerate(tests) if test in found}


def _is_immutable_value(value: tree.Value, types: dict[str, list[tree.TypeDeclaration]]) -> bool:
    return _is_immutable(value.type, types, ()) if value.type else isinstance(value.value, tree.Constant)


def _is_immutable(written: tree.Type, types: dict[str, list[tree.TypeDeclaration]], open_: tuple[str, ...]) -> bool:
    match written:
        case tree.OptionType(inner):
            return _is_immutable(inner, types, open_)
        case tree.TupleType(items):
            return all(_is_immutable(item, types, open_) for item in items)
        case tree.NamedType(None, name, []) if name in types:
            return name in open_ or all(_has_fixed_fields(declared, types, (*open_, name)) for declared in types[name])
        case tree.NamedType(None, name, arguments) if name not in types:
            is_known = name in _SCALARS or name in _IMMUTABLE_CONTAINERS
            return is_known and all(_is_immutable(argument, types, open_) for argument in arguments)
    return False


def _has_fixed_fields(
    declared: tree.TypeDeclaration, types: dict[str, list[tree.TypeDeclaration]], open_: tuple[str, ...]
) -> bool:
    fields = declared.fields + [field for variant in declared.variants for field in variant.fields]
    is_plain = declared.kind in ("struct", "tuple_struct", "enum")
    return is_plain and all(not field.mutable and _is_immutable(field.type, types, open_) for field in fields)


def _is_private_table(value: tree.Value, types: dict[str, list[tree.TypeDeclaration]]) -> bool:
    if value.visibility.startswith("pub"):
        return False
    match value:
        case tree.Value(type=tree.NamedType(None, name, [item])) if name in _ARRAYS and name not in types:
            return _is_immutable(item, types, ())
        case tree.Value(type=None, value=tree.Array(items, is_iter=False)):
            return all(isinstance(item, tree.Constant) for item in items)
    return False


def _not_only_read(files: Sequence[tree.SourceFile], tables: set[str]) -> set[str]:
    reads: set[tree.Node] = set()
    written: set[tree.Node] = set()
    found = set()
    for node in (node for file in files for node in tree.walk(file)) if tables else ():
        match node:
            case tree.Assign(target):
                written.add(target)
            case tree.Index(array) | tree.ForIn(iterable=array) if node not in written:
                reads.add(array)
            case tree.MethodCall(array, name, _, False) if name in _READING_METHODS:
                reads.add(array)
            case tree.Identifier(_, name) if name in tables and node not in reads:
                found.add(name)
    return found
