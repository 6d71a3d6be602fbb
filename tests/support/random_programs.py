"""Seeded random MoonBit functions over every integer type, and inputs for them that favour edge values."""

from dataclasses import dataclass
from random import Random

from profiles.moonbit.typed.machine import INTEGERS

PRELUDE = """
struct Pair { left : Int; right : Int64 } derive(Eq)
struct Counter { mut count : Int }
enum Shape { Empty; Line(Int); Box(Int, side~ : Int) } derive(Eq)
suberror Refused
const LIMIT = 7
let big : ReadOnlyArray[BigInt] = [0, -7, 2, -2]
let reals : ReadOnlyArray[Int64] = [
  0, -0x8000000000000000, 0x7FF8000000000001, 1, 0x7FF0000000000000, -0x4000000000000000, -1, -0x10000000000000,
]
let table : ReadOnlyArray[Int] = [3, -1, 4, 1, -5]
#turtles.skip
fn tick(counter : Counter, by? : Int = LIMIT) -> Int { counter.count = counter.count * 3 + by; counter.count }
#turtles.skip
fn halved(n : Int) -> Int raise Refused { guard n % 2 == 0 else { raise Refused }; n / 2 }
#turtles.skip
fn shape(n : Int) -> Shape { match n { _..<0 => Empty; 0 | 1 => Line(n); _ => Box(n, side=n >> 1) } }
"""
TYPES = ["Int", "Int", "Int", "Int64", "Int64", *INTEGERS]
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


def number(random, type):
    integer = INTEGERS[type]
    return random.choice([*edges(type), integer.wrap(random.randint(-9, 9)), random.randint(integer.low, integer.high)])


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
        "let c = Counter::{ count: p0 }\nignore(tick(c, by=p1) |> Box(side=tick(c)))\nc.count",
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


class Writer:
    def __init__(self, seed, has_loops):
        self.random = Random(seed)
        self.has_loops = has_loops
        self.parameters = [self.random.choice(TYPES) for _ in range(2)] + ["Int"]
        self.result = self.random.choice(TYPES)

    def sample(self, name):
        names = {f"p{index}": type for index, type in enumerate(self.parameters)} | {"total": "Int"}
        start = ["let mut total = p2", "let counter = Counter::{ count: 1 }", "let alias_ = counter"]
        start.append("let items : Array[Int] = [p2, 2]")
        lines = [*start, *self.statements(names, 3, 2, False)]
        lines.append("total = total * 31 + alias_.count + items[0] - items[items.length() - 1] * items.length()")
        last = f"{self.converted('total', 'Int', self.result)} ^ {self.value(names, self.result, 2)}"
        return Sample(name, self.parameters, self.result, "\n".join([*lines, last]))

    def converted(self, text, source, target):
        if source == target:
            return text
        if source not in CONVERSIONS[target]:
            return self.converted(self.converted(text, source, "Int"), "Int", target)
        return f"{text}.{CONVERSIONS[target][source]}()"

    def statements(self, names, count, depth, in_loop):
        """Adds to `names` what the statements bind. Names repeat, so that some shadow others."""
        lines = []
        for _ in range(count):
            type, name = self.random.choice(TYPES), self.random.choice(["a", "b", "p0"])
            if self.random.random() < 0.3:
                lines.append(f"let {name} = {self.value(names, type, 2)}")
                names[name] = type
            else:
                lines.append(self.statement(names, depth, in_loop))
        return lines

    def statement(self, names, depth, in_loop):
        def number():
            return self.value(names, "Int", 1)

        def test():
            return self.condition(names, 1)

        def block(looping=in_loop, **bound):
            return "{\n" + "\n".join([*self.statements(names | bound, 2, depth - 1, looping), "()"]) + "\n}"

        choices = [
            lambda: f"total {self.random.choice(['=', '+=', '-=', '*='])} {number()}",
            lambda: f"items[{number()} & 1] {self.random.choice(['=', '+='])} {number()}",
            lambda: f"items.push({number()})",
            lambda: f"counter.count += {number()}",
            lambda: f"guard {test()} || total != 2 else {{ return {self.value(names, self.result, 1)} }}",
        ]
        if in_loop:
            choices.append(lambda: f"if {test()} {{ {self.random.choice(['break', 'continue'])} }}")
        if depth:
            choices += [lambda: f"if {test()} {block()} else {block()}"] * 2
        if depth and self.has_loops:
            ranges = ["0..<(p2 & 3)", "1..<=(p2 & 3)", "(p2 & 3)>..0", "2>=..(p2 & 3)"]
            choices += [
                lambda: f"for i in {self.random.choice(ranges)} {block(True, i='Int')}",
                lambda: f"for i, a in ([total, 5] : FixedArray[Int]) {block(True, i='Int', a='Int')}",
                lambda: (
                    f"for i = 0, a = total; i < (p2 & 3); i = i + 1, a = a + i {block(True, i='Int', a='Int')}"
                    " nobreak { total += a }"
                ),
            ]
        return self.random.choice(choices)()

    def condition(self, names, depth):
        type = self.random.choice(TYPES)

        def inner():
            return self.condition(names, depth - 1)

        def value(type=type):
            return self.value(names, type, depth)

        choices = [lambda: f"({value()} {self.random.choice(COMPARISONS)} {value()})"] * 3
        if depth:
            choices += [
                lambda: f"({inner()} {self.random.choice(['&&', '||'])} {inner()})",
                lambda: f"!{inner()}",
                lambda: f"(shape({value('Int')}) == shape({value('Int')}))",
                lambda: f"(items.get({value('Int')}) is Some(found) && found > {value('Int')})",
            ]
        return self.random.choice(choices)()

    def value(self, names, type, depth):
        random = self.random
        if depth == 0:
            name = random.choice(sorted(names))
            return (
                literal(type, number(random, type))
                if random.random() < 0.3
                else self.converted(name, names[name], type)
            )

        def inner(wanted=type, **bound):
            return self.value(names | bound, wanted, depth - 1)

        def integer(text):
            return self.converted(f"({text})", "Int", type)

        choices = [lambda: f"({inner()} {random.choice(OPERATORS)} {inner()})"] * 6 + [
            lambda: f"({inner()} {random.choice(['<<', '>>'])} {inner('Int')})",
            lambda: f"(if {self.condition(names, depth - 1)} {{ {inner()} }} else {{ {inner()} }})",
            lambda: (
                f"(match shape({inner('Int')}) {{ Line(a) | Box(_, side=a) if a != 1 => {inner(a='Int')}; "
                f"_ => {inner()} }})"
            ),
            lambda: integer(f"tick(counter, by={inner('Int')}) - tick(alias_)"),
            lambda: integer(f"halved({inner('Int')}) catch {{ _ => {inner('Int')} }}"),
            lambda: integer(f"table[{inner('Int')} & 5]"),
            lambda: integer(f"Pair::{{ right: tick(counter).to_int64(), left: tick(counter) + {inner('Int')} }}.left"),
            lambda: integer(f"({inner('Int')}, {inner()}).0"),
        ]
        return random.choice(choices)()
