"""MoonBit that writes values as JSON into the `StringBuilder` named `proofmark_out`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.typed.machine import INTEGERS
from profiles.moonbit.typed.types import ARRAYS, TEXTS, DataType, Type

_MOST_TYPES = 40  # beside those of the catalogue: a type that holds itself at another type has no end of them


def _text(text: str) -> str:
    return f'proofmark_out.write_string("{text}")'


def listed(writing: Sequence[str]) -> str:
    return "; ".join(filter(None, [_text("["), f"; {_text(',')}; ".join(writing), _text("]")]))


@dataclass
class Writers:
    """Local functions that each write the values of one type."""

    catalogue: Catalogue
    is_for_comparing: bool = False  # so any text will do where there is no JSON, such as that of a real or a `Map`
    _types: list[Type] = field(default_factory=list)

    def write(self, value: str, type: Type) -> str:
        """A statement that writes the value, or `{}` where the package cannot look into it."""
        if type.name in (*INTEGERS, "Char", "Bool", "BigInt"):
            number = f"{value}.to_int()" if type.name in ("Char", "Byte", "UInt16", "Int16") else value
            return f"proofmark_out.write_string({number}.to_string())"
        if type.name == "Unit":
            return _text("0")
        if self.is_for_comparing and not self._is_open(type) and (shown := self._shown(type)):
            return f"proofmark_out.write_string({shown.format(value)})"
        if type not in self._types:
            if not (self._is_open(type) and len(self._types) < _MOST_TYPES + len(self.catalogue.types)):
                return _text("{}")
            self._types.append(type)
        return f"proofmark_write_{self._types.index(type)}({value})"

    def declared(self) -> str:
        functions = [
            f"proofmark_write_{number} = fn(it : {self.catalogue.name_of(type)}) -> Unit {{ {self._body(type)} }}"
            for number, type in enumerate(self._types)  # which grows meanwhile
        ]
        return f"letrec {' and '.join(functions)}; " if functions else ""

    def _is_open(self, type: Type) -> bool:
        return bool((type.name in (*ARRAYS, *TEXTS) or self._data(type)) and self.catalogue.name_of(type))

    def _shown(self, type: Type) -> str | None:
        if type.name == "StringBuilder":
            return "{0}.to_string()"
        texts = (each for each in self.catalogue.operations if each.role in ("show", "debug") and not each.declaration)
        return next((each.code for each in texts if each.parameters == (type,)), None)

    def _is_own(self, data: DataType) -> bool:
        return data.package in ("", self.catalogue.package.name)

    def _data(self, type: Type) -> DataType | None:
        data = self.catalogue.program.data(type)
        is_readable = data and data.variants and (self._is_own(data) or data.visibility.startswith("pub"))
        return data if data and is_readable and data.kind != "suberror" else None

    def _body(self, type: Type) -> str:
        data = self._data(type)
        if data is None:
            item = self.write("it[at]", TEXTS.get(type.name) or type.arguments[0])
            return listed([f"for at in 0..<it.length() {{ if at > 0 {{ {_text(',')} }}; {item} }}"])
        if data.kind == "enum":
            cases = (self._case(data, type, number) for number in range(len(data.variants)))
            return f"match it {{ {'; '.join(cases)} }}"
        members = [
            _text("{}") if member.private and not self._is_own(data) else self.write(f"it.{member.name or at}", inner)
            for at, (member, inner) in enumerate(zip(data.variants[0].members, data.member_types(type), strict=True))
        ]
        return listed([_text("0"), *members])

    def _case(self, data: DataType, type: Type, number: int) -> str:
        variant = data.variants[number]
        binders = [f"{each.name}=part_{at}" if each.name else f"part_{at}" for at, each in enumerate(variant.members)]
        members = [self.write(f"part_{at}", inner) for at, inner in enumerate(data.member_types(type, number))]
        pattern = f"{variant.name}({', '.join(binders)})" if binders else variant.name
        return f"{pattern} => {{ {listed([_text(str(number)), *members])} }}"
