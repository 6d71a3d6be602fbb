"""Expressions as terms of Why3's logic: all of a specification, and the functions that it uses."""

import re

from profiles.moonbit.proof.whyml import library
from profiles.moonbit.proof.whyml.arithmetic import COMPARISONS, calculate
from profiles.moonbit.proof.whyml.names import short
from profiles.moonbit.proof.whyml.shapes import STRINGS, Refusal, is_array, is_integer
from profiles.moonbit.proof.whyml.sorts import conjunction, disjunction, number
from profiles.moonbit.proof.whyml.theory import Frame
from profiles.moonbit.typed import form
from profiles.moonbit.typed.types import BIGINT, BOOL, Type

_CONNECTIVES = {"&&": "&&", "||": "||", "→": "->"}
_ORDERS = {"<": "{less}", ">": "{more}", "<=": "(not {more})", ">=": "(not {less})"}
# What `#proof_import` may name, and the operation that each is.
_IMPORTS = {
    **{("int.Int", f"({operator})"): operator for operator in ("+", "-", "*", "<", "<=", ">", ">=")},
    ("int.Int", "(=)"): "==",
    ("int.Int", "zero"): "0",
    ("int.Int", "one"): "1",
    ("int.ComputerDivision", "div"): "/",
    ("int.ComputerDivision", "mod"): "%",
    ("int.NumOf", "numof"): "count",
    ("seq.Seq", "length"): "length",
    ("seq.Seq", "get"): "get",
    ("seq.Seq", "(==)"): "equal",
    ("moonbit_builtin_prelude.Int", "model"): "itself",
    ("moonbit_builtin_prelude.Int", "of_int"): "itself",
    ("moonbit_builtin_prelude.Bytes", "model"): "itself",
}
_CONSTRUCTS: dict[type, str] = {
    form.Lambda: "a closure",
    form.Loop: "a loop in a specification",
    form.Raise: "`raise`",
    form.Try: "`try`",
    form.Return: "`return` in a specification",
    form.Panic: "a panic in a specification",
    form.Assign: "an assignment in a specification",
    form.SetField: "an assignment in a specification",
}


def refusal(node: form.Node) -> Refusal:
    match node:
        case form.Opaque(construct) | form.OpaquePattern(construct):
            return Refusal(construct)
        case form.External(name):
            return Refusal(f"a call of `{name.removeprefix('?::')}`")
    return Refusal(_CONSTRUCTS.get(type(node), "this expression"))


def literal(frame: Frame, node: form.Literal) -> str:
    type = frame.type(node)
    if node.value is None:
        return "()"
    if isinstance(node.value, bool):
        return str(node.value).lower()
    if isinstance(node.value, int) and is_integer(type):
        return number(node.value)
    if isinstance(node.value, str) and type.name in STRINGS:
        return frame.theory.sorts.string(node.value, type)
    raise Refusal(f"a literal of type {node.type}")


def term(frame: Frame, node: form.Expression) -> str:
    with frame.at(node.start):
        sorts = frame.theory.sorts
        match node:
            case form.Literal():
                return literal(frame, node)
            case form.Local(variable) if variable in frame.values:
                return frame.values[variable]
            case form.Primitive(operator, operands) | form.External(operator, operands) if is_operation(node):
                values = [term(frame, operand) for operand in operands]
                return operation(frame, operator, values, frame.type(operands[0]), frame.type(node))
            case form.External(name, arguments) if library.is_covered(node):
                values = [term(frame, argument) for argument in arguments]
                return library.call(sorts, name, values, frame.type(arguments[0])).value
            case form.ArrayLiteral(items) if is_array(frame.type(node)):
                return sorts.array([term(frame, item) for item in items], frame.type(node))
            case form.Logical(operator, left, right):
                return f"({term(frame, left)} {_CONNECTIVES[operator]} {term(frame, right)})"
            case form.Call() | form.Global():
                return _call(frame, node)
            case form.Construct(variant, members):
                return sorts.construct(frame.type(node), variant, [term(frame, member) for member in members])
            case form.Field(subject, index):
                return sorts.member(term(frame, subject), frame.type(subject), 0, index)
            case form.Block():
                return _block(frame, node)
            case form.If(condition, then, otherwise):
                return f"(if {term(frame, condition)} then {term(frame, then)} else {term(frame, otherwise)})"
            case form.Is(subject, pattern):
                return matches(frame, pattern, term(frame, subject), frame.values)
            case form.Match(_, cases) if cases:
                return _match(frame, node)
            case form.Quantifier(kind, variable, body):
                name = frame.declare(variable)
                sorts.quantified.update(frame.theory.shapes.parts(frame.type(variable)))
                valid = sorts.valid(name, frame.type(variable))
                guard = "" if valid == "true" else f"{valid} {'->' if kind == 'forall' else '&&'} "
                return f"({kind} {name}: {frame.sort(variable)}. {guard}{term(frame, body)})"
        raise refusal(node)


