"""A MoonBit function for each operation on each integer type. They use the prelude of the generated programs."""

from dataclasses import dataclass

from profiles.moonbit.typed.machine import INTEGERS

TABLES = """
let big : ReadOnlyArray[BigInt] = [0, -7, 2, -2]
let reals : ReadOnlyArray[Int64] = [
  0, -0x8000000000000000, 0x7FF8000000000001, 1, 0x7FF0000000000000, -0x4000000000000000, -1, -0x10000000000000,
]
"""
CONVERSIONS = {
    "Int": {"UInt": "reinterpret_as_int"} | dict.fromkeys(["Int64", "UInt64", "Int16", "UInt16", "Byte"], "to_int"),
    "UInt": {"Int": "reinterpret_as_uint"} | dict.fromkeys(["UInt64", "UInt16", "Byte"], "to_uint"),
    "Int64": {"UInt64": "reinterpret_as_int64"} | dict.fromkeys(["Int", "UInt", "Int16", "UInt16", "Byte"], "to_int64"),
    "UInt64": {"Int64": "reinterpret_as_uint64"} | dict.fromkeys(["Int", "UInt", "UInt16", "Byte"], "to_uint64"),
    "Int16": dict.fromkeys(["Int", "Int64", "Byte"], "to_int16"),
    "UInt16": {"Int16": "reinterpret_as_uint16"}
    | dict.fromkeys(["Int", "UInt", "Int64", "UInt64", "Byte"], "to_uint16"),
    "Byte": dict.fromkeys(["Int", "UInt", "Int64", "UInt64", "Int16", "UInt16"], "to_byte"),
}
OPERATORS = ["+", "-", "*", "/", "%", "&", "|", "^"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


@dataclass
class Sample:
    name: str
    parameters: list[str]
    result: str
    body: str

    @property
    def source(self):
        parameters = ", ".join(f"p{index} : {type}" for index, type in enumerate(self.parameters))
        return f"fn {self.name}({parameters}) -> {self.result} {{\n{self.body}\n}}\n"


def edges(type):
    integer = INTEGERS[type]
    return sorted({integer.wrap(value) for value in (0, 1, -1, 2, 33, 65, integer.low, integer.high)})


def literal(type, value):
    return f"({value} : {type})"


def order_of(left, right):
    return " + ".join(f"({left} {test} {right}).to_int() * {1 << bit}" for bit, test in enumerate(COMPARISONS))


def cases_of(subjects, type):
    """Which pattern each subject matches. The compiler may hold one number in several ways, by where it came from."""
    low, high = INTEGERS[type].low, INTEGERS[type].high
    cases = f"{-1 if low else high} => 1; {low} => 2; _..<2 => 3; {high - 40}..={high} => 4; _ => 0"
    return " + ".join(f"(match {subject} {{ {cases} }}) * {5**index}" for index, subject in enumerate(subjects))


def other_operations():
    """What is not arithmetic on machine integers, with its operands made from two of those."""
    doubles = "reals[p0 & 7].reinterpret_as_double()", "reals[p1 & 7].reinterpret_as_double()"
    bodies = [
        order_of(*doubles),
        *(f"{doubles[0]}.{test}().to_int()" for test in ("is_nan", "is_inf", "is_pos_inf", "is_neg_inf")),
        order_of("(p0 > 0)", "(p1 > 0)"),
        order_of("p0.unsafe_to_char()", "p1.unsafe_to_char()"),
        "p0.unsafe_to_char().compare(p1.unsafe_to_char()) * 2 + (p0 + 15).unsafe_to_char().is_ascii_digit().to_int()",
        *(order_of(f"big[p0 & 3] {operator} big[p1 & 3]", result) for operator, result in (("/", "-3N"), ("%", "-1N"))),
        "FixedArray::make(p0 % 4, p1).length()",
        "Array::make(p0 % 4, p1)[1]",
        '"a😀"[p0].to_int() + b"xy"[p1 & 1].to_int()',
        "[p1].get(p0).unwrap_or(9) + [p1, 3].get(p1 & 3).unwrap()",
        "@cmp.minimum(p0, p1) - 3 * @cmp.maximum(p0, p1)",
        *(
            f"let mut n = 0\nfor _ in {first}{operator}{last} {{ n += 1; if n > 3 {{ break }} }}\nn"
            for first, last in [
                ("(p0 & 3).reinterpret_as_uint()", "(p1 & 1).reinterpret_as_uint()"),
                ("(p0 << 31)", "p1"),
            ]
            for operator in (">..", ">=..")
        ),
        "let c = Cell::{ n: p0, m: 0, k: 0 }\nignore(tick(c, by=p1) |> Box(side=tick(c)))\nc.n",
    ]
    return [Sample(f"other_{index}", ["Int", "Int"], "Int", body) for index, body in enumerate(bodies)]


def single_operations():
    """Each operator and conversion alone, so that none hides behind another."""
    yield from other_operations()
    for type in INTEGERS:
        bodies = [(f"p0 {operator} p1", type, type) for operator in OPERATORS]
        bodies += [(f"p0 {operator} p1", "Int", type) for operator in ("<<", ">>")]
        bodies += [("p0.compare(p1)", type, "Int"), ("p0.lnot()", type, type)]
        bodies.append((order_of("p0", "p1"), type, "Int"))
        bodies += [(f"p0.{names[type]}()", type, target) for target, names in CONVERSIONS.items() if type in names]
        if type != "Int16":
            bodies.append(
                (cases_of(["p0", "p0 - p1", "p0 * p1", "p0 ^ p1", "p0 << 1", "p0.lnot()"], type), type, "Int")
            )
        for target, names in CONVERSIONS.items():
            if type in names and target != "Int16":
                bodies.append((cases_of([f"p0.{names[type]}()"], target), type, "Int"))
        if INTEGERS[type].signed:
            bodies += [("-p0", type, type), ("p0.abs()", type, type)]
        if type in ("Int", "UInt", "Int64"):
            bodies += [(f"p0.{call}", type, type) for call in ("min(p1)", "max(p1)", "clamp(min=p1, max=33)")]
        for index, (body, second, result) in enumerate(bodies):
            yield Sample(f"{type.lower()}_{index}", [type, second], result, body)
