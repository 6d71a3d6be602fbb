"""The operations that a package offers to the search: its functions, and ways to make and to look at their types."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from profiles.model.blob import Blob
from profiles.moonbit.module import Package
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search import shapes
from profiles.moonbit.triage.search.instances import Instance, Instances
from profiles.moonbit.triage.search.job import LIST, LITERAL, Term
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.spelling import LITERALS, PACKAGE_PREFIX, is_literal, type_name
from profiles.moonbit.triage.search.written_calls import WrittenCalls
from profiles.moonbit.typed.form import Parameter, Signature
from profiles.moonbit.typed.library import OPERATORS, admits_int
from profiles.moonbit.typed.loops import clauses
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import BOOL, FUNCTION, INT, STRING, UNKNOWN, Type

_MOST_TYPES = 300
_MOST_CHOICES = 3
_COLLECTIONS = ("list", "set", "hashset", "hashmap", "sorted_set", "sorted_map", "deque", "queue")
_SYMBOLS = {method: symbol for symbol, method in OPERATORS.items()}
_EXACT_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "&&", "||", "!")


class Catalogue:
    """The operations and types from which the search may build inputs for one package."""

    def __init__(
        self,
        program: Program,
        package: Package,
        wanted: Collection[tree.Declaration],
        *,
        with_spares: bool = False,
        tests: Iterable[Blob] | None = None,
    ) -> None:
        """Private and deprecated functions are left out unless they are `wanted`, or make one of the user's types.

        `with_spares` adds the rest as `spares`, since only the linked program tells which of them lead to a mutant.
        `tests` are linked programs that show what a type parameter stands for. Without them it is `Int`.
        """
        self.program = program
        self.package = package
        self.written = WrittenCalls(program, package)
        imported = {name: f"@{alias}." for alias, name in package.imports.items() if name in program.module.packages}
        self.prefixes = imported | {package.name: PACKAGE_PREFIX}
        self._instances = None if tests is None else Instances(program, self.prefixes, tests, self.name_of)
        self.operations: list[Operation] = []
        self.types: list[Type] = []
        spares = []
        for operation in self._calls(package.name):
            assert operation.signature
            is_offered = operation.is_public or "." in operation.result.name
            if operation.declaration in wanted or (is_offered and "deprecated" not in operation.signature.attributes):
                self._add(operation)
            elif with_spares:
                spares.append(operation)
        first_spare = len(self.operations)
        for operation in spares:
            self._add(operation)
        self.spares = range(first_spare, len(self.operations))
        foreign = [
            operation
            for name in imported
            for operation in self._calls(name)
            if operation.is_public and operation.signature and "deprecated" not in operation.signature.attributes
        ]
        for type in self.types:  # which grows meanwhile
            related = [each for each in foreign if "." in type.name and type in _made_or_read(each)]
            foreign = [each for each in foreign if each not in related]
            for operation in (*related, *shapes.operations_on(program, package, self.prefixes, type)):
                self._add(operation)

    def name_of(self, type: Type) -> str | None:
        return type_name(type, self.prefixes)

    def calls_of(self, declaration: tree.Declaration) -> list[int]:
        return [number for number, each in enumerate(self.operations) if each.declaration is declaration]

    def can_write(self, term: Term, type: Type | None = None) -> bool:
        """Whether the term is made of these operations and has this type. With no type, it must be a call."""
        if term.operation == LITERAL:
            return type is not None and is_literal(type, term.value)
        if term.operation == LIST:
            is_list = type is not None and type.name == "Array"
            return is_list and all(self.can_write(item, type and type.arguments[0]) for item in term.arguments)
        if term.operation not in range(len(self.operations)):
            return False
        parameters, result = self.operations[term.operation].parameters, self.operations[term.operation].result
        return (
            term.keep < len(parameters) == len(term.arguments)
            and type in (None, parameters[term.keep] if term.keep >= 0 else result)
            and all(map(self.can_write, term.arguments, parameters))
        )

    def _add(self, operation: Operation) -> None:
        types = [*operation.parameters, operation.result]
        types += [type.arguments[0] for type in types if type.name == "Array"]
        fresh = [type for type in dict.fromkeys(types) if type not in self.types]
        if all(map(self.name_of, operation.parameters)) and (not fresh or len(self.types) < _MOST_TYPES):
            self.operations.append(operation)
            self.types += fresh

    def _calls(self, package: str) -> Iterator[Operation]:
        namespace = self.program.declarations.package(package)
        assert namespace
        for signature, declaration in namespace.functions.values():
            if _is_callable(signature, declaration):
                if signature.kind == "value":
                    signature = self.program.function(signature.name).signature  # with the type that is inferred
                for instance in self._instances_of(signature):
                    yield from self._calls_with(signature, declaration, instance)

    def _instances_of(self, signature: Signature) -> list[Instance]:
        if self._instances:
            return self._instances.of(signature)
        return [(INT,) * len(signature.type_parameters)] if admits_int(signature) else []

    def _calls_with(
        self, signature: Signature, declaration: tree.Declaration, instance: Instance
    ) -> Iterator[Operation]:
        """The call without and with its optional arguments, and then with other code for those that are fixed."""
        concrete = dict(zip(signature.type_parameters, instance, strict=True))
        filled_in = re.findall(r"\w+", signature.attributes.get("callsite", ""))
        choices = {
            number: self._choices(signature, number, each.type.substituted(concrete))
            for number, each in enumerate(signature.parameters)
            if each.name not in filled_in
        }
        required = [number for number in choices if signature.parameters[number].passing != "optional"]
        everything = [number for number, found in choices.items() if found]
        if not set(required) <= set(everything):
            return
        ranks = range(min(max(map(len, choices.values()), default=1), _MOST_CHOICES))
        ways = [tuple((n, choices[n][0]) for n in required)]
        ways += [tuple((n, choices[n][rank % len(choices[n])]) for n in everything) for rank in ranks]
        for position, given in enumerate(dict.fromkeys(ways)):
            if operation := self._call(signature, declaration, concrete, dict(given)):
                yield replace(operation, shorter=position == 1 and required != everything)

    def _choices(self, signature: Signature, number: int, type: Type) -> Sequence[Type | str]:
        """What an argument can be: any value of some type or, where the search can make none, some fixed code."""
        if self.name_of(type):
            return [type]
        made = [code] if type.name == FUNCTION and (code := _lambda(type)) else []
        if self._instances is None:
            return made
        implementers = self._instances.implementers(type.name[1:]) if type.name[0] == "&" else []
        return implementers or list(dict.fromkeys(made + self.written.code_for(signature, number)))

    def _call(
        self,
        signature: Signature,
        declaration: tree.Declaration,
        concrete: Mapping[str, Type],
        given: Mapping[int, Type | str],
    ) -> Operation | None:
        types = {number: each for number, each in given.items() if isinstance(each, Type)}
        passed = tuple(types)
        arguments = [
            _label(signature.parameters[number]) + (each if isinstance(each, str) else f"{{{passed.index(number)}}}")
            for number, each in given.items()
        ]
        code, result = self._code(signature, arguments), signature.result.substituted(concrete)
        if code is None or (signature.kind == "value" and shapes.can_be_assigned_to(self.program, result)):
            return None
        if result.name == "Iter":  # only what it yields can be compared
            code, result = f"{code}.take(50).to_array()", Type("Array", result.arguments)
        elif result == UNKNOWN and _gives_a_collection(signature, declaration):
            code, result = f"repr({code})", STRING
        return Operation(
            "call",
            code,
            tuple(types[number] for number in passed),
            result if self.name_of(result) else UNKNOWN,
            is_public=signature.visibility.startswith("pub") and not self._is_sealed(signature),
            is_generic=bool(signature.type_parameters or signature.trait)
            or any(signature.parameters[n].type.name[0] == "&" for n in passed),
            takes_int=set(concrete.values()) <= {INT},
            signature=signature,
            declaration=declaration,
            passed=passed,
            guard=self._guard(signature, declaration, passed),
        )

    def _is_sealed(self, signature: Signature) -> bool:
        """Whether it implements a trait whose methods no other package can call."""
        namespace = self.program.declarations.package(signature.package)
        trait = namespace.traits.get(signature.trait or "") if namespace else None
        return trait is not None and not trait.visibility.startswith("pub")

    def _code(self, signature: Signature, arguments: list[str]) -> str | None:
        name, owner, prefix = signature.short_name, signature.owner, self.prefixes[signature.package]
        if signature.trait:
            return self._trait_call(signature, signature.trait, arguments)
        if signature.kind == "value":
            return prefix + name
        if owner and arguments[:1] == ["{0}"] and signature.parameters[0].type.name == owner.name:
            return f"{{0}}.{name}({', '.join(arguments[1:])})"
        if owner and not owner.name.endswith(f".{name}"):  # `Type::Type` is called as `Type`
            home, _, short = owner.name.rpartition(".")
            prefix = f"{self.prefixes.get(home, '')}{short}::"
        return f"{prefix}{name}({', '.join(arguments)})"

    def _trait_call(self, signature: Signature, trait: str, arguments: list[str]) -> str | None:
        namespace = self.program.declarations.package(signature.package)
        assert namespace
        if trait in namespace.traits:
            trait = self.prefixes[signature.package] + trait
        elif trait in ("Show", "Debug", "Hash") or (trait[0] == "@" and signature.package != self.package.name):
            return None  # the first two have operations of their own, and a hash differs from run to run
        match _SYMBOLS.get((trait, signature.short_name)):
            case None:
                return f"{trait}::{signature.short_name}({', '.join(arguments)})"
            case "neg":
                return "-{0}"
            case symbol:
                return f"{{0}} {symbol} {{1}}"

    def _guard(self, signature: Signature, declaration: tree.Declaration, passed: Sequence[int]) -> str | None:
        """A function's preconditions as code that the search can run.

        A contract's integers are unbounded, so a clause means the same as code only if it computes nothing.
        """
        required = requirements(declaration)
        if not required:
            return "true"
        names = [signature.parameters[number].name for number in passed]
        if not all(_is_exact(node, names) for clause in required for node in tree.walk(clause)):
            return None
        source = self.program.module.files[signature.path]
        texts = [f"({' '.join(source[clause.start : clause.end].decode().split())})" for clause in required]
        bindings = "".join(f"let {name} = {{{position}}}; " for position, name in enumerate(names))
        return None if any("//" in text for text in texts) else bindings + " && ".join(texts)


def requirements(declaration: tree.Declaration) -> list[tree.Expression]:
    function = tree.function_of(declaration)
    return clauses(function.where, "proof_require") if function else []


def _is_exact(node: tree.Node, names: Sequence[str]) -> bool:
    match node:
        case tree.Operator(text):
            return text in _EXACT_OPERATORS
        case tree.Identifier(None, name):
            return name in names
        case tree.MethodCall(_, "length", []):
            return True
    return isinstance(node, tree.Binary | tree.Unary | tree.Group | tree.Field | tree.IntLiteral | tree.BoolLiteral)


def _is_callable(signature: Signature, declaration: tree.Declaration) -> bool:
    is_entry_point = isinstance(declaration, tree.Function) and declaration.parameters is None
    return signature.kind in ("fn", "value") and not (
        signature.is_logic or signature.is_async or is_entry_point or signature.short_name == "_"
    )


def _made_or_read(operation: Operation) -> tuple[Type, ...]:
    result = operation.result
    inner = result.arguments[:1] if result.name in ("Option", "Result") else ()
    return result, *inner, *operation.parameters[:1]


def _gives_a_collection(signature: Signature, declaration: tree.Declaration) -> bool:
    """Whether the call returns a collection: one of the standard library's, of plain values.

    Their types are unknown here, but each has a `Debug`.
    """
    match declaration:
        case tree.Function(result=tree.NamedType(package, _, arguments)) if package in _COLLECTIONS:
            names = (each.name if isinstance(each, tree.NamedType) else "" for each in arguments)
            return all(name in LITERALS or f"'{name}" in signature.type_parameters for name in names)
    return False


def _label(parameter: Parameter) -> str:
    if parameter.passing == "positional":
        return ""
    return (
        f"{parameter.name}?=" if parameter.passing == "optional" and not parameter.has_default else f"{parameter.name}="
    )


def _lambda(type: Type) -> str | None:
    """A function whose result depends on its integer arguments, and on their order."""
    *parameters, result = type.arguments
    names = [letter if each == INT else "_" for letter, each in zip("abcd", parameters, strict=False)]
    number = " * 3 + ".join(name for name in names if name != "_") or "1"
    bodies = {
        INT: f"{number} + 1",
        BOOL: f"({number}) % 2 == 0" if " " in number else f"{number} % 2 == 0",
        STRING: f"({number}).to_string()",
        Type("Unit"): f"ignore({number})",
        Type("Option", (INT,)): f"if ({number}) % 2 == 0 {{{{ Some({number}) }}}} else {{{{ None }}}}",
    }
    if result not in bodies and result in parameters[:4]:  # it hands one of them back
        names = ["a" if position == parameters.index(result) else "_" for position in range(len(names))]
        bodies[result] = "a"
    head = names[0] if len(names) == 1 else f"({', '.join(names)})"
    return f"{head} => {bodies[result]}" if len(names) == len(parameters) and result in bodies else None