def is_operation(node: form.Expression) -> bool:
    return isinstance(node, form.Primitive) or (isinstance(node, form.External) and node.name in COMPARISONS)


def operation(frame: Frame, operator: str, operands: list[str], given: Type, result: Type) -> str:
    """An operator applied to operands that are already lowered. `given` is the first operand's type."""
    theory, sorts = frame.theory, frame.theory.sorts
    if operator == "!":
        return f"(not {operands[0]})"
    if (is_array(given) or given.name in STRINGS) and operator == "length":
        return sorts.length(operands[0], given)
    if is_array(given) and operator == "get":
        return sorts.item(operands[0], given, operands[1])
    if operator in ("==", "!=") and not is_integer(given):
        _require_plain_equality(frame, given)
        same = sorts.equal(operands[0], operands[1], given)
        return same if operator == "==" else f"(not {same})"
    if given.is_parameter and operator in _ORDERS:
        theory.assume("`Compare` on a type parameter is a total order")
        left, right = operands
        return _ORDERS[operator].format(less=sorts.before(left, right, given), more=sorts.before(right, left, given))
    return calculate(operator, operands, given, result)


def matches(frame: Frame, pattern: form.Pattern, subject: str, bound: dict[form.Variable, str]) -> str:
    """The formula that `subject` matches. The pattern's variables go into `bound`."""
    sorts = frame.theory.sorts
    with frame.at(pattern.start):
        match pattern:
            case form.Wildcard():
                return "true"
            case form.Bind(variable, inner):
                bound[variable] = subject
                return matches(frame, inner, subject, bound) if inner else "true"
            case form.Between(low, high, _) if low is not None and low is high:
                return operation(frame, "==", [subject, term(frame, low)], frame.type(pattern), BOOL)
            case form.Between(low, high, inclusive) if is_integer(frame.type(pattern)):
                above = f"({term(frame, low)} <= {subject})" if low else "true"
                below = f"({subject} {'<=' if inclusive else '<'} {term(frame, high)})" if high else "true"
                return conjunction([above, below])
            case form.Destructure(variant, members):
                type = frame.type(pattern)
                tests = [
                    matches(frame, member, sorts.member(subject, type, variant, index), bound)
                    for index, member in enumerate(members)
                    if not isinstance(member, form.Wildcard)
                ]
                return conjunction([sorts.is_variant(subject, type, variant), *tests])
            case form.Items():
                return _matches_items(frame, pattern, subject, bound)
            case form.Either(alternatives):
                tests, chosen = [], dict[form.Variable, str]()
                for alternative in reversed(alternatives):
                    bound_here: dict[form.Variable, str] = {}
                    tests.append(matches(frame, alternative, subject, bound_here))
                    for variable, value in bound_here.items():
                        later = chosen.get(variable)
                        chosen[variable] = f"(if {tests[-1]} then {value} else {later})" if later else value
                bound |= chosen
                return disjunction(reversed(tests))
        raise refusal(pattern)


