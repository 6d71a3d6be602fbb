"""Switches the mutants of a `const`, which the compiler computes: its uses read a twin that is computed at start-up."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from profiles.moonbit.module import Module, Package
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.traversal import reachable

TWIN_PREFIX = b"proofmark_"


def constants(module: Module, package: Package) -> dict[str, tuple[str, tree.Value]]:
    """The package's constants by name, each with the file that declares it."""
    return {
        node.name: (path, node)
        for path in package.sources + package.whitebox
        for node in module.partial_tree(path).declarations
        if isinstance(node, tree.Value) and node.is_const and is_active(node, module.target, module.platform)
    }


def with_dependents(declared: dict[str, tuple[str, tree.Value]], names: Iterable[str]) -> set[str]:
    """These constants, and all that are computed from them."""
    readers: dict[str, list[str]] = defaultdict(list)
    for name, (_, node) in declared.items():
        for use in uses(node, declared):
            readers[use.name].append(name)
    return set(reachable(names, readers.__getitem__))


def with_dependencies(declared: dict[str, tuple[str, tree.Value]], names: Iterable[str]) -> set[str]:
    """These constants, and all that they are computed from."""
    return set(reachable(names, lambda name: (use.name for use in uses(declared[name][1], declared))))


def uses(node: tree.Node, names: Collection[str]) -> Iterator[tree.Constructor]:
    """Where running code reads one of the constants."""
    pending = [node]
    while pending:
        match current := pending.pop():
            case tree.Constructor(None, None, name) if name in names:
                yield current
            case tree.Where() | tree.ProofAssert() | tree.ProofLet():
                pass
            case _:
                pending += tree.children(current)


def twin_type(source: bytes, value: tree.Value) -> bytes | None:
    """The type to declare a value with, since with a switch in it the compiler cannot infer one."""
    match value:
        case tree.Value(type=tree.Type() as written):
            return source[written.start : written.end]
        case tree.Value(value=tree.BoolLiteral()):
            return b"Bool"
        case tree.Value(value=tree.Array(items)) if all(isinstance(item, tree.BoolLiteral) for item in items):
            return b"Array[Bool]"
    return None


def without_twins(module: Module, package: Package) -> set[str]:
    """The constants that a twin cannot stand for: those in a pattern, or seen outside the package's own code."""
    declared = constants(module, package)
    package_files = package.sources + package.whitebox
    if any(isinstance(node, tree.Opaque) for path in package_files for node in module.partial_tree(path).declarations):
        return set(declared)  # it may read a constant where no twin is put
    fixed = {name for name, (path, node) in declared.items() if twin_type(module.files[path], node) is None}
    for path in package_files:
        for node in tree.walk(module.partial_tree(path)):
            if isinstance(node, tree.ConstructorPattern | tree.Variant | tree.TypeDeclaration):
                fixed.add(node.name)
            elif isinstance(node, tree.RegexPattern):
                fixed.update(use.name for use in uses(node, declared))
    public = [name for name, (_, node) in declared.items() if node.visibility.startswith("pub")]
    if public:
        mention = re.compile(rb"\b(?:%s)\b" % "|".join(map(re.escape, public)).encode())
        elsewhere = [
            data for path, data in module.files.items() if path not in package_files and not path.endswith(".mbtp")
        ]
        comments = [
            comment.text.encode()
            for path in package_files
            for comment in module.partial_tree(path).comments
            if comment.is_doc
        ]
        fixed.update(found.decode() for text in elsewhere + comments for found in mention.findall(text))
    return fixed.intersection(declared)
