"""The parser, on one small source for each construct and each error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profiles.moonbit.syntax import ParseError, parse, tree
from profiles.moonbit.syntax.cursor import MAX_NESTING


def in_function(code):
    return f"fn f() -> Unit {{\n{code}\n}}".encode()


def statements(code):
    return parse(in_function(code)).declarations[0].body.statements


def outline(source, node):
    """A node with children as `Kind(child, ...)`, and one without as its own text."""
    inner = tree.children(node)
    if not inner:
        return source[node.start : node.end].decode()
    return f"{type(node).__name__}({', '.join(outline(source, child) for child in inner)})"


def bracketed(source, node):
    """The text with each operator's reach in angle brackets."""
    pieces, position = [], node.start
    for child in tree.children(node):
        pieces += [source[position : child.start].decode(), bracketed(source, child)]
        position = child.end
    text = "".join(pieces) + source[position : node.end].decode()
    return f"‹{text}›" if isinstance(node, tree.Binary | tree.Unary | tree.Is | tree.Range | tree.Pipe) else text


@pytest.mark.parametrize(
    "expected",
    [
        "‹‹a - b› - c›",
        "‹a + ‹‹b * c› % d››",
        "‹a << ‹b + c››",
        "‹‹a >> b› < c›",
        "‹a & ‹b == c››",
        "‹a | ‹b ^ ‹c & d›››",
        "‹‹a && ‹b && c›› || ‹d || e››",
        "‹‹a || b› → ‹c → d››",
        "‹‹-a.b(c)› * d›",
        "‹‹!a› is B›",
        "‹a + ‹b is C››",
        "‹‹a is Some(b)› && b›",
        "‹‹0..<n› + 1›",
        "‹‹‹a + b› |> f› |> g(1)›",
        "‹(‹a + b›) * c›",
        "‹a - -1›",
        "‹a && ∀ i : Int, ‹‹0 <= i› → p(i)››",
    ],
)
def test_precedence(expected):
    code = expected.replace("‹", "").replace("›", "")
    [statement] = statements(code)
    assert bracketed(in_function(code), statement) == expected