def _matches_items(frame: Frame, pattern: form.Items, array: str, bound: dict[form.Variable, str]) -> str:
    sorts, type, rest = frame.theory.sorts, frame.type(pattern), pattern.rest
    length, count = sorts.length(array, type), len(pattern.parts)
    tests = [f"({length} = {count})" if rest is None else f"({length} >= {count - 1})"]
    for at, part in enumerate(pattern.parts):
        if isinstance(part, form.Wildcard):
            continue
        if at == rest:
            value = sorts.view(array, type, at, count - 1)
        else:
            value = sorts.item(array, type, str(at) if rest is None or at < rest else f"({length} - {count - at})")
        tests.append(matches(frame, part, value, bound))
    return conjunction(tests)


def postcondition(frame: Frame, clause: form.Postcondition, result: str) -> str:
    matches(frame, clause.result, result, frame.values)
    return term(frame, clause.formula)


def valid_parameters(frame: Frame, *, on_machine: bool = False) -> str:
    valid = frame.theory.sorts.valid
    return conjunction(
        valid(frame.values[parameter], frame.type(parameter), on_machine=on_machine)
        for parameter in frame.function.parameters
    )


def measures(frame: Frame) -> list[form.Expression]:
    """What a recursive function makes smaller. Where it does not say, the guess is a parameter that always changes."""
    function, shapes = frame.function, frame.theory.shapes
    if function.decreases or function.body is None:
        return function.decreases
    calls = [n for n in form.walk(function.body) if isinstance(n, form.Call) and n.function == function.signature.name]

    def changes(index: int, parameter: form.Variable) -> bool:
        arguments = (call.arguments[index] for call in calls)
        return not any(isinstance(each, form.Local) and each.variable is parameter for each in arguments)

    changing = [parameter for index, parameter in enumerate(function.parameters) if changes(index, parameter)]
    guesses = [each for each in changing if shapes.is_recursive(frame.type(each))]
    guesses += [each for each in changing if is_integer(frame.type(each))]
    return [form.Local(each, start=each.start, end=each.end, type=each.type) for each in guesses[:1]]


def descends(frame: Frame, before: list[str], arguments: list[str]) -> str:
    """That a recursive call with these arguments has smaller measures than `before`, in lexicographic order."""
    values = dict(zip(frame.function.parameters, arguments, strict=True))
    inner = Frame(frame.theory, frame.function, frame.types, frame.source, values)
    formula = "false"
    for measure, old in reversed(list(zip(measures(frame), before, strict=True))):
        new = term(inner, measure)
        formula = f"({frame.theory.sorts.smaller(new, old, frame.type(measure))} || ({new} = {old} && {formula}))"
    return formula


def applied(callee: Frame, arguments: list[str]) -> str:
    """The pristine function applied to arguments. Its definition enters the theory at first use."""
    signature = callee.function.signature
    if "proof_import" in signature.attributes:
        return _imported(callee, arguments)
    key = signature.name, tuple(map(callee.theory.shapes.canonical, callee.types.values()))
    if key not in callee.theory.defined:
        callee.theory.defined[key] = None
        callee.theory.defined[key] = _define(callee)
    name = callee.theory.defined[key]
    if name is None:
        raise Refusal(f"the mutual recursion of `{short(signature.name)}` in a specification")
    return _application(name, arguments)


def _application(name: str, arguments: list[str]) -> str:
    return f"({' '.join((name, *arguments))})"


def _call(frame: Frame, node: form.Call | form.Global) -> str:
    callee = frame.callee(node)
    given = node.arguments if isinstance(node, form.Call) else []
    arguments = []
    for parameter, default, argument in zip(callee.function.parameters, callee.function.defaults, given, strict=True):
        if isinstance(argument, form.Lambda) and _import(callee) == "count":
            index = frame.declare(argument.parameters[0])
            arguments.append(f"(fun ({index}: int) -> {term(frame, argument.body)})")
        elif argument is not None:
            arguments.append(term(frame, argument))
        elif default is not None:
            arguments.append(term(callee, default))
        else:
            raise Refusal("an argument that the compiler fills in")
        callee.values[parameter] = arguments[-1]
    is_same_instance = all(frame.types.get(name) == type for name, type in callee.types.items())
    if frame.recursion and callee.function is frame.function and is_same_instance:
        return frame.recursion(arguments)
    return applied(callee, arguments)


