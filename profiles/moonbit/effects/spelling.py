"""The last resort, where no linked program can be read: which declarations may lead to a value that acts at the start.

A declaration is taken to use every other that declares one of its words, so this errs only towards doubt.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from profiles.moonbit.effects.other_targets import is_computed
from profiles.moonbit.module import STANDARD_LIBRARY, Module, parse_file_partly
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.testlist import files_by_suite, text_in
from profiles.moonbit.traversal import reachable

_WORD = re.compile(r"\w+")
_COMMENT_LINE = re.compile(r"^[ \t]*//.*", re.MULTILINE)
_KEYWORDS = {"pub", "using", "type", "trait", "as", "impl", "for", "extend", "with"}
_UNCHANGEABLE = {"Bool", "Byte", "Char", "Double", "Float", "Int", "Int64", "ReadOnlyArray", "String", "UInt", "UInt64"}


@lru_cache(maxsize=256)
def leading_to_an_acting_value(module: Module, tested: str) -> frozenset[tree.Declaration]:
    """Within the package's test programs. A value acts if it may touch the host, or a value that others see."""
    code = list(_linked_texts(module, tested))
    texts, homes = {each: text for each, text, _ in code}, {each: home for each, _, home in code}
    linked = module.linked_by_tests([tested])
    if any(isinstance(each, tree.Opaque) for each in texts) or any(each.manifest.virtual for each in linked):
        return frozenset(texts)
    imports = (
        (alias, name)
        for each in linked
        for alias, name in (*each.whitebox_imports.items(), *each.blackbox_imports.items())
    )
    host_words = {"env", *(alias for alias, name in imports if name == f"{STANDARD_LIBRARY}env")}
    words = {each: set(_WORD.findall(text)) for each, text in texts.items()}
    types = {each.name for each in texts if isinstance(each, tree.TypeDeclaration | tree.Trait)}
    declaring, users = defaultdict(list), defaultdict(list)
    for each in texts:
        for word in _declared_words(each, words[each], types):
            declaring[word].append(each)
    # The tested package's tests have imports of their own, so all is in its sight.
    in_sight = {each.name: set(module.closure([each.name])) for each in linked} | {tested: set(homes.values())}
    uses = {
        each: [other for word in words[each] for other in declaring[word] if homes[other] in in_sight[homes[each]]]
        for each in texts
    }
    for each, used in uses.items():
        for other in used:
            users[other].append(each)

    def acts(value: tree.Declaration) -> bool:
        within = set(reachable([value], uses.__getitem__))
        others = (each for each in texts if each not in within or getattr(each, "parameters", ()) is None)
        shared = within.intersection(reachable(others, lambda each: () if each is value else uses[each])) - {value}
        on_host = (_is_foreign(each) or not host_words.isdisjoint(words[each]) for each in within)
        return any(on_host) or any(map(_may_change, shared))

    acting = [each for each in texts if is_computed(each) and acts(each)]
    # Generic code calls whatever its callers' types bring with them, without a word of it.
    generic = [each for each in texts if acting and _is_generic(each)]
    return frozenset(reachable(acting, users.__getitem__)).union(generic)


def _linked_texts(module: Module, tested: str) -> Iterator[tuple[tree.Declaration, str, str]]:
    """Each declaration, its text and its package."""
    for package in module.linked_by_tests([tested]):
        for suite, paths in files_by_suite(package).items():
            for path in paths if package.name == tested or suite == "internal" else ():
                code = text_in(module, package, suite, path)
                for each in parse_file_partly(path, code).declarations:
                    if is_active(each, module.target, module.platform):
                        yield each, _COMMENT_LINE.sub("", code[each.start : each.end].decode()), package.name


def _declared_words(declaration: tree.Declaration, words: set[str], types: set[str]) -> set[str]:
    """The words by which other code can come to it. For a method its type is enough, as an operator has no name."""
    aliases = (each.payload for each in declaration.attributes if each.name in ("alias", "as_free_fn"))
    named = set(_WORD.findall(" ".join(aliases)))
    match declaration:
        case tree.Test():
            return set()
        case tree.Value(name=name):
            return named | {name}
        case tree.Function(name=name, owner=None, parameters=[tree.Parameter(name="self", type=owner), *_]):
            return named | {name} | (_names_in(owner) & types)
        case tree.Function(name=name, owner=owner) | tree.Impl(method=tree.Function(name=name), type=owner):
            return named | {name} | (_names_in(owner) & types)
        case tree.TypeDeclaration(name=name, variants=variants, fields=fields):
            return named | {name, *(each.name for each in variants), *(each.name or name for each in fields)}
        case tree.Trait(name=name):
            return named | {name}
    return named | (words - _KEYWORDS)


def _names_in(type: tree.Type | None) -> set[str]:
    return {node.name for node in (tree.walk(type) if type else ()) if isinstance(node, tree.NamedType)}


def _is_foreign(declaration: tree.Declaration) -> bool:
    return any(isinstance(node, tree.Stub) and not node.strings[0].startswith("%") for node in tree.walk(declaration))


def _may_change(declaration: tree.Declaration) -> bool:
    match declaration:
        case tree.Value(is_const=True) | tree.Value(value=tree.Constant()):
            return False
        case tree.Value(type=tree.Type() as type):
            parts = (each for each in tree.walk(type) if not isinstance(each, tree.TupleType))
            return not all(isinstance(each, tree.NamedType) and each.name in _UNCHANGEABLE for each in parts)
    return isinstance(declaration, tree.Value)


def _is_generic(declaration: tree.Declaration) -> bool:
    is_default = isinstance(declaration, tree.Impl) and declaration.type is None
    return is_default or bool(getattr(declaration, "type_parameters", None))