STATEMENTS = {
    "let (a, _) : (Int, T?) = g()": "Let(TuplePattern(a, _), TupleType(Int, OptionType(T)), Call(g))",
    "let h : async (&Show) -> A[B] raise E = @p/q-r.h": (
        "Let(h, FunctionType(&Show, NamedType(B), Raises(E)), @p/q-r.h)"
    ),
    "letrec a = () => b()\nand b = fn() { a() }": "LetRec(Let(a, Lambda(Call(b))), Let(b, Lambda(Block(Call(a)))))",
    "fn g(x) -> Int noraise { x }": "LocalFunction(g, Lambda(x, Int, noraise, Block(x)))",
    "guard a is [x, .. rest] else { return }": "Guard(Is(a, ArrayPattern(x, RestPattern(rest))), Block(return))",
    "guard! a": "Guard(a)",
    "errdefer g()": "Defer(Call(g))",
    "a.0.b[i] += 1": "Assign(Index(Field(Field(a)), i), +=, 1)",
    "a[1:][:n]": "Slice(Slice(a, 1), n)",
    "a..push(1).pop()": "MethodCall(MethodCall(a, Argument(1)))",
    "g(a~, b?, c=1, d?=e, _)": "Call(g, Argument(a), Argument(b), Argument(1), Argument(e), Argument(_))",
    "@m.T::new(T::A, &Show::output)": ("Call(MethodName(@m.T), Argument(Constructor(T)), Argument(MethodName(&Show)))"),
    "T::{ ..old, x, y: 2 }": "Record(T, old, FieldValue(x), FieldValue(2))",
    "{ x }": "Record(FieldValue(x))",
    "{ x + 1 }": "Block(Binary(x, +, 1))",
    '{ -1: {}, "k": () }': 'Map(MapEntry(-1, {}), MapEntry("k", ()))',
    "[a, ..b, [||], [| (c : Int) |]]": "Array(a, Spread(b), [||], Array(Annotated(c, Int)))",
    "[for k, v in m if k => (k, v)]": "Comprehension(k, v, m, k, Tuple(k, v))",
    "[for i = 0; c; i = j => i]": "Comprehension(Binding(i, 0), c, Binding(i, j), i)",
    "(a, b : Int) => c = a": "Lambda(a, Parameter(Int), Assign(c, =, a))",
    "a |> x => { x } |> g": "Pipe(Pipe(a, |>, Lambda(x, Block(x))), |>, g)",
    "a as &Show": "As(a, &Show)",
    'out <+ "\\{a}"': "TemplateWrite(out, <+, Interpolation(a))",
    '"é\\{g("\\{ {1: b} }")}!"': "Interpolation(Call(g, Argument(Interpolation(Map(MapEntry(1, b))))))",
    "if a { 1 } else if b { ... } else { raise E }": "If(a, Block(1), If(b, Block(...), Block(Raise(E))))",
    "match a { A(x, l~, ..) | T::B as y if (y) => 1 }": (
        "Match(a, Case(AliasPattern(OrPattern(ConstructorPattern(PatternArgument(x), PatternArgument(l)), "
        "ConstructorPattern(T)), y), Group(y), 1))"
    ),
    'match a { { x, y: -1..<_, .. } => 1; { "k"? : (v : T) } => 2 }': (
        "Match(a, Case(RecordPattern(FieldPattern(x), FieldPattern(RangePattern(LiteralPattern(-1), _))), 1), "
        'Case(MapPattern(EntryPattern("k", AnnotatedPattern(v, T))), 2))'
    ),
    "a is (A with n = 0)": "Is(a, DefaultsPattern(A, Binding(n, 0)))",
    'lexmatch s with longest { (re"a" + B as t, after=r) => t }': 'LexMatch(s, Case(RegexPattern(re"a", B, t, r), t))',
    's =~ (re"\\d", after~)': 'RegexMatch(s, RegexPattern(re"\\d", after))',
    "try g() catch { _ => 1 } noraise { v => v }": "Try(Call(g), Case(_, 1), Case(v, v))",
    "g() catch { e => raise e }": "Try(Call(g), Case(e, Raise(e)))",
    "try? g()": "TryOperator(try?, Call(g))",
    "outer~: while a { break outer~ 1 } nobreak { 2 }": "While(a, Block(Break(1)), Block(2))",
    "for i = 0, j = 1; c; { continue j, i } where { proof_invariant: c, }": (
        "For(Binding(i, 0), Binding(j, 1), c, Block(Continue(j, i)), Where(Clause(c)))"
    ),
    "for ;; { break }": "For(Block(break))",
    "for x in n>..0; s = 0; s = x {}": "ForIn(x, Range(n, >.., 0), Binding(s, 0), Binding(s, x), {})",
    "loop a { _ => continue b }": "Loop(a, Case(_, Continue(b)))",
    "done~: { break done~ }": "LabelledBlock(Block(break done~))",
    "proof_assert ∃ i : Int, p(i)": "ProofAssert(Quantifier(i, Int, Call(p, Argument(i))))",
}

DECLARATIONS = {
    "pub fn[T : Eq + @h.Hash] A::g(self : A, n? : Int = 1) -> T raise? { n }": (
        "Function(TypeParameter(Eq, @h.Hash), A, Parameter(A), Parameter(Int, 1), T, raise?, Block(n))"
    ),
    "fn g() -> Int where { proof_require: a, proof_ensure: r => r } { 1 }": (
        "Function(Int, Where(Clause(a), Clause(Lambda(r, r))), Block(1))"
    ),
    "fn g() -> Int!E { 1 }": "Function(Int, Raises(E), Block(1))",
    'extern "js" fn g() -> Int =\n  #|() => 1': "Function(Int, #|() => 1)",
    "declare fn g() -> Int": "Function(Int)",
    "predicate[T] p(x : T) { a && match x { _ => true } }": (
        "Function(T, Parameter(T), Block(Binary(a, &&, Match(x, Case(_, true)))))"
    ),
    "pub lemma l() where { proof_ensure: a, } {}": "Function(Where(Clause(a)), {})",
    "#inline\nimpl[T] Show for A[T] with fn show(self) { 1 }": (
        "Impl(#inline, T, Show, NamedType(T), Function(self, Block(1)))"
    ),
    "impl Eq for A": "Impl(Eq, A)",
    "const N : Int = 1": "Value(Int, 1)",
    "priv struct S[T] {\n  mut x : T\n  priv y : Int\n} derive(Eq, ToJson(style=1))": (
        "TypeDeclaration(T, FieldDeclaration(T), FieldDeclaration(Int), Derive(Eq), Derive(ToJson, Argument(1)))"
    ),
    "struct S(Int)": "TypeDeclaration(FieldDeclaration(Int))",
    "enum E { A = 1; B(mut x~ : Int) }": "TypeDeclaration(A = 1, Variant(FieldDeclaration(Int)))",
    "extenum @p.E += { A }": "TypeDeclaration(A)",
    "type F = () -> Unit": "TypeDeclaration(FunctionType(Unit))",
    "pub(open) trait T : Eq {\n  a(Self) -> Int noraise\n  fn b(x : Int) = _\n}": (
        "Trait(Eq, Function(Parameter(Self), Int, noraise), Function(Parameter(Int)))"
    ),
    "pub using @p {type T as U, g}": "Using(type T as U, g)",
    "extend A with Eq::{equal}": "Extend(A, Eq, equal)",
}


