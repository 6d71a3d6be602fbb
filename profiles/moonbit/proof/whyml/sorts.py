"""MoonBit types as WhyML types, one for each instance: a polymorphic goal never comes back SAT."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from profiles.moonbit.proof.whyml.names import Names, short
from profiles.moonbit.proof.whyml.shapes import STRINGS, UNBOUNDED, Refusal, Shapes, is_array, is_bounded, is_integer
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import BOOL, UNIT, Type


def number(value: int) -> str:
    return f"({value})" if value < 0 else str(value)


def conjunction(formulas: Iterable[str]) -> str:
    kept = [formula for formula in formulas if formula != "true"]
    return "true" if not kept else kept[0] if len(kept) == 1 else f"({' && '.join(kept)})"


def disjunction(formulas: Iterable[str]) -> str:
    return f"({' || '.join(formulas) or 'false'})"


def fits(value: str, type: Type) -> str:
    return f"({number(SCALARS[type.name].low)} <= {value} <= {SCALARS[type.name].high})"


@dataclass(frozen=True)
class _Sort:
    name: str
    selectors: list[str]  # a record's fields or an enum's constructors; an array has its items, then its length


class Sorts:
    """Declares a module's WhyML types, and spells operations on them. Only what is assigned to is mutable."""

    def __init__(self, shapes: Shapes, names: Names, definitions: list[str], assume: Callable[[str], None]) -> None:
        self.shapes = shapes
        self.written: set[tuple[Type, int]] = set()  # a record and a field, or an array and 0
        self.quantified: set[Type] = set()  # the types inside those that a quantifier ranges over
        self._names = names
        self._definitions = definitions
        self._assume = assume
        self._sorts: dict[Type, _Sort] = {}
        self._cells: dict[Type, tuple[str, str]] = {}
        self._helpers: dict[tuple[Type, int, int], str] = {}
        self._orders: dict[Type, str] = {}
        self._validities: dict[Type, str] = {}
        self._strings: dict[bytes, int] = {}  # a number for each literal

    def name(self, type: Type) -> str:
        if is_integer(type):
            return "int"
        return type.name.lower() if type in (BOOL, UNIT) else self._sort(type).name

    def selector(self, type: Type, index: int) -> str:
        return self._sort(type).selectors[index]

    def cell(self, type: Type) -> str:
        """The one field of the record that holds a mutable variable."""
        if type not in self._cells:
            self.name(type)
            self._cells[type] = self._names.lower("cell"), self._names.lower("now")
        return self._cells[type][1]

    def length(self, value: str, type: Type) -> str:
        if type.name not in STRINGS:
            return f"{value}.{self.selector(type, 1)}"
        empty, other = self._sort(type).selectors
        return f"(match {value} with {empty} -> 0 | {other} n _ -> 1 + (if n < 0 then - n else n) end)"

    def string(self, text: str, type: Type) -> str:
        """A string literal as a term.

        A string is the empty one, or else its length less one and a number that tells it from the others. So every
        value of the model is a string, with no axiom. The length counts UTF-16 units.
        """
        units = text.encode("utf-16-le", "surrogatepass")
        empty, other = self._sort(type).selectors
        identity = self._strings.setdefault(units, len(self._strings))
        return f"({other} {len(units) // 2 - 1} {identity})" if units else empty

    def has_index(self, array: str, type: Type, index: str) -> str:
        return f"0 <= {index} < {self.length(array, type)}"

    def array(self, items: list[str], type: Type) -> str:
        """An array with these items, as a term. Nothing is known of what lies past its end."""
        stored = self._names.lower("unset")
        self._definitions.append(f"constant {stored} : int -> {self.name(type.arguments[0])}")
        for index, item in enumerate(items):
            stored = f"(P.set {stored} {index} {item})"
        return self._array(type, stored, str(len(items)))

    def view(self, array: str, type: Type, first: int, dropped: int) -> str:
        """The items from `first` on, of which there are `dropped` fewer than in the array."""
        items = f"{array}.{self.selector(type, 0)}"
        if first:
            name, sort = self._names.lower("shifted"), f"(int -> {self.name(type.arguments[0])})"
            self._definitions.append(
                f"function {name} {sort} : {sort}\naxiom is_{name} : "
                f"forall x: {sort}, i: int [P.get ({name} x) i]. P.get ({name} x) i = P.get x (i + {first})"
            )
            items = f"({name} {items})"
        return self._array(type, items, f"{self.length(array, type)} - {dropped}")

    def _array(self, type: Type, items: str, length: str) -> str:
        return f"{{ {self.selector(type, 0)} = {items}; {self.selector(type, 1)} = {length} }}"

    def item(self, array: str, type: Type, index: str) -> str:
        return f"(P.get {array}.{self.selector(type, 0)} {index})"

    def construct(self, type: Type, variant: int, members: list[str]) -> str:
        if self.shapes.is_record(type):
            fields = "; ".join(f"{self.selector(type, index)} = {member}" for index, member in enumerate(members))
            return f"{{ {fields} }}"
        return f"({' '.join((self.selector(type, variant), *members))})"

    def is_variant(self, value: str, type: Type, variant: int) -> str:
        if len(self.shapes.variants(type)) == 1:
            return "true"
        return f"(match {value} with {self._pattern(type, variant)} -> true | _ -> false end)"

    def member(self, value: str, type: Type, variant: int, index: int) -> str:
        """A member of a value. Where the value is of another variant, nothing is known about it."""
        if self.shapes.is_record(type):
            return f"{value}.{self.selector(type, index)}"
        if (type, variant, index) not in self._helpers:
            name, other = self._names.lower("member"), self._names.lower("other")
            variants = self.shapes.variants(type)
            result = self.name(variants[variant][index])
            rest = f" | _ -> {other}" if len(variants) > 1 else ""
            self._definitions.append(
                f"constant {other} : {result}\nfunction {name} (x: {self.name(type)}) : {result} = "
                f"match x with {self._pattern(type, variant, index)} -> y{rest} end"
            )
            self._helpers[type, variant, index] = name
        return f"({self._helpers[type, variant, index]} {value})"

    def before(self, left: str, right: str, type: Type) -> str:
        """`<` on a type parameter: any total order."""
        if type not in self._orders:
            self._orders[type] = self._names.lower("before")
        return f"({self._orders[type]} {left} {right})"

    def valid(self, value: str, type: Type, *, on_machine: bool = False, throughout: bool = True) -> str:
        """What holds of every value of the type. Only `on_machine` are `Int` and `Int64` bounded.

        Looking `throughout` a recursive value takes an axiom. A fact may do without; what bounds a quantifier may not.
        """
        if type.name in SCALARS:
            return fits(value, type) if on_machine or type.name not in UNBOUNDED else "true"
        if self.shapes.is_recursive(type):
            is_needed = throughout and not on_machine and any(map(is_bounded, self.shapes.parts(type)))
            return f"({self._validity(type)} {value})" if is_needed else "true"
        valid = partial(self.valid, on_machine=on_machine, throughout=throughout)
        if is_array(type):
            index, length = self._names.lower("i"), self.length(value, type)
            item, size = valid(self.item(value, type, index), type.arguments[0]), valid(length, Type("Int"))
            return conjunction([f"(0 <= {length})", size, item if item == "true" else f"(forall {index}: int. {item})"])
        return self._of_members(value, type, valid)

    def _of_members(self, value: str, type: Type, holds: Callable[[str, Type], str]) -> str:
        """That something holds of each member of the value's own variant."""
        cases = []
        for variant, members in enumerate(self.shapes.variants(type)):
            each = conjunction(holds(self.member(value, type, variant, at), inner) for at, inner in enumerate(members))
            cases.append(each if each == "true" else f"({self.is_variant(value, type, variant)} -> {each})")
        return conjunction(cases)

    def _validity(self, type: Type) -> str:
        """The predicate that every member of a recursive value, at any depth, is in its range."""
        if type not in self._validities:
            name = self._validities[type] = self._names.lower("valid")
            self._definitions.append(f"predicate {name} {self.name(type)}")
            members = self._of_members("x", type, self.valid)
            self._definitions.append(f"axiom is_{name} : forall x [{name} x]. {name} x <-> {members}")
        return self._validities[type]

    def equal(self, left: str, right: str, type: Type) -> str:
        """Equal contents. What lies past an array's end does not count."""
        if type == BOOL:
            return f"({left} <-> {right})"
        self.take_as_finite(self.shapes.parts(type))
        if not any(map(is_array, self.shapes.parts(type))):
            return f"({left} = {right})"
        if self.shapes.is_recursive(type):
            raise Refusal("equality on a recursive type that holds arrays")
        if is_array(type):
            index, length = self._names.lower("i"), self.length(left, type)
            items = self.equal(self.item(left, type, index), self.item(right, type, index), type.arguments[0])
            return (
                f"({length} = {self.length(right, type)} && (forall {index}: int. 0 <= {index} < {length} -> {items}))"
            )
        cases = []
        for variant, members in enumerate(self.shapes.variants(type)):
            same = [self.is_variant(left, type, variant), self.is_variant(right, type, variant)]
            for position, member in enumerate(members):
                one, other = (self.member(side, type, variant, position) for side in (left, right))
                same.append(self.equal(one, other, member))
            cases.append(conjunction(same))
        return disjunction(cases)

    def smaller(self, new: str, old: str, type: Type, depth: int = 2) -> str:
        """A well-founded order: integers go down to zero, and a recursive value down to its members."""
        if is_integer(type):
            return f"(0 <= {old} && {new} < {old})"
        self.take_as_finite([type])
        cases = []
        for variant, members in enumerate(self.shapes.variants(type) if depth else ()):
            for index in (index for index, member in enumerate(members) if member == type):
                inner = self.member(old, type, variant, index)
                within = f"({new} = {inner} || {self.smaller(new, inner, type, depth - 1)})"
                cases.append(conjunction([self.is_variant(old, type, variant), within]))
        return disjunction(cases)

    def take_as_finite(self, types: Iterable[Type]) -> None:
        """Notes that the proof follows such values to their end. WhyML's always have one, and a ring has none."""
        for type in filter(self.shapes.may_cycle, types):
            self._assume(f"no `{short(type.name)}` leads back to itself, so a walk through one terminates")

    def is_written(self, type: Type) -> bool:
        """Whether the code assigns to anything inside a value of this type."""
        return any(owner in self.shapes.parts(type) for owner, _ in self.written)

    @property
    def has_objects(self) -> bool:
        """Whether any type named so far has something to assign to."""
        return any(map(self.shapes.can_change, self._sorts))

    def declarations(self) -> list[str]:
        # A type has more parts than its members, unless they are recursive together; then they have the same parts.
        def group(type: Type) -> tuple[int, list[str]]:
            return len(self.shapes.parts(type)), sorted(map(str, self.shapes.parts(type)))

        declared = [
            "type " + "\nwith ".join(self._declaration(type) for type in types)
            for _, types in groupby(sorted(self._sorts, key=group), group)
        ]
        cells = [f"type {name} = {{ mutable {now}: {self.name(type)} }}" for type, (name, now) in self._cells.items()]
        return declared + cells + [self._order(type, name) for type, name in self._orders.items()]

    def _sort(self, type: Type) -> _Sort:
        if type not in self._sorts:
            data = self.shapes.program.data(type)
            if is_array(type):
                if self.shapes.is_recursive(type):
                    raise Refusal("a type that holds an array of itself")
                selectors = [self._names.lower("items"), self._names.lower("length")]
            elif type.name in STRINGS:
                selectors = [self._names.upper("empty"), self._names.upper("text")]
            elif data and self.shapes.is_record(type):
                selectors = [self._names.lower(member.name or "item") for member in data.variants[0].members]
            else:
                selectors = [self._names.upper(variant.name) for variant in data.variants] if data else []
            self._sorts[type] = _Sort(self._names.lower(type.name), selectors)
            for member in self.shapes.members(type):
                self.name(member)
        return self._sorts[type]

    def _declaration(self, type: Type) -> str:
        name, selectors = self._sorts[type].name, self._sorts[type].selectors
        if type in self._orders and type not in self.quantified:
            return f"{name} = int"
        if type.name in STRINGS:
            return f"{name} = {selectors[0]} | {selectors[1]} int int"
        members = self.shapes.members(type)
        is_plain_record = self.shapes.is_record(type) and not self.shapes.is_recursive(type)
        if not is_plain_record and any(map(self.is_written, members)):
            raise Refusal(f"assignment to something inside a {short(type.name)}")
        if is_array(type) or self.shapes.is_record(type):
            sorts = [f"int -> {self.name(members[0])}", "int"] if is_array(type) else map(self.name, members)
            fields = [
                f"{'mutable ' if (type, index) in self.written else ''}{selectors[index]}: {sort}"
                for index, sort in enumerate(sorts)
            ]
            return f"{name} = {{ {'; '.join(fields)} }}"
        variants = zip(selectors, self.shapes.variants(type), strict=True)
        cases = " | ".join(" ".join((selector, *map(self.name, members))) for selector, members in variants)
        return f"{name} = {cases}" if cases else name

    def _order(self, type: Type, name: str) -> str:
        """An execution meets finitely many values, so integers can stand for them, unless a quantifier sees all."""
        heading = f"predicate {name} (x y: {self.name(type)})"
        if type not in self.quantified:
            return f"{heading} = x < y"
        rank = f"rank_{name}"
        return (
            f"function {rank} {self.name(type)} : real\n{heading} = P.before ({rank} x) ({rank} y)\n"
            f"axiom total_{name} : forall x y. {rank} x = {rank} y -> x = y"
        )

    def _pattern(self, type: Type, variant: int, bound: int = -1) -> str:
        members = ("y" if index == bound else "_" for index in range(len(self.shapes.variants(type)[variant])))
        return " ".join((self.selector(type, variant), *members))
