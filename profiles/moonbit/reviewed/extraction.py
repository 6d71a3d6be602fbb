"""Finds the declared helpers in the production source, and refuses whatever leaves a doubt about which bytes run."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn

from profiles.model.plan import Blocked
from profiles.model.settings.reviewed import Declared
from profiles.moonbit.module import Module, Package, positions
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.lexer import tokenize

_UNSUPPORTED: dict[type[tree.Node], str] = {
    tree.Where: "a contract or an invariant",
    tree.ProofAssert: "a proof step",
    tree.ProofLet: "a proof step",
    tree.TypeParameter: "a type parameter",
    tree.Raises: "an error type",
    tree.Stub: "a foreign body",
    tree.RegexLiteral: "a regular expression",
    **dict.fromkeys((tree.StringLiteral, tree.BytesLiteral, tree.Interpolation, tree.MultilineString), "a string"),
}


@dataclass(frozen=True)
class FoundDeclaration:
    """A top-level function or struct, and the file that holds it."""

    name: str
    path: str
    source: bytes
    node: tree.Function | tree.TypeDeclaration

    @property
    def end(self) -> int:
        """Where the declaration ends, not counting a struct's `derive`, which the helpers do not use."""
        if isinstance(self.node, tree.TypeDeclaration) and self.node.derives:
            return self.source.rindex(b"}", 0, self.node.derives[0].start) + 1
        return self.node.end

    @property
    def text(self) -> bytes:
        return self.source[self.node.start : self.end]

    @property
    def body(self) -> tree.Block:
        if not (isinstance(self.node, tree.Function) and isinstance(self.node.body, tree.Block)):
            self.refuse("is no function with a body")
        return self.node.body

    @property
    def body_text(self) -> bytes:
        return self.source[self.body.start : self.body.end]

    def refuse(self, fault: str, offset: int | None = None) -> NoReturn:
        line, _ = positions(self.source).locate(self.node.start if offset is None else offset)
        raise Blocked(f"{self.path}:{line}: {self.name} {fault}.")


def find_reviewed(module: Module, packages: Iterable[str], declared: Declared, *, is_carrier: bool) -> FoundDeclaration:
    package = next((module.packages[name] for name in packages if declared.path in module.packages[name].sources), None)
    if package is None:
        raise Blocked(f"{declared.path} is no source file that the runtime packages compile for {module.target}.")
    _refuse_decoys(module, declared)
    found = find_once(module, package, declared.name)
    if found.path != declared.path:
        found.refuse(f"is declared here, and the profile says {declared.path}")
    if is_carrier != isinstance(found.node, tree.TypeDeclaration):
        found.refuse("is listed under the wrong key: a carrier is a struct, and a helper is a function")
    _refuse_unsupported(module, found)
    return found


def find_once(module: Module, package: Package, name: str) -> FoundDeclaration:
    """The package's only declaration of this name. Files of other targets count, so no target runs another."""
    paths = [
        path for path in package.sources + package.inactive if name.rpartition("::")[2].encode() in module.files[path]
    ]
    candidates = [
        FoundDeclaration(name, path, module.files[path], node)
        for path in paths
        if not path.endswith(".md")
        for node in module.tree(path).declarations
        if isinstance(node, tree.Function | tree.TypeDeclaration) and _name_of(node) == name
    ]
    if not candidates:
        raise Blocked(f"The package {package.name} has no top-level declaration of {name}.")
    if len(candidates) > 1:
        candidates[1].refuse(f"is ambiguous: {candidates[0].path} declares it too")
    found = candidates[0]
    if found.node.attributes:
        found.refuse(f"has the attribute #{found.node.attributes[0].name}, which may change what is compiled")
    return found


def require_self_contained(module: Module, declarations: Sequence[FoundDeclaration]) -> None:
    """Refuses a use of the package's unlisted names, which would mean something else in the extraction."""
    listed = {found.name for found in declarations}
    for found in declarations:
        package = module.package_of(found.path)
        others = [node for path in package.sources for node in module.tree(path).declarations]
        unlisted = {name: spelled for name, spelled in _declared_names(others, listed) if spelled not in listed}
        for node, local in _with_local_names(found.node):
            if node.start < found.end and (name := _used_name(node)) in unlisted and name not in local:
                found.refuse(f"uses {unlisted[name]}, which the profile lists as no helper or carrier", node.start)


