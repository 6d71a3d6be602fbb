"""What one test can leave behind for another: changeable top-level values, and whatever lies outside the program."""

from collections.abc import Iterable, Iterator, Sequence

from profiles.moonbit.module import STANDARD_LIBRARY, Module, Package, parse_file
from profiles.moonbit.suites import Test
from profiles.moonbit.syntax import tree
from profiles.moonbit.testlist import declared_tests, doc_code, is_documentation

_SCALARS = frozenset(
    {"Unit", "Bool", "Byte", "Char", "Int16", "UInt16", "Int", "UInt", "Int64", "UInt64", "Float", "Double"}
    | {"BigInt", "String", "StringView", "Bytes"}
)
_IMMUTABLE_CONTAINERS = ("ReadOnlyArray", "Option", "Result")
_ARRAYS = ("Array", "FixedArray")
_HOST_PACKAGES = ("env", "argparse")  # of the standard library


def code_of(module: Module, package: Package) -> Iterator[tree.SourceFile]:
    """The package's files, with its tests and doc tests."""
    for path in package.sources + package.whitebox + package.blackbox:
        if not path.endswith(".md"):
            yield module.tree(path)
        if not package.is_dependency and is_documentation(package, "blackbox", path):
            yield parse_file(path, doc_code(module, path).text)


def reaches_the_host(module: Module, packages: Iterable[Package]) -> bool:
    """Whether the code could touch files, the environment or JavaScript's globals."""
    for package in packages:
        imported = {*package.whitebox_imports.values(), *package.blackbox_imports.values()}
        if any(STANDARD_LIBRARY + name in imported for name in _HOST_PACKAGES):
            return True
        paths = package.sources + package.whitebox + package.blackbox
        if any(f"@{name}.".encode() in module.files[path] for path in paths for name in _HOST_PACKAGES):
            return True
        if any(is_foreign(node) for file in code_of(module, package) for node in file.declarations):
            return True
    return False


def is_foreign(declaration: tree.Declaration) -> bool:
    function = declaration.method if isinstance(declaration, tree.Impl) else declaration
    if not (isinstance(function, tree.Function) and isinstance(function.body, tree.Stub)):
        return False
    return function.language == "js" or (function.language is None and not function.body.strings[0].startswith("%"))


def changeable_values(module: Module, packages: Sequence[Package]) -> frozenset[str]:
    """The names of the top-level values that may change. In doubt a value counts, which only costs time."""
    names: set[str] = set()
    renamings: list[tree.ImportedName] = []
    for package in packages:
        files = list(code_of(module, package))
        declarations = [node for file in files for node in file.declarations]
        types: dict[str, list[tree.TypeDeclaration]] = {}
        for node in declarations:
            if isinstance(node, tree.TypeDeclaration):
                types.setdefault(node.name, []).append(node)
            elif isinstance(node, tree.Using):
                renamings += node.names
        values = [node for node in declarations if isinstance(node, tree.Value) and not node.is_const]
        values = [node for node in values if not _is_immutable_value(node, types)]
        tables = {node.name for node in values if _is_private_table(node, types)}
        names.update({node.name for node in values} - tables, _not_only_read(files, tables))
    while more := {found.alias for found in renamings if found.alias and found.name in names} - names:
        names |= more
    return frozenset(names)


def mentions(node: tree.Node, names: frozenset[str]) -> bool:
    return bool(names) and any(isinstance(part, tree.Identifier) and part.name in names for part in tree.walk(node))


def tests_that_mention(module: Module, tests: Sequence[Test], names: frozenset[str]) -> set[int]:
    """Source functions announce it at run time. Test code has no probes, so here its text decides."""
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
    """An array that is written out in full, so that nothing else holds it."""
    if value.visibility.startswith("pub") or not isinstance(value.value, tree.Array) or value.value.is_iter:
        return False
    match value.type:
        case tree.NamedType(None, name, [item]) if name in _ARRAYS and name not in types:
            return _is_immutable(item, types, ())
    return value.type is None and all(isinstance(item, tree.Constant) for item in value.value.items)


def _not_only_read(files: Sequence[tree.SourceFile], tables: set[str]) -> set[str]:
    reads: set[tree.Node] = set()
    written: set[tree.Node] = set()
    found = set()
    for node in (node for file in files for node in tree.walk(file)) if tables else ():
        match node:
            case tree.Assign(target):
                written.add(target)
            case tree.Index(receiver) | tree.MethodCall(receiver, "length" | "unsafe_get", _, False):
                if node not in written:
                    reads.add(receiver)
            case tree.Identifier(_, name) if name in tables and node not in reads:
                found.add(name)
    return found
