"""The last resort, where no linked program can be read: which declarations may lead to a value that acts at the start.

A declaration is taken to use every other that declares one of its words, so this errs only towards doubt.
"""

from collections import defaultdict
from functools import lru_cache

from profiles.moonbit.effects.other_targets import aliases_of_env, is_computed, is_foreign, linked_declarations
from profiles.moonbit.module import Module
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.words import declared_words, words_in
from profiles.moonbit.traversal import reachable

_KEYWORDS = {"pub", "using", "type", "trait", "as", "impl", "for", "extend", "with"}
_UNCHANGEABLE = {"Bool", "Byte", "Char", "Double", "Float", "Int", "Int64", "ReadOnlyArray", "String", "UInt", "UInt64"}


@lru_cache(maxsize=256)
def leading_to_an_acting_value(module: Module, tested: str) -> frozenset[tree.Declaration]:
    """The declarations in the package's test programs that may lead to a value that acts.

    A value acts if it may touch the host, or a value that others see.
    """
    code = list(linked_declarations(module, tested))
    homes = {each: home for each, _, home in code}
    if any(isinstance(each, tree.Opaque) for each in homes) or module.links_a_virtual_package(tested):
        return frozenset(homes)
    linked, host_words = module.linked_by_tests([tested]), {"env", *aliases_of_env(module, tested)}
    words = {each: words_in(text[each.start : each.end]) for each, text, _ in code}
    types = {each.name for each in homes if isinstance(each, tree.TypeDeclaration | tree.Trait)}
    declaring, users = defaultdict(list), defaultdict(list)
    for each in homes:
        for word in _ways_to(each, words[each], types):
            declaring[word].append(each)
    # The tested package's tests have imports of their own, so all is in its sight.
    in_sight = {each.name: set(module.closure([each.name])) for each in linked} | {tested: set(homes.values())}
    uses = {
        each: [other for word in words[each] for other in declaring[word] if homes[other] in in_sight[homes[each]]]
        for each in homes
    }
    for each, used in uses.items():
        for other in used:
            users[other].append(each)

    def acts(value: tree.Declaration) -> bool:
        within = set(reachable([value], uses.__getitem__))
        others = (each for each in homes if each not in within or getattr(each, "parameters", ()) is None)
        shared = within.intersection(reachable(others, lambda each: () if each is value else uses[each])) - {value}
        on_host = (is_foreign(each) or not host_words.isdisjoint(words[each]) for each in within)
        return any(on_host) or any(map(_may_change, shared))

    acting = [each for each in homes if is_computed(each) and acts(each)]
    # Generic code calls whatever its callers' types bring with them, without a word of it.
    generic = [each for each in homes if acting and _is_generic(each)]
    return frozenset(reachable(acting, users.__getitem__)).union(generic)


def _ways_to(declaration: tree.Declaration, words: set[str], types: set[str]) -> set[str]:
    """The words by which other code can come to it. For a method its type is enough, as an operator has no name."""
    named = declared_words(declaration)
    match declaration:
        case tree.Test():
            return set()
        case tree.Value() | tree.TypeDeclaration():
            return named
        case tree.Function(name=name, owner=None, parameters=[tree.Parameter(name="self", type=owner), *_]):
            return named | {name} | (_names_in(owner) & types)
        case tree.Function(name=name, owner=owner) | tree.Impl(method=tree.Function(name=name), type=owner):
            return named | {name} | (_names_in(owner) & types)
        case tree.Trait(name=name):
            return named | {name}
    return named | (words - _KEYWORDS)


def _names_in(type: tree.Type | None) -> set[str]:
    return {node.name for node in (tree.walk(type) if type else ()) if isinstance(node, tree.NamedType)}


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
