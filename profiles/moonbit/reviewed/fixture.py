"""The proof module: the reviewed contracts, specification and tests around the production bodies."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from profiles.model.plan import Blocked
from profiles.model.settings.reviewed import Fixture
from profiles.model.source import Source
from profiles.moonbit.module import Module, load_module
from profiles.moonbit.reviewed.extraction import FoundDeclaration, find_once, require_self_contained, words
from profiles.moonbit.syntax import tree

_ASSUMPTIONS = (b"proof_axiomatized", b"#proof_external", b"#proof_import")


def require_pinned(source: Source, path: str, pin: str) -> None:
    file = source.files.get(path)
    if file is None or file.link:
        raise Blocked(f"The reviewed layout has the file {path}, which here is {'a link' if file else 'missing'}.")
    if file.digest != pin.lower():
        raise Blocked(
            f"{path} is not the reviewed file: its SHA-256 is {file.digest}, and the pin is {pin}. "
            "Any change counts, line endings too."
        )


def pinned_paths(fixture: Fixture) -> dict[str, str]:
    return {_path_of(fixture, name): pin.lower() for name, pin in fixture.files.items()}


def _path_of(fixture: Fixture, name: str) -> str:
    return posixpath.normpath(f"{fixture.folder}/{name}")


def fixture_files(fixture: Fixture, source: Source) -> dict[str, bytes]:
    """The fixture as a module of its own."""
    files = {}
    for name, pin in fixture.files.items():
        path = _path_of(fixture, name)
        require_pinned(source, path, pin)
        if name != posixpath.basename(path) or path not in source.contents:
            raise Blocked(f"fixture.files lists {name}, which is no MoonBit file directly in {fixture.folder}.")
        files[name] = source.contents[path].data
        for word in filter(files[name].__contains__, _ASSUMPTIONS):
            raise Blocked(f"{path} has {word.decode()}. A reviewed proof may assume nothing.")
    if not files.keys() & {"moon.pkg", "moon.pkg.json"}:
        raise Blocked("fixture.files must pin the fixture's moon.pkg.")
    return files | {"moon.mod": f'name = "{fixture.module}"\n'.encode()}


def copy_in(module: Module, name: str) -> FoundDeclaration:
    return find_once(module, module.packages[module.name], name)


def regenerated(files: Mapping[str, bytes], target: str, production: Sequence[FoundDeclaration]) -> dict[str, bytes]:
    """The fixture with each body replaced by production's bytes, once the two are known to differ in layout only."""
    module = load_module(files, target, "")
    pairs = [(found, copy_in(module, found.name)) for found in production]
    require_self_contained(module, [_body_only(copy) for _, copy in pairs])
    result = dict(files)
    for found, copy in sorted(pairs, key=lambda pair: -pair[1].node.start):
        if words(found.text) != words(_without_contract(copy)):
            found.refuse(f"no longer corresponds to its copy in the fixture's {copy.path}. Have the change reviewed")
        if isinstance(found.node, tree.Function):
            text = result[copy.path]
            result[copy.path] = text[: copy.body.start] + found.body_text + text[copy.body.end :]
    return result


def _body_only(copy: FoundDeclaration) -> FoundDeclaration:
    """The copy without its contract, which is free to use the specification's names."""
    is_function = isinstance(copy.node, tree.Function)
    return replace(copy, node=structs.replace(copy.node, where=None)) if is_function else copy


def _without_contract(copy: FoundDeclaration) -> bytes:
    if isinstance(copy.node, tree.TypeDeclaration):
        return copy.text
    where = copy.node.where
    if where is None or not any(clause.name == "proof_ensure" for clause in where.clauses):
        copy.refuse("has no proof_ensure in the fixture, so its goal would say nothing")
    return copy.source[copy.node.start : where.start].rstrip() + b" " + copy.body_text
