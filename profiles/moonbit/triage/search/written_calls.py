"""The arguments with which a package's code and tests call each function, as they are written."""

import re
from collections import defaultdict
from collections.abc import Iterator

from profiles.moonbit.module import STANDARD_LIBRARY, Package, parse_file
from profiles.moonbit.syntax import tree
from profiles.moonbit.testlist import texts_of
from profiles.moonbit.triage.search.spelling import PACKAGE_PREFIX
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.program import Program

_LONGEST = 100
_ALWAYS_THERE = frozenset({"ignore", "abort", "panic", "fail", "not", "null"})
_ALIAS = re.compile(r"@([\w/]+)\.")

_Call = tuple[bytes, list[tuple[str | None, tree.Expression]]]  # its file's text, and each argument with its label


class WrittenCalls:
    """Calls go by the function's bare name, so some are another's. A name from a `let` stands for its value."""

    def __init__(self, program: Program, package: Package) -> None:
        self._package = package
        self._calls: dict[str, list[_Call]] = defaultdict(list)
        self.files: list[tree.SourceFile] = []
        for path, text in texts_of(program.module, package):
            self.files.append(parse_file(path, text))
            self._read(text, self.files[-1])

    def arguments(self, signature: Signature) -> Iterator[tuple[bytes, dict[int, tree.Expression]]]:
        """For each call, the text of its file and its arguments by the number of their parameter."""
        named = {each.name: number for number, each in enumerate(signature.parameters)}
        for text, call in self._calls[signature.short_name]:
            positional = (number for number, each in enumerate(signature.parameters) if each.passing == "positional")
            yield text, {named.get(label, -1) if label else next(positional, -1): value for label, value in call}

    def code_for(self, signature: Signature, parameter: int) -> list[str]:
        """The short arguments of one parameter that mean the same in any test. For what the search cannot make."""
        found = (
            self._standing_alone(text, given[parameter])
            for text, given in self.arguments(signature)
            if parameter in given
        )
        return [code for code in dict.fromkeys(found) if code]

    def _read(self, text: bytes, file: tree.SourceFile) -> None:
        bound: dict[str, tree.Expression] = {}

        def value_of(argument: tree.Expression) -> tree.Expression:
            return bound.get(argument.name, argument) if isinstance(argument, tree.Identifier) else argument

        def note(name: str, receiver: list[tree.Expression], arguments: list[tree.Argument]) -> None:
            written = [(None, each) for each in receiver] + [(each.label, each.value) for each in arguments]
            self._calls[name].append((text, [(label, value_of(each)) for label, each in written]))

        for node in tree.walk(file):
            match node:
                case tree.Let(_, tree.Binder(name), _, value) | tree.Value(name=name, value=tree.Expression() as value):
                    bound[name] = value
                case tree.Call(
                    tree.Identifier(_, name) | tree.MethodName(_, name) | tree.Constructor(_, _, name), given
                ):
                    note(name, [], given)
                case tree.MethodCall(receiver, name, given):
                    note(name, [receiver], given)

    def _standing_alone(self, text: bytes, argument: tree.Expression) -> str | None:
        code, nodes, package = text[argument.start : argument.end].decode(), list(tree.walk(argument)), self._package
        if len(code) > _LONGEST or not code.isprintable() or "//" in code:
            return None
        own = {node.name for node in nodes if isinstance(node, tree.Binder | tree.Parameter)} | _ALWAYS_THERE
        if any(isinstance(node, tree.Identifier) and not node.package and node.name not in own for node in nodes):
            return None
        for alias in set(_ALIAS.findall(code)):
            home = package.blackbox_imports.get(alias) or package.whitebox_imports.get(alias, STANDARD_LIBRARY)
            if home == package.name:
                code = code.replace(f"@{alias}.", PACKAGE_PREFIX)
            elif alias not in package.imports and not home.startswith(STANDARD_LIBRARY):
                return None
        return code.replace("{", "{{").replace("}", "}}")
