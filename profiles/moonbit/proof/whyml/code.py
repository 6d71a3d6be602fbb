"""A function's body as a WhyML program, from which Why3 computes the goal.

WhyML evaluates arguments from right to left, so every operand is first given a name, in MoonBit's order.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from profiles.moonbit.proof.whyml import library, logic
from profiles.moonbit.proof.whyml.arithmetic import MAY_OVERFLOW
from profiles.moonbit.proof.whyml.obligations import ObligationKind, Obligations
from profiles.moonbit.proof.whyml.shapes import STRINGS, UNBOUNDED, Refusal, is_array, is_integer
from profiles.moonbit.proof.whyml.sorts import conjunction, fits
from profiles.moonbit.proof.whyml.theory import Frame, OutOfReach
from profiles.moonbit.typed import form
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import CHAR, INT, Type

_NAME = re.compile(r"[\w']+|\(-[0-9]+\)|\(\)")
_PATH = re.compile(r"[\w'.]+")


@dataclass
class FunctionLowering:
    """The function being proved, and what lowering it has found."""

    frame: Frame
    call: Callable[["Code", form.Call | form.Global], str]  # lowers a call, which may in turn lower a body
    obligations: Obligations = field(default_factory=Obligations)
    callees: dict[str, None] = field(default_factory=dict)  # those whose contracts it relies on
    measures: list[str] = field(default_factory=list)  # their values on entry
    has_loops: bool = False

    @property
    def is_logic(self) -> bool:
        return self.frame.function.signature.is_logic


@dataclass
class _Jump:
    """A `return`, `break` or `continue`, as a local exception of WhyML."""

    name: str
    is_used: bool = False

    def raised(self, value: str = "()") -> str:
        self.is_used = True
        return f"raise ({self.name} {value})"

    def caught(self, body: str, sort: str = "unit") -> str:
        if not self.is_used:
            return body
        return f"(exception {self.name} {sort} in try {body} with {self.name} value -> value end)"


@dataclass
class _Loop:
    variables: list[form.Variable]
    leave: _Jump
    update: _Jump
    repeat: _Jump


class Code:
    """Lowers one body: the subject's own, or that of a callee which is spelled out in place."""

    def __init__(self, subject: FunctionLowering, frame: Frame) -> None:
        self.subject = subject
        self.frame = frame
        self.names = frame.theory.names
        self.sorts = frame.theory.sorts
        self._loops: dict[int, _Loop] = {}
        self._return = _Jump(self.names.upper("return"))

    def body(self, body: form.Expression) -> str:
        # A variable that `is` binds outlives the expression that binds it.
        tests = (node.pattern for node in form.walk(body) if isinstance(node, form.Is))
        bound = dict.fromkeys(n.variable for test in tests for n in form.walk(test) if isinstance(n, form.Bind))
        cells = "".join(self._cell(variable, self.chosen(self.frame.type(variable), "true")) for variable in bound)
        return self._return.caught(f"({cells}{self.expression(body)})", self.sorts.name(self.frame.result))

    def expression(self, node: form.Expression) -> str:
        frame = self.frame
        with frame.at(node.start):
            match node:
                case form.Literal():
                    return logic.literal(frame, node)
                case form.Local(variable) if variable in frame.values:
                    value = frame.values[variable]
                    return value if _NAME.fullmatch(value) else self.read(value, frame.type(variable))
                case form.Primitive(operator, operands) | form.External(operator, operands) if logic.is_operation(node):
                    opening, values = self.named(operands)
                    return f"({opening}{self._operation(node, operator, values, frame.type(operands[0]))})"
                case form.External() if library.is_covered(node):
                    return self._library_call(node)
                case form.Logical(operator, left, right):
                    first, second = self.expression(left), self.expression(right)
                    return f"((not {first}) || {second})" if operator == "→" else f"({first} {operator} {second})"
                case form.Call() | form.Global():
                    return self.subject.call(self, node)
                case form.Construct(variant, members):
                    opening, values = self.named(members)
                    return f"({opening}{self.sorts.construct(frame.type(node), variant, values)})"
                case form.ArrayLiteral(items) if is_array(type := frame.type(node)):
                    opening, values = self.named(items)
                    equations = [
                        f"{self.sorts.item('result', type, str(at))} = {item}" for at, item in enumerate(values)
                    ]
                    size = f"{self.sorts.length('result', type)} = {len(items)}"
                    return f"({opening}{self.chosen(type, conjunction([size, *equations]))})"
                case form.Field(subject, index):
                    opening, (record,) = self.named([subject])
                    member = self.sorts.member(record, frame.type(subject), 0, index)
                    return f"({opening}{self.read(member, frame.type(node))})"
                case form.SetField(subject, index, value):
                    opening, (record, new) = self.named([subject, value])
                    self.sorts.written.add((frame.type(subject), index))
                    frame.require_unshared(frame.type(value), "storing an object that is also assigned to", node.start)
                    return f"({opening}{self.sorts.member(record, frame.type(subject), 0, index)} <- {new})"
                case form.Assign(variable, value) if variable in frame.values:
                    return f"({frame.values[variable]} <- {self.expression(value)})"
                case form.Block(statements, result):
                    return f"({''.join(map(self._statement, statements))}{self.expression(result)})"
                case form.If(condition, then, otherwise):
                    test = self.expression(condition)
                    return f"(if {test}\nthen {self.expression(then)}\nelse {self.expression(otherwise)})"
                case form.Is():
                    return self._is(node)
                case form.Match():
                    return self._match(node)
                case form.Loop():
                    return self._loop(node)
                case form.Break(label, value):
                    return f"({self._loops[label].leave.raised(self.expression(value))})"
                case form.Continue(label, None):
                    return f"({self._loops[label].update.raised()})"
                case form.Continue(label, values) if values is not None:
                    return f"({self._assigned(self._loops[label], values)}{self._loops[label].repeat.raised()})"
                case form.Return(value):
                    return f"({self._return.raised(self.expression(value))})"
                case form.Panic():
                    return self._panic(node)
                case form.Assert(formula):
                    return f"({self.check('assertion', 'the assertion', node, logic.term(frame, formula))}())"
                case form.Quantifier():
                    return self.evaluated(logic.term(frame, node), frame.type(node), node)
            raise logic.refusal(node)

    def named(self, nodes: Sequence[form.Expression]) -> tuple[str, list[str]]:
        """The `let`s that evaluate these in order, and a name for each value."""
        opening, values = "", []
        for node in nodes:
            value = self.expression(node)
            if not _NAME.fullmatch(value):
                name = self.names.lower("t")
                opening, value = f"{opening}let {name} = {value} in ", name
            values.append(value)
        return opening, values

    def check(self, kind: ObligationKind, description: str, node: form.Node, formula: str) -> str:
        return self.subject.obligations.statement(kind, f"{description} at {self.frame.place(node.start)}", formula)

    def chosen(self, type: Type, formula: str) -> str:
        """Any new value, called `result` in the formula, of which that holds."""
        return f"(val chosen : {self.sorts.name(type)} ensures {{ {formula} }} in chosen)"

    def evaluated(self, term: str, type: Type, node: form.Node) -> str:
        """A term's value in code."""
        if _PATH.fullmatch(term):
            return term
        self.frame.require_unshared(type, "this use of an object that is also assigned to", node.start)
        return self.chosen(type, f"result {'<->' if type.name == 'Bool' else '='} {term}")

    def trusted(self, value: str, type: Type) -> str:
        """Statements that say what is known of any value of the type."""
        valid = self.sorts.valid(value, type, throughout=self.frame.theory.folded)  # to meet a lemma's bounds
        ranges = self.subject.obligations.statement("range", "", self.sorts.valid(value, type, on_machine=True))
        return ranges if valid == "true" else f"assume {{ {valid} }}; {ranges}"

    def read(self, value: str, type: Type) -> str:
        """A stored value, with its range restated: a loop or a call may have made Why3 forget it."""
        has_range = type.name in SCALARS or self.sorts.shapes.is_recursive(type)
        return f"({self.trusted(value, type)}{value})" if has_range else value

    def _operation(self, node: form.Expression, operator: str, operands: list[str], given: Type) -> str:
        sorts, result, checks = self.sorts, self.frame.type(node), ""
        if operator == "make" and is_array(result):
            size, index = operands[0], self.names.lower("i")
            items = (
                f"(forall {index}: int. 0 <= {index} < {size} -> {sorts.item('result', result, index)} = {operands[1]})"
            )
            made = self.chosen(result, f"{sorts.length('result', result)} = {size} && {items}")
            return self.check("safety", "the array's size", node, f"0 <= {size}") + made
        if is_array(given) and operator in ("get", "set"):
            checks = self.check("safety", "the index", node, sorts.has_index(operands[0], given, operands[1]))
            if operator == "set":
                sorts.written.add((given, 0))
                items = f"{operands[0]}.{sorts.selector(given, 0)}"
                stored = f"{items} = P.set (old {items}) {operands[1]} {operands[2]}"
                return f"{checks}val stored : unit writes {{ {items} }} ensures {{ {stored} }} in ()"
        value = logic.operation(self.frame, operator, operands, given, result)
        if is_array(given) and operator == "length":
            return f"assume {{ 0 <= {value} }}; {self.read(value, result)}"
        if is_array(given) and operator == "get":
            return checks + self.read(value, result)
        if given.name in STRINGS and operator == "length":
            return self._taken(node, value)
        if (given, result) == (INT, CHAR):  # on JS, `Some` of the `Char` -1 is `None`
            checks += self.check("assertion", "that the character is not negative", node, f"0 <= {value}")
        if not is_integer(given) and operator != "!":
            return self.evaluated(value, result, node)
        if operator in ("/", "%"):
            checks += self.check("safety", "the divisor", node, f"{operands[1]} <> 0")
        if operator in MAY_OVERFLOW and result.name in UNBOUNDED and not self.subject.is_logic:
            checks += self.check("overflow", "the result", node, fits(value, result))
        return checks + value

    def _library_call(self, node: form.External) -> str:
        opening, values = self.named(node.arguments)
        receiver = self.frame.type(node.arguments[0])
        value, requires = library.call(self.sorts, node.name, values, receiver)
        if is_array(receiver):
            opening += f"assume {{ 0 <= {self.sorts.length(values[0], receiver)} }}; "
        if requires != "true":
            opening += self.check("safety", f"the precondition of `{node.name}`", node, requires)
        return f"({opening}{self._taken(node, value)})"

    def _statement(self, node: form.Expression) -> str:
        if not isinstance(node, form.Let):
            return f"let _ = {self.expression(node)} in\n"
        with self.frame.at(node.start):
            opening, (value,) = self.named([node.value])
            test, bindings = self._destructured(node.pattern, value)
            return opening + ("" if test == "true" else self.check("safety", "the pattern", node, test)) + bindings

    def _destructured(self, pattern: form.Pattern, subject: str) -> tuple[str, str]:
        """The formula that the pattern matches, and the `let`s that then bind its variables."""
        bound: dict[form.Variable, str] = {}
        test, bindings = logic.matches(self.frame, pattern, subject, bound), ""
        for variable, term in bound.items():
            value = term if _NAME.fullmatch(term) else self._taken(variable, term)
            bindings += (
                self._cell(variable, value)
                if variable.mutable
                else f"let {self.frame.declare(variable)} = {value} in\n"
            )
        return test, bindings

    def _taken(self, node: form.Node, term: str) -> str:
        """A part of some value, in code and with its range."""
        type = self.frame.type(node)
        known = self.trusted(term, type) if type.name in SCALARS else ""
        return f"({known}{self.evaluated(term, type, node)})"

    def _cell(self, variable: form.Variable, value: str) -> str:
        type, name = self.frame.type(variable), self.names.lower(variable.name)
        self.frame.require_unshared(
            type, "a variable that changes and holds an object that is assigned to", variable.start
        )
        self.frame.values[variable] = f"{name}.{self.sorts.cell(type)}"
        return f"let {name} = {{ {self.sorts.cell(type)} = {value} }} in\n"

    def _holds(self, formula: str) -> str:
        return formula if formula == "true" else self.chosen(Type("Bool"), f"result <-> {formula}")

    def _is(self, node: form.Is) -> str:
        opening, (subject,) = self.named([node.subject])
        bound: dict[form.Variable, str] = {}
        test = logic.matches(self.frame, node.pattern, subject, bound)
        stores = "".join(f"{self.frame.values[name]} <- {self._taken(name, term)}; " for name, term in bound.items())
        return f"({opening}{self._holds(test)} && ({stores}true))"

    def _match(self, node: form.Match) -> str:
        text, (subject,) = self.named([node.subject])
        if any(case.guard and form.may_write(case.guard) for case in node.cases):  # the compiler reads an item once
            for items in (n for case in node.cases for n in form.walk(case.pattern) if isinstance(n, form.Items)):
                construct = "a guard that may change what the patterns read"
                self.frame.require_unshared(self.frame.type(items), construct, items.start)
        for case in node.cases:
            test, bindings = self._destructured(case.pattern, subject)
            condition = self._holds(test)
            if case.guard:
                condition += f" && ({bindings}{self.expression(case.guard)})"
            text += f"if {condition} then ({bindings}{self.expression(case.body)})\nelse "
        return f"({text}{self._panic(node, 'the match')})"

    def _panic(self, node: form.Node, description: str = "that nothing reaches the panic") -> str:
        return f"({self.check('safety', description, node, 'false')}absurd)"

    def _assigned(self, loop: _Loop, nodes: list[form.Expression]) -> str:
        opening, values = self.named(nodes)
        cells = (self.frame.values[variable] for variable in loop.variables)
        return opening + "".join(f"{cell} <- {value}; " for cell, value in zip(cells, values, strict=True))

    def _loop(self, node: form.Loop) -> str:
        frame, obligations = self.frame, self.subject.obligations
        self.subject.has_loops = True
        pairs = zip(node.variables, node.initial, strict=True)
        opening = "".join(self._cell(variable, self.expression(value)) for variable, value in pairs)
        clauses = assumed = ""
        invariants = [(f"the range of the loop at {frame.place(node.start)}", each) for each in self._counted(node)]
        invariants += [(f"the invariant at {frame.place(i.start)}", logic.term(frame, i)) for i in node.invariants]
        for description, formula in invariants:
            obligation = obligations.add("invariant", description)
            clauses += obligations.hole(obligation, f"invariant {{ {formula} }}\n")
            assumed += obligations.hole(obligation, "", f"assume {{ {formula} }};\n")
        ends = obligations.add("termination", f"the end of the loop at {frame.place(node.start)}")
        measure = ", ".join(logic.term(frame, each) for each in node.decreases) or self._distance(node.condition) or "0"
        for each in node.decreases:  # Why3 takes the members of a value to be smaller than it
            self.sorts.take_as_finite(self.sorts.shapes.parts(frame.type(each)))
        clauses += obligations.hole(ends, f"variant {{ {measure} }}\n")

        jumps = (_Jump(self.names.upper(hint)) for hint in ("leave", "update", "repeat"))
        loop = self._loops[node.label] = _Loop(node.variables, *jumps)
        condition = self.expression(node.condition) if node.condition else "true"
        turn = loop.update.caught(self.expression(node.body))
        turn = loop.repeat.caught(f"(let _ = {turn} in {self._assigned(loop, node.updates)}())")
        otherwise = loop.leave.raised(self.expression(node.otherwise)) if node.condition else "()"
        repeated = f"(while true do\n{clauses}{assumed}if {condition}\nthen {turn}\nelse {otherwise}\ndone; absurd)"
        if not loop.leave.is_used:
            return f"({opening}{repeated})"
        result = self.names.lower("yield")
        yields = "".join(
            self.check("assertion", "the loop's result", clause, logic.postcondition(frame, clause, result))
            for clause in node.yields
        )
        return f"({opening}let {result} = {loop.leave.caught(repeated, frame.sort(node))} in\n{yields}{result})"

    def _counted(self, loop: form.Loop) -> list[str]:
        """How far the counter of `for ... in` can have come. Why3 checks it like any invariant."""
        if loop.counter is None or not isinstance(loop.condition, form.Primitive):
            return []
        type, operator = self.frame.type(loop.counter), loop.condition.operator
        may_wrap = operator != "<" and type.name in SCALARS and type.name not in UNBOUNDED
        if may_wrap or not is_integer(type):
            return []
        first, now, last = (logic.term(self.frame, each) for each in (loop.initial[0], *loop.condition.operands))
        if operator == ">=":
            return [f"({now} = {first} || {last} - 1 <= {now} < {first})"]
        return [f"({now} = {first} || {first} < {now} <= {last}{' + 1' if operator == '<=' else ''})"]

    def _distance(self, condition: form.Expression | None) -> str | None:
        """A guess at what each turn makes smaller. Why3 checks it like any other."""
        match condition:
            case form.Logical("&&", left, right):
                return self._distance(left) or self._distance(right)
            case form.Primitive("<" | "<=" | ">" | ">=" | "!=" as operator, operands):
                try:
                    if not is_integer(self.frame.type(operands[0])):
                        return None
                    frame = replace(self.frame, values=dict(self.frame.values))
                    low, high = (logic.term(frame, each) for each in operands[:: -1 if ">" in operator else 1])
                except (OutOfReach, Refusal):
                    return None
                return (
                    f"(if {low} < {high} then {high} - {low} else {low} - {high})"
                    if operator == "!="
                    else f"{high} - {low}"
                )
        return None