@pytest.mark.parametrize(("code", "expected"), STATEMENTS.items())
def test_statement(code, expected):
    source = in_function(code)
    [statement] = statements(code)
    assert outline(source, statement) == expected
    assert source[statement.start : statement.end].decode() == code


@pytest.mark.parametrize(("code", "expected"), DECLARATIONS.items())
def test_declaration(code, expected):
    source = f"///|\n{code}\n// done\n".encode()
    [declaration] = parse(source).declarations
    assert outline(source, declaration) == expected
    assert source[declaration.start : declaration.end].decode() == code


def test_names_and_marks_of_declarations():
    file = parse(b'/// doc\n#a.b (x) \npub(all) suberror E\n// plain\nasync test "t\\n" (it : T) {}\nfn main {}')
    error, test, main = file.declarations
    assert (error.kind, error.name, error.visibility) == ("suberror", "E", "pub(all)")
    assert [(attribute.name, attribute.payload) for attribute in error.attributes] == [("a.b", "(x)")]
    assert (test.is_async, test.name, [parameter.name for parameter in test.parameters]) == (True, "t\n", ["it"])
    assert (main.name, main.parameters) == ("main", None)
    assert [(comment.text, comment.is_doc) for comment in file.comments] == [("/// doc", True), ("// plain", False)]


def test_labels_of_arguments():
    [call] = statements("g(1, a~, b?, c=1, d?=e)")
    assert [(argument.passing, argument.label, type(argument.value)) for argument in call.arguments] == [
        ("positional", None, tree.IntLiteral),
        ("labelled", "a", tree.Identifier),
        ("optional", "b", tree.Identifier),
        ("labelled", "c", tree.IntLiteral),
        ("optional", "d", tree.Identifier),
    ]


@pytest.mark.parametrize(
    ("code", "value", "suffix"),
    [
        ("1_000", 1000, ""),
        ("-0x1FL", -31, "L"),
        ("0b11UL", 3, "UL"),
        ("0o17U", 15, "U"),
        ("007", 7, ""),
        pytest.param("1" + "0" * 5000 + "N", 10**5000, "N", id="long"),
        ("-1.5e2", -150.0, ""),
        ("2.F", 2.0, "F"),
        ("0x1.8p1F", 3.0, "F"),
        ("0x1.F", 1.9375, ""),
        ("'😀'", 0x1F600, None),
        ("'\\''", 39, None),
        ("b'\\xFF'", 255, None),
        ('"a\\t\\u00e9\\u{1F600}\\uD83D\\uDE00\\\\{ // b"', "a\té😀😀\\{ // b", None),
        ('b"é\\xe9\\o101"', b"\xc3\xa9\xe9A", None),
    ],
)
def test_literal(code, value, suffix):
    [literal] = statements(code)
    assert (literal.value, getattr(literal, "suffix", None)) == (value, suffix)


