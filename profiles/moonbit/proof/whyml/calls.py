"""Calls in code: a callee stands for its contract if it has one, and else is spelled out in place."""

from collections.abc import Iterator

from profiles.moonbit.proof.whyml import logic
from profiles.moonbit.proof.whyml.code import Code
from profiles.moonbit.proof.whyml.effects import writes
from profiles.moonbit.proof.whyml.names import short
from profiles.moonbit.proof.whyml.obligations import ObligationKind
from profiles.moonbit.proof.whyml.reach import called_by
from profiles.moonbit.proof.whyml.shapes import Refusal
from profiles.moonbit.proof.whyml.sorts import conjunction
from profiles.moonbit.proof.whyml.theory import Frame
from profiles.moonbit.traversal import reachable
from profiles.moonbit.typed import form
from profiles.moonbit.typed.types import Type


def call(code: Code, node: form.Call | form.Global) -> str:
    callee, subject = code.frame.callee(node), code.subject
    function, signature = callee.function, callee.function.signature
    if signature.is_async or signature.raises:
        raise Refusal(f"a call of `{short(signature.name)}`, which may raise or wait,")
    is_itself = signature.name == subject.frame.function.signature.name
    if subject.is_logic and not is_itself and signature.kind != "lemma":
        return code.evaluated(logic.term(code.frame, node), callee.result, node)

    given = node.arguments if isinstance(node, form.Call) else []
    opening, values = code.named([argument for argument in given if argument is not None])
    for parameter, default, argument in zip(function.parameters, function.defaults, given, strict=True):
        if argument is not None:
            callee.values[parameter] = values.pop(0)
        elif default is not None:
            value = Code(subject, callee).body(default)
            opening += f"let {callee.declare(parameter)} = {value} in "
        else:
            raise Refusal("an argument that the compiler fills in")
    if is_itself or _has_contract(function) or signature.kind == "lemma":
        return f"({opening}{_by_contract(code, node, callee, is_itself=is_itself)})"
    if function.body is None:
        raise Refusal(f"a call of `{short(signature.name)}`, which has no contract and no body,")

    def spelled_out(name: str) -> list[str]:
        inner = callee.theory.program.function(name)
        return [] if _has_contract(inner) else called_by(inner)

    if signature.name in reachable(spelled_out(signature.name), spelled_out):
        return f"({opening}{_by_definition(code, node, callee)})"
    return f"({opening}{Code(subject, callee).body(function.body)})"


def allowed_call(callee: Frame) -> str:
    """A call that may give any result, and make any change to its arguments, that the postconditions allow."""
    theory, function = callee.theory, callee.function
    arguments = [callee.values[parameter] for parameter in function.parameters]
    formal = Frame(theory, function, callee.types, callee.source)
    parameters = "".join(f"({parameter}) " for parameter in formal.parameters())
    changed = set()
    for write in sorted(writes(theory.shapes, function, callee.types), key=str):
        theory.sorts.written.add((write.owner, write.field))
        stored = theory.shapes.members(write.owner)[write.field]
        callee.require_unshared(stored, "storing an object that is also assigned to", function.signature.start)
        for index, parameter in enumerate(function.parameters):
            if write.parameter in (None, index):
                places = _places(formal, formal.values[parameter], formal.type(parameter), write.owner)
                changed |= {f"{place}.{theory.sorts.selector(write.owner, write.field)}" for place in places}
    for type in callee.shared_in_result():  # Why3 takes every object in the result to be new
        callee.require_unshared(type, "a result that may share an object that is assigned to", function.signature.start)
    effects = f"writes {{ {', '.join(sorted(changed))} }} " if changed else ""
    promised = conjunction(logic.postcondition(formal, clause, "result") for clause in function.ensures)
    return (
        f"(val callee {parameters}(_: unit) : {theory.sorts.name(callee.result)} {effects}ensures {{ {promised} }} "
        f"in callee {' '.join([*arguments, '()'])})"
    )


def _has_contract(function: form.Function) -> bool:
    return bool(function.requires or function.ensures)


def _places(frame: Frame, value: str, type: Type, owner: Type) -> Iterator[str]:
    """The paths from a value to each object of the owner's type."""
    shapes = frame.theory.shapes
    if type == owner:
        yield value
    if shapes.is_record(type) and not shapes.is_recursive(type):
        for index, member in enumerate(shapes.members(type)):
            yield from _places(frame, frame.theory.sorts.member(value, type, 0, index), member, owner)


def _by_contract(code: Code, node: form.Expression, callee: Frame, *, is_itself: bool) -> str:
    subject, function, name = code.subject, callee.function, callee.function.signature.name
    kind: ObligationKind = "assertion" if function.signature.kind == "lemma" else "safety"
    required = conjunction(logic.term(callee, clause) for clause in function.requires)
    checks = code.check(kind, f"the precondition of `{short(name)}`", node, required) if function.requires else ""
    if is_itself:
        if any(type != Type(parameter) for parameter, type in callee.types.items()):
            raise Refusal("a recursive call at another type")
        arguments = [callee.values[parameter] for parameter in function.parameters]
        checks += code.check(
            "termination", "the end of the recursion", node, logic.descends(subject.frame, subject.measures, arguments)
        )
    else:
        subject.callees[name] = None
        if subject.is_logic and subject.frame.function.signature.name in callee.leads_to():
            raise Refusal("lemmas that rest on each other")
    result = code.names.lower("returned")
    return f"{checks}let {result} = {allowed_call(callee)} in {code.trusted(result, callee.result)}{result}"


def _by_definition(code: Code, node: form.Expression, callee: Frame) -> str:
    """A recursive function without a contract is taken as the mathematical function that its text defines."""
    name = callee.function.signature.name
    if code.subject.frame.function.signature.name in callee.leads_to():
        raise Refusal(f"the mutual recursion with `{short(name)}`, which has no contract,")
    callee.theory.assume(f"`{short(name)}`, which has no contract, returns without a panic")
    value = logic.applied(callee, [callee.values[parameter] for parameter in callee.function.parameters])
    unchecked = code.check("overflow", f"the arithmetic of `{short(name)}`", node, "false")
    return unchecked + code.evaluated(value, callee.result, node)