def _with_local_names(root: tree.Node) -> Iterator[tuple[tree.Node, frozenset[str]]]:
    """Each node, with the names that a parameter, a `let` or a case surely binds there."""
    pending: list[tuple[tree.Node, frozenset[str]]] = [(root, frozenset())]
    while pending:
        node, local = pending.pop()
        yield node, local
        for child in tree.children(node):
            pending.append((child, local))
            if isinstance(child, tree.Parameter):
                local |= {child.name}
            elif isinstance(child, tree.Let) and isinstance(node, tree.Block):
                local |= tree.bound_names(child.pattern)
            elif isinstance(child, tree.Pattern) and isinstance(node, tree.Case):
                local |= tree.bound_names(child)


def words(code: bytes) -> list[str]:
    """The tokens, without layout, comments and trailing commas."""
    texts = [text or kind for kind, text, _, _ in tokenize(code)[0]]
    followed = zip(texts, [*texts[1:], ""], strict=True)
    return [text for text, after in followed if not (text in ",;" and after in (")", "]", "}", "END"))]


def _name_of(node: tree.Function | tree.TypeDeclaration) -> str:
    match node:
        case (
            tree.Function(owner=tree.NamedType(name=owner))
            | tree.Function(owner=None, parameters=[tree.Parameter(name="self", type=tree.NamedType(name=owner)), *_])
        ):
            return f"{owner}::{node.name}"
    return node.name


def _declared_names(declarations: Sequence[tree.Declaration], listed: Container[str]) -> Iterator[tuple[str, str]]:
    """Each name that a helper could use, as `_used_name` gives it and in full."""
    types = {node.name for node in declarations if isinstance(node, tree.TypeDeclaration) and node.name not in listed}
    for node in declarations:
        match node:
            case tree.Function() if "::" in (name := _name_of(node)):
                if name.partition("::")[0] not in types:
                    yield f".{node.name}", name
            case tree.Function(name=name) | tree.Value(name=name) | tree.TypeDeclaration(name=name):
                yield name, name
            case tree.Using(names=imports):
                yield from ((each.alias or each.name, f"@{node.package}.{each.name}") for each in imports)


def _used_name(node: tree.Node) -> str:
    if isinstance(node, tree.MethodCall | tree.MethodName):
        return f".{node.name}"
    is_name = isinstance(node, tree.Identifier | tree.Constructor | tree.ConstructorPattern | tree.NamedType)
    return getattr(node, "name", "") if is_name else ""


def _refuse_decoys(module: Module, declared: Declared) -> None:
    """Refuses lookalikes of the declaration, so that a reviewer who searches the file finds the real one."""
    source, file = module.files[declared.path], module.tree(declared.path)
    name = rb"\s*::\s*".join(re.escape(part.encode()) for part in declared.name.split("::"))
    heads = re.finditer(rb"\b(?:fn\b\s*(?:\[[^]]*\]\s*)?%s\s*\(|struct\s+%s\s*\{)" % (name, name), source)
    for offset in (head.start() for head in heads):
        for fault in _enclosures(file, offset):
            line, _ = positions(source).locate(offset)
            raise Blocked(f"{declared.path}:{line}: {declared.name} {fault}. Reword or rename that one.")


def _enclosures(file: tree.SourceFile, offset: int) -> Iterator[str]:
    holders = [node for node in (*file.comments, *file.declarations) if node.start <= offset < node.end]
    inner = [node for holder in holders for node in tree.walk(holder) if node.start <= offset < node.end]
    if any(isinstance(node, tree.Comment | tree.Attribute) for node in inner):
        yield "has a decoy in a comment or an attribute"
    if any(_UNSUPPORTED.get(type(node)) == "a string" for node in inner):
        yield "has a decoy in a string"
    if any(isinstance(node, tree.LocalFunction) for node in inner):
        yield "is also the name of a nested declaration"


def _refuse_unsupported(module: Module, found: FoundDeclaration) -> None:
    def unsupported(what: str, offset: int) -> NoReturn:
        found.refuse(f"holds {what}, which the extraction does not support", offset)

    for node in tree.walk(found.node):
        if what := _UNSUPPORTED.get(type(node)):
            unsupported(what, node.start)
        if node.start < found.end and getattr(node, "package", None):
            unsupported("a name from another package", node.start)
        if getattr(node, "is_async", False) or getattr(node, "default", None):
            unsupported("`async` or a default argument", node.start)
    for comment in module.tree(found.path).comments:
        if found.node.start <= comment.start < found.end:
            unsupported("a comment", comment.start)
    keyword = "fn" if isinstance(found.node, tree.Function) else "struct"
    if not re.match(rf"(?:\S+ )?{keyword} {re.escape(found.name)} ?[({{]", found.text.decode()):
        found.refuse(f"has an ambiguous spelling. Write it as `{keyword} {found.name}`")
