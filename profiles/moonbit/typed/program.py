"""A module in typed form. Declarations are indexed once a package, and each function is typed when first asked for."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.module import Module
from profiles.moonbit.syntax import ParseError, parse, tree
from profiles.moonbit.typed import form
from profiles.moonbit.typed.declarations import Declarations, Namespace, Typed
from profiles.moonbit.typed.expressions import expression
from profiles.moonbit.typed.form import Expression, Function, Signature, Unsupported
from profiles.moonbit.typed.loops import clauses, postcondition
from profiles.moonbit.typed.scope import TypingScope
from profiles.moonbit.typed.types import BOOL, UNKNOWN, DataType, Type

T = TypeVar("T")
_MAX_VALUE_CHAIN = 8  # of top-level values whose types are each inferred from the next


class Program:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.declarations = Declarations(module)
        self._functions: dict[str, Function] = {}
        self._inferring: list[str] = []

    def signatures(self, package: str) -> dict[str, Signature]:
        return {key: signature for key, (signature, _) in self._namespace(package).functions.items()}

    def signature(self, key: str) -> Signature:
        return self._declared(key)[0]

    def data(self, type: Type) -> DataType | None:
        return self.declarations.data(type)

    def is_replaceable(self, signature: Signature) -> bool:
        """Whether it is in a virtual package, so that another body may be linked in its place."""
        return self.module.packages[signature.package].manifest.virtual is not None

    def enclosing(self, path: str, offset: int) -> Signature | None:
        for signature, _ in self._namespace(self.module.package_of(path).name).functions.values():
            if signature.path == path and signature.start <= offset < signature.end:
                return signature
        return None

    def contracted(self, package: str) -> list[Signature]:
        """The functions and lemmas that have a `where`, or a `proof_assert` or a loop's `where` inside."""
        return [
            signature
            for signature, declaration in self._namespace(package).functions.values()
            if b"proof_" in self.module.files[signature.path][signature.start : signature.end]
            and any(isinstance(node, tree.Where | tree.ProofAssert) for node in tree.walk(declaration))
        ]

    def function(self, key: str) -> Function:
        if key not in self._functions:
            signature, declaration = self._declared(key)
            self._functions[key] = self._typed(signature, declaration, self.module.files[signature.path])
        return self._functions[key]

    def mutated(self, mutant: Mutant) -> Function:
        """The mutant's own declaration, read and typed again. Its spans are those of the mutated file."""
        original = self.enclosing(mutant.path, mutant.offset)
        if original is None:
            raise Unsupported("code outside functions and values", mutant.path, mutant.offset)
        text = mutant.applied_to(self.module.files[mutant.path][original.start : original.end], original.start)
        source = b" " * original.start + text
        try:
            declarations = parse(source).declarations
        except ParseError:
            declarations = []
        if len(declarations) != 1 or not isinstance(declarations[0], Typed):
            raise Unsupported("a mutant that is not one declaration", mutant.path, mutant.offset)
        signature = self._namespace(original.package).signature(original.name, original.path, declarations[0])
        return self._typed(signature, declarations[0], source)

    def _namespace(self, package: str) -> Namespace:
        namespace = self.declarations.package(package)
        if namespace is None:
            raise KeyError(package)
        return namespace

    def _declared(self, key: str) -> tuple[Signature, Typed]:
        # A package's name may have dots in it, and so may the type of an `impl`.
        homes = (self.declarations.package(key[:index]) for index, letter in enumerate(key) if letter == ".")
        for home in homes:
            if home and key in home.functions:
                return home.functions[key]
        raise KeyError(key)

    def _value_type(self, signature: Signature) -> Type:
        """The type of a top-level value: as annotated, or else that of its initialiser."""
        if signature.result != UNKNOWN or signature.name in self._inferring or len(self._inferring) > _MAX_VALUE_CHAIN:
            return signature.result
        self._inferring.append(signature.name)
        try:
            return self.function(signature.name).signature.result
        finally:
            self._inferring.pop()

    def _typed(self, signature: Signature, declaration: Typed, source: bytes) -> Function:
        namespace = self._namespace(signature.package)
        generics = namespace.generics(declaration)
        scope = TypingScope(
            namespace, signature, generics, lambda at: source[at.start : at.end].decode(), expression, self._value_type
        )
        written = declaration.method if isinstance(declaration, tree.Impl) else declaration
        assert written is not None
        if isinstance(written, tree.Function):
            function = _function(scope, written)
        else:
            type = scope.written(written.type)
            scope.results.append(type)
            body = _part(scope, written.value, type) if written.value else None
            signature = replace(signature, result=scope.types.final(body.type if body else type))
            function = Function(signature, [], [], body, [], [], [], axiomatized=False)
        scope.finish()
        return function


def _function(scope: TypingScope, node: tree.Function) -> Function:
    signature = scope.signature
    scope.results.append(signature.result)
    parameters, defaults = [], []
    for written, parameter in zip(node.parameters or (), signature.parameters, strict=True):
        defaults.append(_part(scope, written.default, parameter.type) if written.default else None)
        parameters.append(scope.bind(parameter.name, written, parameter.type))

    def ensure(clause: tree.Expression) -> form.Postcondition:
        found = _or_opaque(scope, lambda: postcondition(scope, clause, signature.result))
        if isinstance(found, form.Postcondition):
            return found
        return scope.make(form.Postcondition, clause, BOOL, scope.make(form.Wildcard, clause, signature.result), found)

    return Function(
        signature,
        parameters,
        defaults,
        _part(scope, node.body, signature.result) if isinstance(node.body, tree.Block) else None,
        [_part(scope, clause, BOOL) for clause in clauses(node.where, "proof_require")],
        [ensure(clause) for clause in clauses(node.where, "proof_ensure")],
        [_part(scope, clause, scope.types.fresh()) for clause in clauses(node.where, "proof_decrease")],
        any(scope.text(clause) != "false" for clause in clauses(node.where, "proof_axiomatized")),
    )


def _part(scope: TypingScope, node: tree.Expression, expected: Type) -> Expression:
    return _or_opaque(scope, lambda: scope.check(node, expected))


def _or_opaque(scope: TypingScope, infer: Callable[[], T]) -> T | form.Opaque:
    """What `infer` gives, or an `Opaque` if it meets a construct that cannot be typed."""
    names = scope.names
    try:
        return infer()
    except Unsupported as error:
        scope.names, scope.loops, scope.results, scope.depth = names, [], scope.results[:1], 0
        variables = [variable for variable, _ in names.values()]
        at = tree.Node(start=error.offset, end=error.offset)
        return scope.make(form.Opaque, at, UNKNOWN, error.construct, scope.text(scope.signature), variables, True)
