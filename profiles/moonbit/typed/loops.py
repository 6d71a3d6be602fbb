"""Spells every kind of loop as a `form.Loop`."""

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed import calls, form, operators, patterns
from profiles.moonbit.typed.calls import CallArgument
from profiles.moonbit.typed.form import Expression, Variable
from profiles.moonbit.typed.scope import OpenLoop, TypingScope
from profiles.moonbit.typed.types import ARRAYS, BOOL, INT, SOME, TUPLE, UNIT, UNKNOWN, Type, element_type, option


def postcondition(scope: TypingScope, node: tree.Expression, type: Type) -> form.Postcondition:
    while isinstance(node, tree.Group):
        node = node.inner
    if not isinstance(node, tree.Lambda) or len(node.parameters) != 1:
        return scope.make(
            form.Postcondition, node, BOOL, scope.make(form.Wildcard, node, type), scope.check(node, BOOL)
        )
    outer = scope.names
    result = scope.bind(node.parameters[0].name, node.parameters[0], type)
    bound = scope.make(form.Bind, result, type, result)
    found = scope.make(form.Postcondition, node, BOOL, bound, scope.check(node.body, BOOL))
    scope.names = outer
    return found


def clauses(where: tree.Where | None, name: str) -> list[tree.Expression]:
    return [clause.value for clause in where.clauses if clause.name == name] if where else []


class _Builder:
    """A loop whose parts are being typed, in the order in which their variables come into scope."""

    def __init__(self, scope: TypingScope, node: tree.Node, label: str | None, type: Type) -> None:
        self.scope, self.node = scope, node
        self.open = OpenLoop(label, type, [])
        self.variables: list[Variable] = []
        self.initial: list[Expression] = []
        self.header = scope.names
        self.items: list[Expression] = []  # the statements that bind the items of `for ... in`

    def count(self, first: Expression, operator: str) -> Expression:
        """Adds a variable that goes up or down by one, and returns its value."""
        scope = self.scope
        type = scope.types.settled(first.type)
        counter = scope.make(Variable, first, type, form.COUNTER)
        self.variables.append(counter)
        self.initial.append(first)
        value = scope.local(counter, first)
        self.open.counter_updates.append(
            operators.apply(scope, self.node, operator, [value, scope.literal(first, type, 1)])
        )
        return value

    def carry(self, bindings: list[tree.Binding]) -> None:
        values = [self.scope.infer(binding.value) for binding in bindings]
        self.open.carried = [
            self.scope.bind(binding.binder.name, binding.binder, value.type)
            for binding, value in zip(bindings, values, strict=True)
        ]
        self.variables += self.open.carried
        self.initial += values
        self.header = self.scope.names

    def inside(self, body: tree.Expression, type: Type = UNIT) -> Expression:
        self.scope.loops.append(self.open)
        found = self.scope.check(body, type)
        self.scope.loops.pop()
        return found

    def updates(self, written: list[tree.Binding]) -> list[Expression]:
        given = {binding.binder.name: binding.value for binding in written}
        return self.open.counter_updates + [
            self.scope.check(given[variable.name], variable.type)
            if variable.name in given
            else self.scope.local(variable, variable)
            for variable in self.open.carried
        ]

    def seeing_items(self, clause: Expression) -> Expression:
        """An invariant or a measure, in which an item is the one that the next turn would take."""
        own = {node for item in self.items if isinstance(item, form.Let) for node in form.walk(item.pattern)}
        if not any(isinstance(node, form.Local) and node.variable in own for node in form.walk(clause)):
            return clause
        return self.scope.make(form.Block, clause, clause.type, self.items, clause)

    def finish(
        self,
        condition: Expression | None,
        body: Expression,
        updates: list[Expression],
        otherwise: tree.Block | None = None,
        where: tree.Where | None = None,
    ) -> Expression:
        scope, type = self.scope, self.open.type
        invariants = [self.seeing_items(scope.check(formula, BOOL)) for formula in clauses(where, "proof_invariant")]
        decreases = [self.seeing_items(scope.infer(measure)) for measure in clauses(where, "proof_decrease")]
        scope.names = self.header
        last = scope.check(otherwise, type) if otherwise else scope.literal(self.node)
        if condition and not otherwise:
            scope.agree(type, UNIT, self.node)
        yields = [postcondition(scope, clause, type) for clause in clauses(where, "proof_yield")]
        parts = self.variables, self.initial, condition, body, updates, last, invariants, yields, decreases
        return scope.make(form.Loop, self.node, type, len(scope.loops), *parts)


def conditional(scope: TypingScope, node: tree.While | tree.For, expected: Type) -> Expression:
    loop = _Builder(scope, node, node.label, expected)
    loop.carry(node.bindings if isinstance(node, tree.For) else [])
    condition = patterns.condition(scope, node.condition) if node.condition else None
    body = loop.inside(node.body)
    updates = loop.updates(node.updates if isinstance(node, tree.For) else [])
    return loop.finish(condition, body, updates, node.otherwise, node.where)


def labelled_block(scope: TypingScope, node: tree.LabelledBlock, expected: Type) -> Expression:
    loop = _Builder(scope, node, node.label, expected)
    loop.open.is_block = True
    body = loop.inside(node.body, expected)
    return loop.finish(None, scope.make(form.Break, node, UNIT, len(scope.loops), body), [])


