import pytest

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.module import load_module
from profiles.moonbit.typed import form, library
from profiles.moonbit.typed.declarations import standard_type
from profiles.moonbit.typed.machine import INTEGERS, quotient
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import Type

DECLARED = """
struct Point { x : Int; y : Int64 } derive(Eq)
struct Meters(Int64)
struct Box[T] { mut item : T }
enum Tree[T] { Leaf; Node(Tree[T], T, size~ : UInt) }
type Count = UInt64
const WIDTH : Byte = 8
let scale = 2L * 3
fn[T] same(value : T) -> T { value }
fn Point::norm(self : Point, by? : UInt = 1, unit? : Char) -> Int64 raise { self.y }
impl Add for Point with fn add(a, b) { { x: a.x + b.x, y: a.y } }
impl Compare for Point with fn compare(a, b) { a.x - b.x }
"""


def program_of(source, **others):
    files = {"moon.mod": 'name = "m"', "moon.pkg": "", "a.mbt": source} | others
    return Program(load_module({path: text.encode() for path, text in files.items()}, "js", ""))


def body_of(code, parameters="p : Point, n : Int64"):
    return program_of(f"{DECLARED}fn f({parameters}) -> Unit raise {{ {code} }}").function("m.f").body


def nodes(root, kind):
    return [node for node in form.walk(root) if isinstance(node, kind)]


def value_of(expression):
    return body_of(f"let it = {expression}").statements[0].value


@pytest.mark.parametrize(
    ("expression", "type"),
    [
        ("1", "Int"),
        ("n + 1", "Int64"),
        ("(1 + 2 : UInt16)", "UInt16"),
        ("(1 : Count)", "UInt64"),
        ("WIDTH << 1", "Byte"),
        ("scale", "Int64"),
        ("@int64.MAX_VALUE", "Int64"),
        ("p.x - '0'", "Int"),
        ("(p.y, 'a').1", "Char"),
        ("{ x: 1, y: 2 }", "m.Point"),
        ("{ ..p, x: 2 }", "m.Point"),
        ("Box::{ item: n }.item", "Int64"),
        ("Node(Leaf, n, size=1)", "m.Tree[Int64]"),
        ("same([Some(n), None])", "Array[Option[Int64]]"),
        ("p.norm(by=2)", "Int64"),
        ("n |> same", "Int64"),
        ("try? p.norm()", "Result[Int64, ?]"),
        ("p.norm() catch { _ => 0 }", "Int64"),
        ("if n > 0 { return } else { b'a' }", "Byte"),
        ("match Node(Leaf, p, size=1) { Node(_, { y, .. }, ..) => y; Leaf => 0 }", "Int64"),
        ("for i = 0, sum = n; i < 3; { continue i + 1, sum + 1 } nobreak { sum }", "Int64"),
        ("loop n { 0 => true; k => continue k - 1 }", "Bool"),
        ("FixedArray::make(2, n)[0]", "Int64"),
        ("[1U].map(x => x > 0)", "Array[Bool]"),
        ('"\\{n}"[1:]', "StringView"),
    ],
)
def test_types(expression, type):
    assert str(value_of(expression).type) == type


@pytest.mark.parametrize(
    "code",
    [
        "@other.take(1)",
        "@other.take(if n > 0 { 1 } else { 1 + 1 })",
        "ignore(@other.give() + 1)",
        "let xs = []; @other.fill(xs); xs.push(1)",
        "@other.take(Some(1))",
        "@other.take(x => x * 1)",
    ],
)
def test_a_literal_that_meets_the_unknown_is_not_taken_for_an_int(code):
    ones = [node for node in nodes(body_of(code), form.Literal) if node.value == 1]
    assert ones and not any(node.type.is_known for node in ones)


def test_an_operator_is_arithmetic_only_on_numbers():
    assert isinstance(value_of("n + n"), form.Primitive)
    assert value_of("p + p").function == "m.Point::Add::add"
    assert value_of("p < p").operands[0].function == "m.Point::Compare::compare"
    assert isinstance(value_of("p == p"), form.External)
    assert isinstance(value_of("@other.give() + @other.give()"), form.External)


def test_a_wrapper_is_made_where_the_compiler_makes_one():
    made = value_of("(1 : Meters)")
    assert isinstance(made, form.Construct) and made.members[0].type == Type("Int64")


def test_arguments_come_in_declared_order_with_gaps_for_defaults():
    receiver, by, unit = value_of("p.norm(unit='m')").arguments
    assert (receiver.variable.name, by, str(unit.type)) == ("p", None, "Option[Char]")


@pytest.mark.parametrize(
    ("code", "is_inner"),
    [
        ("if Some(1) is Some(n) { ignore(n) }", True),
        ("if { Some(1) is Some(n) } && true { ignore(n) }", True),
        ("guard Some(1) is Some(n); ignore(n)", True),
        ("if Some(1) is Some(n) { } else { ignore(n) }", False),
        ("if Some(1) is Some(n) || true { ignore(n) }", False),
        ("while Some(1) is Some(n) { } nobreak { ignore(n) }", False),
        ("{ let n = 1 }; ignore(n)", False),
        ("for n = 1, m = n; false; { }", False),
    ],
)
def test_shadowing(code, is_inner):
    use = next(node for node in nodes(body_of(code), form.Local) if node.variable.name == "n")
    assert use.type == Type("Int" if is_inner else "Int64")


