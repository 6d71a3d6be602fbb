"""Types patterns, and the conditions that bind variables with them."""

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed import form, names
from profiles.moonbit.typed.form import Expression, Pattern, Variable
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.scope import TypingScope
from profiles.moonbit.typed.types import ARRAYS, BOOL, TUPLE, UNKNOWN, Type

Bound = dict[str, Variable]  # by an earlier alternative of the same pattern


def condition(scope: TypingScope, node: tree.Expression) -> Expression:
    """Types a condition, and leaves in scope the variables that are bound when it holds."""
    match node:
        case tree.Group(inner) | tree.Block([tree.Expression() as inner]):
            return condition(scope, inner)
        case tree.Is(subject, written) | tree.RegexMatch(subject, written):
            value = scope.infer(subject)
            return scope.make(form.Is, node, BOOL, value, pattern(scope, written, value.type))
        case tree.Binary(left, tree.Operator("&&"), right):
            scope.descend(node)
            both = condition(scope, left), condition(scope, right)
            scope.depth -= 1
            return scope.make(form.Logical, node, BOOL, "&&", *both)
    return scope.check(node, BOOL)


def cases(scope: TypingScope, written: list[tree.Case], subject: Type, result: Type) -> list[form.Case]:
    outer, found = scope.names, []
    for case in written:
        matched = pattern(scope, case.pattern, subject)
        guard = condition(scope, case.guard) if case.guard else None
        found.append(scope.make(form.Case, case, result, matched, guard, scope.check(case.body, result)))
        scope.names = outer
    # The compiler reads a field once for several cases, at a moment of its own choosing.
    first = next((index for index, case in enumerate(found) if case.guard and form.may_write(case.guard)), len(found))
    if any(_reads_mutable_member(scope, node) for case in found[first:] for node in form.walk(case.pattern)):
        raise scope.refuse("a guard that may change what the patterns read", found[first])
    return found


def _reads_mutable_member(scope: TypingScope, node: form.Node) -> bool:
    if not isinstance(node, form.Destructure) or (data := scope.data(node.type)) is None:
        return False
    pairs = zip(data.variants[node.variant].members, node.members, strict=True)
    return any(member.mutable and not isinstance(inner, form.Wildcard) for member, inner in pairs)


def pattern(scope: TypingScope, node: tree.Pattern, subject: Type, mutable: bool = False) -> Pattern:
    bound: Bound = {}
    found = _pattern(scope, node, subject, bound)
    for variable in bound.values():
        variable.mutable = mutable
        scope.declare(variable)
    return found


def _pattern(scope: TypingScope, node: tree.Pattern, subject: Type, bound: Bound) -> Pattern:
    match node:
        case tree.WildcardPattern() | tree.TuplePattern([]):
            return scope.make(form.Wildcard, node, subject)
        case tree.Binder():
            return scope.make(form.Bind, node, subject, _variable(scope, node, subject, bound))
        case tree.AliasPattern(inner, binder):
            matched = _pattern(scope, inner, subject, bound)
            # The alias of an error's constructor, or of a view, may have another type than the subject.
            type = UNKNOWN if isinstance(matched, form.OpaquePattern) else subject
            return scope.make(form.Bind, node, subject, _variable(scope, binder, type, bound), matched)
        case tree.AnnotatedPattern(inner, written):
            scope.agree(subject, scope.written(written), node)
            return _pattern(scope, inner, subject, bound)
        case tree.OrPattern(alternatives):
            return scope.make(form.Either, node, subject, [_pattern(scope, a, subject, bound) for a in alternatives])
        case tree.TuplePattern(items):
            parts = tuple(scope.types.fresh() for _ in items)
            scope.agree(subject, Type(TUPLE, parts), node)
            members = [_pattern(scope, item, part, bound) for item, part in zip(items, parts, strict=True)]
            return scope.make(form.Destructure, node, Type(TUPLE, parts), 0, members)
        case tree.DefaultsPattern(inner, bindings):
            matched = _pattern(scope, inner, subject, bound)
            if any(isinstance(used, tree.Identifier) and used.name in bound for used in tree.walk(node)):
                raise scope.refuse("a default that uses its own pattern's variables", node)
            variables = [_variable(scope, binding.binder, scope.types.fresh(), bound) for binding in bindings]
            if any(
                isinstance(inner, tree.Call | tree.MethodCall | tree.Binary | tree.Index) for inner in tree.walk(node)
            ):
                raise scope.refuse("a default in a pattern that has to be computed", node)
            values = [
                scope.check(binding.value, variable.type) for binding, variable in zip(bindings, variables, strict=True)
            ]
            return scope.make(form.Defaulted, node, subject, matched, variables, values)
    subject = scope.types.settled(subject)
    return (
        _range(scope, node, subject)
        or _destructure(scope, node, subject, bound)
        or _items(scope, node, subject, bound)
        or _opaque(scope, node, subject, bound)
    )