def test_lines_of_a_string_join():
    [text, after] = statements('#|a "\\{x}\r\n  // note\r\n  $|b "\\{y}"\r\n  #|\r\nz')
    assert [part if isinstance(part, str) else part.name.upper() for part in text.parts] == [
        *['a "\\{x}', "\n", 'b "', "Y", '"', "\n", ""]
    ]
    assert after.name == "z"


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("a\n-b", 2),
        ("a\n!b", 2),
        ("a\n(b)", 2),
        ("a // c\n\n[b]", 2),
        ("return\na", 2),
        ("a\rb", 2),
        ("a\u2028b", 2),
        ("a // \u2028 b", 1),
        ("a -\nb", 1),
        ("a\n.b()\n..c()\n|> d", 1),
        ("if a {}\nelse {}", 1),
        ("g(\na,\nb\n)", 1),
    ],
)
def test_line_ends_part_statements(code, count):
    assert len(statements(code)) == count


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_spans_are_bytes_of_the_raw_file(start, newline):
    source = f'{start}// → \u2028{newline}let\u3000値 = "é漢😀".length() + 1'.encode()
    [value] = parse(source).declarations
    assert value.name == "値"
    assert value.value.operator.start == source.index(b"+")
    assert outline(source, value.value) == 'Binary(MethodCall("é漢😀"), +, 1)'


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (b'let a = "', b'\xe9"', "not valid UTF-8"),
        (b"let a = ", b"$", "unexpected character '\\$'"),
        (b'let a = "b', b'\n"', "string is not closed"),
        (b'let a = "\\{b', b'\n}"', "not closed on its line"),
        (b'let a = "\\{b', b"", "found the end of the file"),
        (b"let a = ", b'"\\q"', "unknown escape"),
        (b"let a = ", b'"\\u{110000}"', "unknown escape"),
        (b"let a = ", b"'\\nb'", "one character"),
        (b"let a = [b", b"\nc]", "expected `,` or `]`, found the end of the line"),
        (b"let a = 1 ", b"let b = 2", "expected a new line, found 'let'"),
        (b"let a = b +", b"", "expected an expression"),
        (b"fn g() { a ", b"b }", "expected a new line or `}`"),
        (b"fn g() { g() ", b"= 1 }", "expected a new line or `}`"),
        (b"fn g(a : ", b"1) {}", "expected a type"),
        (b"fn g() { let ", b"= 1 }", "expected a pattern"),
        (b"pub(", b"some) fn g() {}", "expected `all`"),
        (b"", b"g()", "expected a declaration"),
    ],
)
def test_error_names_its_place(before, after, message):
    with pytest.raises(ParseError, match=message) as caught:
        parse(before + after)
    assert caught.value.offset == len(before)


NESTINGS = [
    ("(", ")"),
    ("g(", ")"),
    ("[", "]"),
    ("{ a: ", " }"),
    ("T::{ a: ", " }"),
    ('"\\{', '}"'),
    ("x => ", ""),
    ("a |> x => { ", " }"),
    ("(fn() { return ", " })"),
    ("try? { return ", " }"),
    ("try a catch { _ => return ", " }"),
    ("match a { _ => ", " }"),
    ("for a = ", ";; {}"),
    ("[for a in ", " => 1]"),
    ("fn g() { ", " }"),
    ("guard { ", "; 1 }"),
    ("∀ i : Int, ", ""),
]


@pytest.mark.parametrize(("opening", "closing"), NESTINGS)
def test_nesting_is_limited(opening, closing):
    assert statements(opening * 30 + "1" + closing * 30)
    with pytest.raises(ParseError, match=f"more than {MAX_NESTING} levels") as caught:
        statements(opening * 2000 + "1" + closing * 2000)
    assert not isinstance(caught.value.__context__, RecursionError)


@pytest.mark.parametrize("code", ["let a : " + "A[" * 2000, "let a : " + "() -> " * 2000, "let " + "Some(" * 2000])
def test_nesting_of_types_and_patterns_is_limited(code):
    with pytest.raises(ParseError, match="levels deep") as caught:
        statements(code)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    ("link", "last", "kind"),
    [
        ("if a { 1 } else ", "{}", tree.If),
        ("a + ", "a", tree.Binary),
        ("a && ", "a", tree.Binary),
        ("!", "a", tree.Unary),
    ],
)
def test_chains_are_not_nesting(link, last, kind):
    [chain] = statements(link * 3000 + last)
    assert sum(isinstance(node, kind) for node in tree.walk(chain)) == 3000


SAMPLES = [*map(in_function, STATEMENTS), *(code.encode() for code in DECLARATIONS)]
SCRAPS = [
    scrap.encode() for scrap in [*"(){}[]\"'\\\n\r;:,.~?#@|=→0", "\\{", "$|", "=>", "::", "fn ", "for ", "\ufeff"]
]
DAMAGE = st.tuples(st.integers(0, 200), st.integers(0, 200), st.sampled_from(SCRAPS) | st.binary(max_size=2))


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(st.sampled_from(SAMPLES), st.lists(DAMAGE, min_size=1, max_size=3))
def test_damaged_source_gives_a_tree_or_a_parse_error(source, damage):
    for place, length, scrap in damage:
        start = place % (len(source) + 1)
        source = source[:start] + scrap + source[start + (length if length > 150 else length % 4) :]
    try:
        file = parse(source)
    except ParseError as error:
        assert 0 <= error.offset <= len(source)
    else:
        assert all(0 <= node.start <= node.end <= len(source) for node in tree.walk(file))