def test_what_is_out_of_reach_leaves_the_rest_typed():
    body = body_of("let mut k = n; let all = [for i in 0..<3 => k]; ignore(n + 1)")
    [opaque] = nodes(body, form.Opaque)
    assert [(variable.name, variable.captured) for variable in opaque.variables] == [("k", True)]
    assert nodes(body, form.Primitive)[0].type == Type("Int64")


def test_a_body_that_cannot_be_typed_keeps_its_contract_and_names_the_place():
    source = "fn f(n : Int) -> Int where { proof_ensure: r => r > n } { proof_let k = n; n }"
    function = program_of(source).function("m.f")
    assert (function.body.construct, function.body.start) == ("`proof_let`", source.index("proof_let"))
    assert function.ensures[0].formula.operator == ">"


def test_contracts():
    source = """fn plain() -> Unit { }
    fn sum(xs : FixedArray[Int]) -> Int where { proof_require: positive(xs), proof_ensure: r => r >= 0 } {
      for i = 0, s = 0; i < xs.length(); { proof_assert i >= 0; continue i + 1, s + xs[i] } nobreak { s }
      where { proof_invariant: s >= 0, proof_yield: r => r >= 0 }
    }"""
    logic = """predicate positive(xs : FixedArray[Int]) { ∀ i : Int, 0 <= i && i < xs.length() → xs[i] > 0 }
    lemma square(z : Int) where { proof_ensure: z * z >= 0 } { }"""
    program = program_of(source, **{"a.mbtp": logic})
    assert [signature.name for signature in program.contracted("m")] == ["m.sum", "m.square"]
    function = program.function("m.sum")
    [loop] = nodes(function.body, form.Loop)
    assert function.requires[0].function == "m.positive"
    assert (len(loop.invariants), loop.yields[0].result.type, len(nodes(loop, form.Assert))) == (1, Type("Int"), 1)
    assert program.function("m.positive").body.result.body.operator == "→"
    assert isinstance(program.function("m.square").ensures[0].result, form.Wildcard)


def test_other_packages_and_the_active_target():
    files = {
        "moon.pkg": 'import { "m/units" @u }',
        "units/moon.pkg": "",
        "units/b.mbt": """pub(all) struct Size { bytes : UInt }
        #cfg(target="wasm")
        pub fn page() -> Int { 1 }
        #cfg(target="js")
        pub fn page() -> Size { { bytes: 1 } }""",
    }
    program = program_of("using @u { page as one }\nlet a = @u.page().bytes\nlet b = one()", **files)
    assert [str(program.function(key).signature.result) for key in ("m.a", "m.b")] == ["UInt", "m/units.Size"]
    assert program.data(Type("m/units.Size")).visibility == "pub(all)"


def test_a_package_may_take_the_standard_librarys_names():
    program = program_of("fn abort(n : Int) -> Int { n }\nfn Int::abs(n : Int) -> Int { n }\nlet a = abort(1).abs()")
    assert [call.function for call in nodes(program.function("m.a").body, form.Call)] == ["m.Int::abs", "m.abort"]


def test_a_mutant_is_typed_alone_with_the_spans_of_its_file():
    source = "\ufeff// é\r\nfn g() -> Int { 1 }\r\nfn f(a : Int) -> Bool { a < g() }"
    offset = source.encode().index(b"<")
    mutant = Mutant("m", "a.mbt", offset, offset + 1, 3, 1, "boundary", "<", "<=", "f")
    program = program_of(source)
    test = program.mutated(mutant).body.result
    assert mutant.applied_to(source.encode())[test.start : test.end] == b"a <= g()"
    assert (test.operator, program.function("m.f").body.result.operator) == ("<=", "<")


def test_machine_integers():
    assert (INTEGERS["Int"].low, INTEGERS["Int"].high, INTEGERS["Byte"].high) == (-(2**31), 2**31 - 1, 255)
    assert INTEGERS["Int"].wrap(quotient(-(2**31), -1)) == -(2**31)
    assert (quotient(-7, 2), quotient(7, -2), quotient(-7, -2)) == (-3, -3, 3)


def test_the_table_of_the_standard_library_says_what_its_source_does(standard_library):
    """Every method that both declare has the same result, and the same parameters before its optional ones."""
    files = {f"{path.parent.name}_{path.name}": path for path in standard_library.rglob("*.mbt")}
    wanted = ("builtin_", "bigint_bigint_js", "int16_", "uint_", "double_")
    sources = {name: path.read_text() for name, path in files.items() if name.startswith(wanted) and "test" not in name}
    program = program_of("", **sources)
    compared = 0
    for signature in program.signatures("m").values():
        owner = signature.owner and Type(signature.owner.name.removeprefix("m."))
        known = owner and signature.trait is None and library.entry(owner.name, signature.short_name)
        if known and not signature.type_parameters:
            generics = {"Self": owner}
            ours = [*(each.type for each in known[1].parameters if each.passing != "optional"), known[1].result]
            theirs = [*(each.type for each in signature.parameters if each.passing != "optional"), signature.result]
            written = [str(standard_type(type, generics)) for type in ours]
            assert written == [str(type).replace("m.", "") for type in theirs], signature.name
            compared += 1
    assert compared > 120
