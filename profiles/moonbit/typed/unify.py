"""Type variables and their unification."""

from profiles.moonbit.typed.types import UNKNOWN, Type


class Unifier:
    """Solves the type variables of one declaration.

    A variable that meets an unknown type becomes unknown: the compiler may have learnt something there.
    """

    def __init__(self) -> None:
        self._solved: dict[str, Type] = {}
        self._count = 0

    def fresh(self) -> Type:
        self._count += 1
        return Type(f"?{self._count}")

    def head(self, type: Type) -> Type:
        """`type`, with its outermost variables replaced."""
        while type.name in self._solved:
            type = self._solved[type.name]
        return type

    def is_open(self, type: Type) -> bool:
        name = self.head(type).name
        return name[0] == "?" and name != "?"

    def settled(self, type: Type) -> Type:
        """The head of a type that must be known by now."""
        if self.is_open(type):
            self.unify(type, UNKNOWN)
        return self.head(type)

    def final(self, type: Type) -> Type:
        type = self.head(type)
        if type.name[0] == "?":
            return UNKNOWN
        return Type(type.name, tuple(map(self.final, type.arguments))) if type.arguments else type

    def unify(self, left: Type, right: Type) -> bool:
        left, right = self.head(left), self.head(right)
        if left == right and not left.arguments:
            return True
        for variable, other in ((left, right), (right, left)):
            if self.is_open(variable):
                if self._occurs(variable, other):
                    return False
                self._solved[variable.name] = other
                return True
        if UNKNOWN in (left, right):
            return all(self.unify(argument, UNKNOWN) for argument in left.arguments + right.arguments)
        return (
            left.name == right.name
            and len(left.arguments) == len(right.arguments)
            and all(map(self.unify, left.arguments, right.arguments))
        )

    def _occurs(self, variable: Type, type: Type) -> bool:
        type = self.head(type)
        return type == variable or any(self._occurs(variable, argument) for argument in type.arguments)