def by_cases(scope: TypingScope, node: tree.Loop, expected: Type) -> Expression:
    loop = _Builder(scope, node, node.label, expected)
    loop.initial = [scope.infer(node.subject)]
    state = scope.make(Variable, node.subject, loop.initial[0].type, "$state")
    loop.variables = loop.open.carried = [state]
    scope.loops.append(loop.open)
    cases = patterns.cases(scope, node.cases, state.type, expected)
    scope.loops.pop()
    chosen = scope.make(form.Match, node, expected, scope.local(state, node.subject), cases)
    return loop.finish(None, scope.make(form.Break, node, UNIT, len(scope.loops), chosen), loop.updates([]))


def for_in(scope: TypingScope, node: tree.ForIn, expected: Type) -> Expression:
    loop = _Builder(scope, node, node.label, expected)
    before: list[Expression] = []
    iterable = node.iterable
    while isinstance(iterable, tree.Group):
        iterable = iterable.inner
    if isinstance(iterable, tree.Range):
        condition, items = _over_range(scope, loop, iterable, before)
    else:
        source = scope.local(scope.hold(scope.infer(iterable), before), iterable)
        type = scope.types.settled(source.type)
        over = _over_array if type.name in ARRAYS or type.name in ("Bytes", "BytesView") else _over_iterator
        condition, items = over(scope, loop, source, len(node.patterns), before)
    if len(items) != len(node.patterns):
        raise scope.refuse("this form of `for ... in`", node)
    loop.carry(node.bindings)
    loop.items = [
        scope.make(form.Let, written, UNIT, item, patterns.pattern(scope, written, item.type))
        for written, item in zip(node.patterns, items, strict=True)
    ]
    body = scope.make(form.Block, node.body, UNIT, loop.items, loop.inside(node.body))
    later = (*node.updates, *clauses(node.where, "proof_yield"))  # these see the items too, which are not bound there
    seen = {inner.name for part in later for inner in tree.walk(part) if isinstance(inner, tree.Identifier)}
    if any(scope.names.get(name) != loop.header.get(name) for name in seen):
        raise scope.refuse("an item of `for ... in` used in the loop's updates or its `proof_yield`", node)
    whole = loop.finish(condition, body, loop.updates(node.updates), node.otherwise, node.where)
    return scope.make(form.Block, node, expected, before, whole)


def _over_range(
    scope: TypingScope, loop: _Builder, node: tree.Range, before: list[Expression]
) -> tuple[Expression, list[Expression]]:
    ends = operators.operands(scope, node.left, node.right, scope.types.fresh())
    first, last = (scope.local(scope.hold(end, before), end) for end in ends)
    match node.operator.text:
        case "..<" | "..=" | "..<=" as operator:
            index = loop.count(first, "+")
            return operators.apply(scope, node, "<" if operator == "..<" else "<=", [index, last]), [index]
        case ">..":  # the compiler starts one below, even where that wraps
            first = operators.apply(scope, node, "-", [first, scope.literal(first, scope.types.settled(first.type), 1)])
    index = loop.count(first, "-")
    return operators.apply(scope, node, ">=", [index, last]), [index]


def _over_array(
    scope: TypingScope, loop: _Builder, array: Expression, width: int, before: list[Expression]
) -> tuple[Expression, list[Expression]]:
    """The condition and the items of a loop over an array.

    The length is read once, and no index is checked, so an `Array` that shrinks meanwhile does not panic.
    """
    length = scope.local(scope.hold(scope.make(form.Primitive, array, INT, "length", [array]), before), array)
    index = loop.count(scope.literal(array, INT, 0), "+")
    type = scope.types.head(array.type)
    element = element_type(type) or UNKNOWN
    if type.name == "Array":
        item = scope.external(array, element, "Array::unsafe_get", [array, index], "reads")
    else:
        item = scope.make(form.Primitive, array, element, "get", [array, index])
    return scope.make(form.Primitive, array, BOOL, "<", [index, length]), [index, item][-width:]


def _over_iterator(
    scope: TypingScope, loop: _Builder, source: Expression, width: int, before: list[Expression]
) -> tuple[Expression, list[Expression]]:
    name = "iter" if width == 1 else "iter2"
    made = calls.method(scope, loop.node, source.type, name, [CallArgument(source)], scope.types.fresh())
    iterator = scope.local(scope.hold(made, before), source)
    type = scope.types.settled(iterator.type)
    element = type.arguments[0] if type.name == "Iter" and width == 1 else UNKNOWN
    items = [scope.make(Variable, source, element, f"$item{index}") for index in range(width)]
    parts = [scope.make(form.Bind, source, element, item) for item in items]
    whole = parts[0] if width == 1 else scope.make(form.Destructure, source, Type(TUPLE, (element,) * width), 0, parts)
    following = scope.external(source, option(whole.type), "Iter::next", [iterator], "writes")
    found = scope.make(form.Destructure, source, following.type, SOME, [whole])
    return scope.make(form.Is, source, BOOL, following, found), [scope.local(item, source) for item in items]


def jump(scope: TypingScope, node: tree.Break | tree.Continue, expected: Type) -> Expression:
    named = (
        (label, loop)
        for label, loop in reversed(list(enumerate(scope.loops)))
        if (loop.name == node.label if node.label else not loop.is_block)
    )
    label, loop = next(named, (0, None))
    if loop is None:
        raise scope.refuse("a jump out of a loop's header", node)
    if isinstance(node, tree.Break):
        value = scope.check(node.value, loop.type) if node.value else scope.fit(scope.literal(node), loop.type)
        return scope.make(form.Break, node, expected, label, value)
    if not node.values:
        return scope.make(form.Continue, node, expected, label, None)
    if len(node.values) != len(loop.carried):
        raise scope.refuse("these values of `continue`", node)
    values = [scope.check(value, variable.type) for value, variable in zip(node.values, loop.carried, strict=True)]
    return scope.make(form.Continue, node, expected, label, loop.counter_updates + values)
