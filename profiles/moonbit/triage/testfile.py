"""Writes a difference as a test that a person would be glad to keep."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from profiles.model.facts.mutation import Mutant, shorten
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.job import LIST, LITERAL, Term
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.running import FoundDifference
from profiles.moonbit.triage.search.spelling import PACKAGE_PREFIX, literal, parses, quoted
from profiles.moonbit.typed.types import ERROR, UNIT, Type

# What a test uses: the public interface alone, private functions or fields, or values built from private fields.
Access = Literal["public", "private", "raw"]

_WIDTH = 80
_CAUTIONS: dict[Access, list[str]] = {
    "public": [],
    "private": ["It uses private code: confirm too that this is behaviour which matters."],
    "raw": ["It fills in private fields: confirm too that such a value can occur."],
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
    access: Access = "public" if is_public else "raw" if any(operation.is_raw for operation in used) else "private"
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
        *(f"// {''.join(letter if letter.isprintable() else '?' for letter in comment)}" for comment in comments),
        "",
        "///|",
        f"test {quoted(f'{title}{mutant.function} (mutant {mutant.id})')} {{",
        *(f"  {line}" for line in body.lines),
        "}\n",
    ]
    text = "\n".join(lines).replace(PACKAGE_PREFIX, f"@{alias}." if is_black_box else "")
    return TestFile(f"mutant_{mutant.id}_{'test' if is_black_box else 'wbtest'}.mbt", text.encode(), access)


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
            code = self._typed(self._code(term), operation)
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
        if term.keep >= 0:
            return self._named(term, type)
        return self._typed(self._code(term), self._catalogue.operations[term.operation])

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
        return self._code(term)

    def _named(self, term: Term, type: Type) -> str:
        operation = self._catalogue.operations[term.operation] if term.operation >= 0 else None
        if operation and term.keep >= 0:
            arguments = self._arguments(term, operation)
            self.lines.append(_discarded(self._typed(operation.code.format(*arguments), operation), operation))
            return arguments[term.keep]
        code, name = self._plain(term, type), self._fresh_name(type)
        is_evident = term.operation == LITERAL or (
            operation and operation.role in ("call", "part") and not operation.is_generic
        )
        self.lines.append(f"let {name}{'' if is_evident else f' : {self._catalogue.name_of(type)}'} = {code}")
        return name

    def _code(self, term: Term) -> str:
        operation = self._catalogue.operations[term.operation]
        if operation.is_implicit:
            return self._argument(term.arguments[0], operation.parameters[0], True)
        return operation.code.format(*self._arguments(term, operation))

    def _arguments(self, term: Term, operation: Operation) -> list[str]:
        arguments = []
        for position, (argument, type) in enumerate(zip(term.arguments, operation.parameters, strict=True)):
            is_receiver = position == 0 and operation.code.startswith("{0}")
            if is_receiver and operation.role == "part" and self._can_be_chained(argument):
                arguments.append(self._code(argument))
            elif position == term.keep or (is_receiver and argument.operation < 0):
                arguments.append(self._named(argument, type))
            else:
                is_expected = not (is_receiver or (operation.signature and operation.signature.trait))
                is_telling = not operation.is_generic or self._tells_its_type(argument)
                arguments.append(self._argument(argument, type, is_expected and is_telling))
        return arguments

    def _tells_its_type(self, term: Term) -> bool:
        if term.operation >= 0:
            return self._catalogue.operations[term.operation].is_implicit and self._tells_its_type(term.arguments[0])
        return term.operation == LITERAL or bool(term.arguments)

    def _can_be_chained(self, term: Term) -> bool:
        operation = self._catalogue.operations[term.operation] if term.operation >= 0 and term.keep < 0 else None
        is_call = operation is not None and operation.role in ("call", "part") and not operation.is_generic
        return is_call and operation is not None and " is " not in operation.code

    def _fresh_name(self, type: Type) -> str:
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z]+", type.name.rpartition(".")[2])
        stem = words[-1].lower() if words else "value"
        names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in self._taken and parses(f"fn {name}() {{}}"))
        self._taken.add(name)
        return name


def _discarded(code: str, operation: Operation) -> str:
    return code if operation.result == UNIT else f"ignore({code})"
