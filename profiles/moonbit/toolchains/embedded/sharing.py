"""Whether a package's suites can be compiled into one program, with every name meaning what it does under moon.

There, the source and its inline tests are compiled with the white-box files, and the black-box tests against both.
"""

from collections.abc import Iterable, Iterator, Sequence

from profiles.moonbit.module import STANDARD_LIBRARY, Module, Package, parse_file_partly
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.words import WORD, declared_words, words_in
from profiles.moonbit.testlist import text_in


def keeps_every_meaning(module: Module, package: Package) -> bool:
    """Whether test code adds nothing that the package's other code could see. In doubt it does, which costs a link."""
    if set(module.tested_with(package)) != set(module.closure([package.name], module.implementations(package))):
        return False
    blackbox = {path: text_in(module, package, "blackbox", path) for path in package.blackbox + package.sources}
    in_blackbox = [node for path, text in blackbox.items() for node in parse_file_partly(path, text).declarations]
    in_whitebox = [node for path in package.whitebox for node in module.partial_tree(path).declarations]
    if _reaches_out(in_whitebox) or _reaches_out(in_blackbox):
        return False
    if not package.whitebox:
        return True
    if any(node.visibility.startswith("pub") or isinstance(node, tree.Using | tree.Trait) for node in in_whitebox):
        return False
    # A new name hides the prelude's or a library's only where other code spells it. Other packages see only types.
    types = [node for node in in_whitebox if isinstance(node, tree.TypeDeclaration)]
    in_source = _words(module.files[path] for path in package.sources)
    hides_in_source = not in_source.isdisjoint([*_declared_words(in_whitebox), *_words_of_new_imports(package)])
    return not hides_in_source and _words(blackbox.values()).isdisjoint(_declared_words(types))


def _reaches_out(declarations: Sequence[tree.Declaration]) -> bool:
    """Whether test code runs at every start, or adds to a type that is not its own."""
    types = (node for node in declarations if isinstance(node, tree.TypeDeclaration))
    own = {node.name for node in types if node.kind not in ("alias", "extenum")}
    own_traits = {node.name for node in declarations if isinstance(node, tree.Trait)}

    def is_own(type: tree.Type | None) -> bool:
        return isinstance(type, tree.NamedType) and type.package is None and type.name in own

    def stays_within(declaration: tree.Declaration) -> bool:
        match declaration:
            case tree.Function(parameters=None):
                return False
            case tree.Function(owner=None, parameters=[tree.Parameter(name="self", type=type), *_]):
                return is_own(type)
            case tree.Function(owner=owner):
                return owner is None or is_own(owner)
            case tree.Impl(trait=trait, type=type):
                return is_own(type) or (trait.package is None and trait.name in own_traits)
            case tree.TypeDeclaration(kind=kind):
                return kind != "extenum"
        return isinstance(declaration, tree.Test | tree.Value | tree.Using | tree.Trait)

    return not all(map(stays_within, declarations))


def _declared_words(declarations: Iterable[tree.Declaration]) -> set[str]:
    return set().union(*map(declared_words, declarations))


def _words_of_new_imports(package: Package) -> Iterator[str]:
    """An import's alias hides a standard package, and takes the usual name from the one that it renames."""
    for alias, name in package.whitebox_imports.items():
        if package.imports.get(alias, STANDARD_LIBRARY + alias) != name:
            yield from (*WORD.findall(alias), name.rpartition("/")[2])


def _words(texts: Iterable[bytes]) -> set[str]:
    return set().union(*map(words_in, texts))