def _import(callee: Frame) -> str | None:
    signature = callee.function.signature
    theory = re.sub(r'[\s()"]', "", signature.attributes.get("proof_import", ""))
    return _IMPORTS.get((theory, "".join(signature.stub)))


def _imported(callee: Frame, arguments: list[str]) -> str:
    operator, parameters = _import(callee), callee.function.parameters
    match operator:
        case "0" | "1":
            return operator
        case "itself":
            return arguments[0]
        case "count" if arguments[0].startswith("(fun "):
            callee.theory.imports["use proofmark.Count as C"] = None
            return _application("C.numof", arguments)
        case "equal":
            return callee.theory.sorts.equal(arguments[0], arguments[1], callee.type(parameters[0]))
        case "count" | None:
            raise Refusal(f"the imported symbol `{short(callee.function.signature.name)}`")
    return operation(callee, operator, arguments, callee.type(parameters[0]), BIGINT)


def _define(frame: Frame) -> str:
    theory, function = frame.theory, frame.function
    if function.body is None:
        raise Refusal(f"`{short(function.signature.name)}`, which has no body,")
    name, other = theory.names.lower(function.signature.name), theory.names.lower("other")
    parameters = frame.parameters()
    formals = [frame.values[parameter] for parameter in function.parameters]
    kind, result = ("predicate", "") if frame.result == BOOL else ("function", f" : {theory.sorts.name(frame.result)}")
    heading = "".join(f" ({parameter})" for parameter in parameters) + result
    is_recursive = False

    def recursion(arguments: list[str]) -> str:
        # A call that does not descend has an unknown value. So no definition is contradictory, whether it ends or not.
        nonlocal is_recursive
        is_recursive = True
        smaller = descends(frame, [term(frame, measure) for measure in measures(frame)], arguments)
        return f"(if {smaller} then {_application(name, arguments)} else {_application(other, arguments)})"

    frame.recursion = recursion if parameters else None
    body = term(frame, function.body)
    if is_recursive or (theory.folded and parameters):
        itself = _application(name, formals)
        theory.definitions.append(
            f"{kind} {name}{heading}\n{kind} {other}{heading}\naxiom {theory.names.lower('definition')} : "
            f"forall {', '.join(parameters)} [{itself}]. {itself} {'=' if result else '<->'} {body}"
        )
    else:
        theory.definitions.append(f"{kind} {name}{heading} = {body}")
    return name


def _block(frame: Frame, block: form.Block) -> str:
    opening = ""
    for statement in block.statements:
        if isinstance(statement, form.Let):
            name = frame.theory.names.lower("value")
            opening += f"let {name} = {term(frame, statement.value)} in "
            matches(frame, statement.pattern, name, frame.values)
        elif not isinstance(statement, form.Assert):
            term(frame, statement)  # refuses whatever has an effect
    return f"({opening}{term(frame, block.result)})"


def _match(frame: Frame, node: form.Match) -> str:
    name = frame.theory.names.lower("subject")
    text = f"let {name} = {term(frame, node.subject)} in "
    for case in node.cases:
        test = conjunction(
            [matches(frame, case.pattern, name, frame.values), term(frame, case.guard) if case.guard else "true"]
        )
        text += f"if {test} then {term(frame, case.body)} else "
    other = frame.theory.names.lower("unmatched")
    frame.theory.definitions.append(f"constant {other} : {frame.sort(node)}")
    return f"({text}{other})"


def _require_plain_equality(frame: Frame, type: Type) -> None:
    for part in frame.theory.shapes.parts(type):
        data = frame.theory.program.data(part)
        if part.is_parameter:
            frame.theory.assume("`==` on a type parameter holds only between values that nothing tells apart")
        elif data is None and not (is_integer(part) or is_array(part) or part.name in ("Bool", "Unit", "String")):
            raise Refusal(f"`==` on {short(part.name)}")
        elif data is not None and data.package and "Eq" not in data.derives:
            raise Refusal(f"`==` on {short(part.name)}, which is not derived,")
