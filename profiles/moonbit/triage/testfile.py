"""Writes a difference as a test that a person would be glad to keep."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from profiles.model.facts.mutation import Mutant, shorten
from profiles.model.phrases import printable
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.job import LIST, LITERAL, Term
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.running import FoundDifference
from profiles.moonbit.triage.search.shapes import JSON
from profiles.moonbit.triage.search.spelling import PACKAGE_PREFIX, literal, parses, quoted
from profiles.moonbit.typed.types import ERROR, UNIT, Type

# What a test uses: the public interface alone, private functions or fields, values built from private fields, or
# private functions with arguments to which no public call seems to lead.
Access = Literal["public", "private", "raw", "contrived"]

_WIDTH = 80
_CAUTIONS: dict[Access, list[str]] = {
    "public": [],
    "private": ["It uses private code: confirm too that this is behaviour which matters."],
    "raw": ["It fills in private fields: confirm too that such a value can occur."],
    "contrived": ["It uses private code, and no public call led to such arguments: they may be impossible."],
}
# What a test itself calls, and the words that MoonBit keeps for later.
_RESERVED = {
    *("inspect", "fail", "ignore", "error", "self", "ref", "module", "package", "method", "alias", "local", "static"),
    *("final", "use", "var", "constructor", "member", "namespace", "macro", "define", "include", "dynamic", "move"),
}


@dataclass(frozen=True)
class TestFile:
    __test__ = False

    name: str
    text: bytes
    access: Access = "public"


def write_test(catalogue: Catalogue, mutant: Mutant, difference: FoundDifference) -> TestFile:
    package = catalogue.package
    alias = next((alias for alias, name in package.blackbox_imports.items() if name == package.name), None)
    used = list(_operations(catalogue, difference.term))
    is_public = all(operation.is_public for operation in used)
    access: Access = "public" if is_public else "contrived" if difference.is_contrived else "private"
    access = "raw" if any(operation.is_raw for operation in used) else access
    is_program = f"{package.name}.main" in catalogue.program.signatures(package.name)  # which nothing may import
    is_black_box = is_public and alias is not None and not is_program
    body = _Body(catalogue)
    body.check(difference)
    edit = f"`{shorten(mutant.original, 40)}` becomes `{shorten(mutant.replacement, 40)}`"
    comments = [
        f"Proofmark wrote this test. It fails if, in line {mutant.line} of {mutant.path},",
        f"{edit}.",
        "It pins what the code does today: confirm that this is what it should do.",
        *_CAUTIONS[access],
    ]
    # moon expects a panic of any test whose name starts with that word.
    title = "panic in " if difference.original.how == "panicked" else "pins "
    lines = [
        *(f"// {printable(comment)}" for comment in comments),
        "",
        "///|",
        f"test {quoted(f'{title}{mutant.function} (mutant {mutant.id})')} {{",
        *(f"  {line}" for line in body.lines),
        "}\n",
    ]
    text = "\n".join(lines).replace(PACKAGE_PREFIX, f"@{alias}." if is_black_box else "")
    return TestFile(f"mutant_{mutant.id}_{'test' if is_black_box else 'wbtest'}.mbt", text.encode(), access)


def in_one_line(catalogue: Catalogue, term: Term) -> str:
    """The code of a call, after that of its arguments."""
    body = _Body(catalogue)
    code = body.code(term)
    return "; ".join([*body.lines, code]).replace(PACKAGE_PREFIX, "")


def _operations(catalogue: Catalogue, term: Term) -> Iterator[Operation]:
    if term.operation >= 0:
        yield catalogue.operations[term.operation]
    for argument in term.arguments:
        yield from _operations(catalogue, argument)


class _Body:
    """A test's statements. Each call's result gets a name, so that the last line shows only what is checked."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.lines: list[str] = []
        self._catalogue = catalogue
        namespace = catalogue.program.signatures(catalogue.package.name).values()
        self._taken = {*_RESERVED, *(signature.short_name for signature in namespace if signature.owner is None)}

    def check(self, difference: FoundDifference) -> None:
        term, original = difference.term, difference.original
        operation = self._catalogue.operations[term.operation]
        if original.how == "returned" and operation.role in ("show", "debug"):
            inner = term.arguments[0]
            is_typed = inner.operation >= 0 and self._catalogue.operations[inner.operation].role in ("call", "part")
            shown = (self._result if is_typed else self._argument)(inner, operation.parameters[0])
            function = "inspect" if operation.role == "show" else "debug_inspect"
            self._call(function, shown, f"content={quoted(original.text)}")
            return
        if operation.role in ("show", "debug"):
            code = operation.code.format(self._named(term.arguments[0], operation.parameters[0]))
        else:
            code = self._typed(self.code(term), operation)
        if original.how == "raised":
            error = "error" if operation.raises == ERROR else "(error : Error)"
            check = f"assert_true({error}.to_string().contains({quoted(original.text)}))"
            check = check if original.is_part else f"inspect({error}, content={quoted(original.text)})"
            self.lines += [f"try {code} catch {{", f"  error => {check}" if original.text else "  _ => ()"]
            self.lines += ["} noraise {", '  _ => fail("an error was expected")', "}"]
        elif original.how == "panicked" and difference.mutated.how == "raised":  # which would count as a panic
            self.lines += [f"{_discarded(code, operation)} catch {{", "  _ => ()", "}"]
        else:
            self.lines.append(_discarded(code, operation))

    def _call(self, function: str, *arguments: str) -> None:
        line = f"{function}({', '.join(arguments)})"
        self.lines += [line] if len(line) < _WIDTH - 8 else [f"{function}(", *(f"  {each}," for each in arguments), ")"]

    def _typed(self, code: str, operation: Operation) -> str:
        """The call, with its type written out where nothing else would fix it, as in `Queue::new()`."""
        signature, name = operation.signature, self._catalogue.name_of(operation.result)
        is_open = signature and operation.is_generic and (not operation.parameters or operation.result.arguments)
        is_dispatched = signature and signature.trait and signature.owner not in operation.parameters[:1]
        return f"({code} : {name})" if name and (is_open or (is_dispatched and "::" in operation.code)) else code

    def _result(self, term: Term, type: Type) -> str:
        if term.keep >= 0 or self._catalogue.operations[term.operation].variant_name:
            return self._named(term, type)
        return self._typed(self.code(term), self._catalogue.operations[term.operation])

    def _argument(self, term: Term, type: Type, is_expected: bool = False) -> str:
        """An argument's code. `is_expected` says that the compiler knows which type to expect here."""
        if term.operation == LITERAL:
            return literal(type, term.value)
        operation = self._catalogue.operations[term.operation] if term.operation >= 0 else None
        is_constant = operation and operation.signature and operation.signature.kind == "value"
        is_written = operation is None or operation.role in ("make", "convert")
        return self._plain(term, type) if is_constant or (is_written and is_expected) else self._named(term, type)

    def _plain(self, term: Term, type: Type) -> str:
        if term.operation == LITERAL:
            return literal(type, term.value)
        if term.operation == LIST:
            return f"[{', '.join(self._argument(item, type.arguments[0], True) for item in term.arguments)}]"
        return self.code(term, is_expected=True)

    def _named(self, term: Term, type: Type) -> str:
        operation = self._catalogue.operations[term.operation] if term.operation >= 0 else None
        if operation and term.keep >= 0:
            arguments = self._arguments(term, operation)
            self.lines.append(_discarded(self._typed(operation.code.format(*arguments), operation), operation))
            return arguments[term.keep]
        if operation and operation.role == "part" and operation.variant_name:
            inner, holder = term.arguments[0], operation.parameters[0]
            subject = self.code(inner) if self._can_be_chained(inner) else self._named(inner, holder)
            name = self._fresh_name(type)
            self.lines.append(f'guard {subject} is {operation.variant_name}({name}) else {{ fail("another variant") }}')
            return name
        code, name = self._plain(term, type), self._fresh_name(type)
        is_evident = term.operation == LITERAL or (
            operation and operation.role in ("call", "part") and not operation.is_generic
        )
        self.lines.append(f"let {name}{'' if is_evident else f' : {self._catalogue.name_of(type)}'} = {code}")
        return name

    def code(self, term: Term, is_expected: bool = False) -> str:
        operation = self._catalogue.operations[term.operation]
        if operation.is_implicit:
            return self._argument(term.arguments[0], operation.parameters[0], True)
        if operation.result == JSON and is_expected and (written := self._json(term)):
            return written
        return operation.code.format(*self._arguments(term, operation))

    def _json(self, term: Term) -> str | None:
        """The value as a literal, if it is made of constructors that one can write so."""
        operation = self._catalogue.operations[term.operation]
        inner = term.arguments[0] if term.arguments else term
        if operation.role != "make" or (inner.operation >= 0 and term.arguments):
            return None
        items: list[str | None]
        match operation.variant_name:
            case "Null":
                return "null"
            case "Array":
                items = [self._json(item) for item in inner.arguments]
                return None if None in items else f"[{', '.join(map(str, items))}]"
            case "Object":
                pairs = [
                    item.arguments
                    for item in inner.arguments
                    if self._catalogue.operations[item.operation].role == "make"
                ]
                entries = {key.value: self._json(value) for key, value in pairs if key.operation == LITERAL}
                if None in entries.values() or len(entries) < len(inner.arguments):
                    return None
                written = ", ".join(f"{quoted(key)}: {value}" for key, value in entries.items())
                return f"{{ {written} }}" if written else "{}"
        text = literal(operation.parameters[0], inner.value)
        return None if text[0] == "(" else re.sub(r"^(0|-?[1-9]\d{0,8})\.0$", r"\1", text)

    def _arguments(self, term: Term, operation: Operation) -> list[str]:
        arguments = []
        for position, (argument, type) in enumerate(zip(term.arguments, operation.parameters, strict=True)):
            is_receiver = position == 0 and operation.code.startswith("{0}")
            if is_receiver and operation.role == "part" and self._can_be_chained(argument):
                arguments.append(self.code(argument))
            elif position == term.keep or (is_receiver and argument.operation < 0):
                arguments.append(self._named(argument, type))
            else:
                is_expected = not (is_receiver or (operation.signature and operation.signature.trait))
                is_telling = not operation.is_generic or self._tells_its_type(argument, operation, position)
                arguments.append(self._argument(argument, type, is_expected and is_telling))
        return arguments

    def _tells_its_type(self, term: Term, callee: Operation, position: int) -> bool:
        if term.operation < 0:
            return term.operation == LITERAL or bool(term.arguments)
        assert callee.signature
        is_fixed = callee.signature.parameters[callee.passed[position]].type.name[0] not in "'&"
        is_converted = is_fixed and self._catalogue.operations[term.operation].is_implicit
        return is_converted and self._tells_its_type(term.arguments[0], callee, position)

    def _can_be_chained(self, term: Term) -> bool:
        operation = self._catalogue.operations[term.operation] if term.operation >= 0 and term.keep < 0 else None
        is_call = operation is not None and operation.role in ("call", "part") and not operation.is_generic
        return is_call and operation is not None and " is " not in operation.code and not operation.variant_name

    def _fresh_name(self, type: Type) -> str:
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z]+", type.name.rpartition(".")[2])
        stem = words[-1].lower() if words else "value"
        names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in self._taken and parses(f"fn {name}() {{}}"))
        self._taken.add(name)
        return name


def _discarded(code: str, operation: Operation) -> str:
    return code if operation.result == UNIT else f"ignore({code})"
