"""A run's facts, by their kind."""

from typing import TypeVar

from profiles.model.body import Fact

F = TypeVar("F", bound=Fact)


class Facts(list[Fact]):
    def all(self, kind: type[F]) -> list[F]:
        return [fact for fact in self if isinstance(fact, kind)]

    def one(self, kind: type[F]) -> F | None:
        return next((fact for fact in self if isinstance(fact, kind)), None)