def _variable(scope: TypingScope, binder: tree.Binder, type: Type, bound: Bound) -> Variable:
    if binder.name in bound:
        scope.agree(bound[binder.name].type, type, binder)
    else:
        bound[binder.name] = scope.make(Variable, binder, type, binder.name)
    return bound[binder.name]


def _range(scope: TypingScope, node: tree.Pattern, subject: Type) -> Pattern | None:
    if subject.name not in SCALARS and subject.name not in ("Bool", "Double", "BigInt", "String"):
        return None
    if subject.name == "Int16":  # on JS a computed -1 is held as 65535, and only patterns tell it from a written one
        raise scope.refuse("a pattern on an Int16", node)
    if isinstance(node, tree.RangePattern):
        low, high = _bound(scope, node.low, subject), _bound(scope, node.high, subject)
        return scope.make(form.Between, node, subject, low, high, node.inclusive)
    if isinstance(node, tree.LiteralPattern) or (isinstance(node, tree.ConstructorPattern) and not node.arguments):
        value = _bound(scope, node, subject)
        return scope.make(form.Between, node, subject, value, value, True)
    return None


def _bound(scope: TypingScope, node: tree.Pattern, subject: Type) -> Expression | None:
    match node:
        case tree.LiteralPattern(literal):
            return scope.check(literal, subject)
        case tree.ConstructorPattern(owner, package, name):
            return scope.check(tree.Constructor(owner, package, name, start=node.start, end=node.end), subject)
        case tree.WildcardPattern():
            return None
    raise scope.refuse("this end of a range", node)


def _destructure(scope: TypingScope, node: tree.Pattern, subject: Type, bound: Bound) -> Pattern | None:
    data = scope.data(subject)
    given: list[tuple[str | None, tree.Pattern]]
    if data and isinstance(node, tree.RecordPattern) and data.kind == "struct":
        index, given = 0, [(field.name, field.pattern) for field in node.fields]
    elif data and isinstance(node, tree.ConstructorPattern) and (found := names.variant_index(data, node.name)) >= 0:
        index, given = found, [(argument.label, argument.pattern) for argument in node.arguments or ()]
    else:
        return None
    declared = data.variants[index].members
    if len(given) == 1 and isinstance(given[0][1], tree.WildcardPattern):
        given = []  # `C(_)` stands for any number of arguments
    slots = names.slots([member.name for member in declared], [label for label, _ in given])
    if slots is None:
        raise scope.refuse("these arguments of a pattern", node)
    members = [
        scope.make(form.Wildcard, node, type) if slot is None else _pattern(scope, given[slot][1], type, bound)
        for slot, type in zip(slots, data.member_types(subject, index), strict=True)
    ]
    return scope.make(form.Destructure, node, subject, index, members)


def _items(scope: TypingScope, node: tree.Pattern, subject: Type, bound: Bound) -> Pattern | None:
    if not isinstance(node, tree.ArrayPattern) or subject.name not in ARRAYS:
        return None
    rests = {at: item for at, item in enumerate(node.items) if isinstance(item, tree.RestPattern)}
    is_plain = all(isinstance(rest.inner, tree.Binder | tree.WildcardPattern | None) for rest in rests.values())
    if len(rests) > 1 or not is_plain or any(isinstance(inner, tree.DefaultsPattern) for inner in tree.walk(node)):
        return None

    def part(item: tree.Pattern) -> Pattern:
        if not isinstance(item, tree.RestPattern):
            return _pattern(scope, item, subject.arguments[0], bound)
        view = Type("ArrayView", subject.arguments)
        return _pattern(scope, item.inner, view, bound) if item.inner else scope.make(form.Wildcard, item, view)

    parts, rest = list(map(part, node.items)), next(iter(rests), None)
    return scope.make(form.Items, node, subject, "an array pattern", scope.text(node), parts, rest)


def _opaque(scope: TypingScope, node: tree.Pattern, subject: Type, bound: Bound) -> Pattern:
    if any(isinstance(inner, tree.DefaultsPattern | tree.Identifier) for inner in tree.walk(node)):
        raise scope.refuse("an expression inside a pattern that is out of reach", node)
    if isinstance(node, tree.MapPattern) and subject.name not in ("Map", "Json"):
        raise scope.refuse("a map pattern, which may call a method of the user's", node)
    construct = f"this pattern on {subject.name}"
    parts = [_pattern(scope, inner, UNKNOWN, bound) for inner in tree.walk(node) if isinstance(inner, tree.Binder)]
    scope.types.unify(subject, UNKNOWN)
    return scope.make(form.OpaquePattern, node, subject, construct, scope.text(node), parts)
