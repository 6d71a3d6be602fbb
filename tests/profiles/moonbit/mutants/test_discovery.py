import pytest

from profiles.model.reading import SettingsError
from profiles.model.settings.mutation import DEFAULT_GROUPS, TURTLES_DEFAULT_GROUPS
from profiles.moonbit.mutants.discovery import INACTIVE, discover, mutant_id
from profiles.moonbit.mutants.operators import GROUPS
from profiles.moonbit.mutants.turtles_config import parse_turtles_config
from profiles.moonbit.syntax import parse
from profiles.mutation.inventory import SKIPPED


def found(text, groups=DEFAULT_GROUPS):
    source = text.encode()
    return discover("src/a.mbt", source, parse(source), groups, "js", "")


def edits(text, groups=DEFAULT_GROUPS):
    return [f"{mutant.original} -> {mutant.replacement}" for mutant in found(text, groups).mutants]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("a * b + c / d % e", ["+ -> -", "* -> /", "/ -> *"]),
        ("a == b && c != d || e", ["|| -> &&", "&& -> ||", "== -> !=", "!= -> =="]),
        ("(a < b, a >= b)", ["< -> >", "< -> <=", ">= -> <", ">= -> >"]),
        ("(a > b, a <= b)", ["> -> <", "> -> >=", "<= -> >", "<= -> <"]),
        ("(-a, +a, !a, -(1))", ["- -> +", "- -> +"]),
        ("(-1, -1L, -1.5)", []),
        ("(-1N, -1.5F, 1N)", ["- -> +", "- -> +"]),
        ("if (a) { true } else if b {}", ["(a) -> true", "(a) -> false", "true -> false", "b -> true", "b -> false"]),
        ("while a { guard b; c += 1 }", []),
        ("match a { true | -1N => 0; { false: _ } if a - b => 1 }", ["- -> +"]),
        ("{ true: false }", ["false -> true"]),
        ('"a + \\{b + c}" // d + e', []),
        ("for i = 0; ; { proof_assert a > b } where { proof_invariant: a > b }", []),
    ],
)
def test_edits_come_outer_node_first(code, expected):
    assert edits(f"fn f() -> T {{\n{code}\n}}") == expected


def test_a_chain_of_logical_operators_is_met_left_to_right_and_a_sum_right_to_left():
    columns = [mutant.column for mutant in found("let v = (a && b && c, a + b + c)").mutants]
    assert columns == [12, 17, 29, 25]


def test_an_edit_that_changes_nothing_or_repeats_another_is_dropped():
    source = "let v = if true { 1 } else { 2 }"
    assert [(mutant.group, mutant.replacement) for mutant in found(source).mutants] == [("condition", "false")]
    assert [mutant.group for mutant in found(source, ["literal"]).mutants] == ["literal"]


def test_boundary_is_our_default_and_not_turtles():
    assert edits("let v = a < b", TURTLES_DEFAULT_GROUPS) == ["< -> >"]


@pytest.mark.parametrize(
    ("source", "replacements"),
    [
        ("fn f() -> Int64 { g() }", ["0", "1", "-1"]),
        ("fn f() -> Byte { g() }", ["0", "1"]),
        ("fn f() -> Bool raise { g() }", ["true", "false"]),
        ("fn f() -> Float { g() }", ["0.0", "1.0"]),
        ("fn f() -> String { g() }", ['""', '"xyzzy"']),
        ("fn f() -> T? { g() }", ["None"]),
        ("fn f() -> FixedArray[T] { g() }", ["[]"]),
        ("fn f() -> Map[K, V] { g() }", ["{}"]),
        ("fn init { g() }", ["()"]),
        ("trait T { m(Self) -> UInt }\nimpl T for A with m(self) { g() }", ["0", "1"]),
        ("trait T { async m(Self) -> UInt }\nimpl T for A with m(self) { g() }", []),
        ("fn f() -> @p.Int { g() }", []),
        ("fn f() -> (Int, Int) { g() }", []),
        ("async fn f() -> Int { g() }", []),
        ('extern "js" fn f() -> Int = "() => 1"', []),
        ("fn f() -> Int { -5 }", []),
        ("fn f() -> T? { None }", []),
        ("fn f() -> Unit {}", []),
    ],
)
def test_bodies_follow_the_result_type(source, replacements):
    assert [mutant.replacement for mutant in found(source, ["body"]).mutants] == replacements


def test_a_body_runs_from_its_first_statement_to_its_last():
    source = "fn f(on? : Bool = true) -> Unit where { proof_require: true } {\n  // why\n  let a = g()\n  h(a) // so\n}"
    assert edits(source, GROUPS) == ["let a = g()\n  h(a) -> ()", "true -> false"]


def test_tests_proofs_and_derive_options_have_no_mutants():
    source = "test { a + b }\npredicate p() { a > b }\nlemma l() { a > b }\nstruct S {} derive(ToJson(a=true))"
    result = found(source, GROUPS)
    assert (result.mutants, result.left_out) == ([], {})


def test_each_mutant_names_its_function():
    source = """
        let value = a + b
        const LIMIT = A + B
        fn plain() -> T { fn inner() { a + b } }
        fn Stack::push() -> T { a + b }
        impl[X] Add for @p.Pair[X] with add(a, b) { a + b }
        impl Add with twice(a) { a + a }
        impl Add for (A,  B) with add(a, b) { a + b }
    """
    names = [mutant.function for mutant in found(source).mutants]
    assert names == ["value", "LIMIT", "plain", "Stack::push", "Pair::add", "Add::twice", "(A, B)::add"]


def test_what_is_left_out_is_counted():
    result = found("""
        #turtles.skip
        let attribute = a + b
        //  turtles: skip
        let before = a + b
        fn inside() -> T {
          a + b // turtles: skip
        }
        // turtles: skip it later
        /// turtles: skip
        let loose = "// turtles: skip" + b
        #cfg(target="native")
        let elsewhere = a < b
        #cfg(target="js")
        let here = a + b
        // turtles: skip
    """)
    assert [mutant.function for mutant in result.mutants] == ["loose", "here"]
    assert result.left_out == {SKIPPED: 3, INACTIVE: 2}


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_offsets_count_bytes_and_columns_count_scalars(start, newline):
    text = f'{start}// → \u2028{newline}let n = "é漢😀".length() + 1'
    [mutant] = found(text).mutants
    assert (mutant.line, mutant.column, mutant.offset) == (2, 24, text.encode().index(b"+"))
    assert mutant.applied_to(text.encode()) == text.replace("+", "-").encode()
    assert mutant.id == mutant_id("src/a.mbt", mutant.offset, mutant.end, "+", "-", "arithmetic")


def test_the_id_is_fnv1a_of_the_fields():
    assert mutant_id("é.mbt", 10, 11, "+", "-", "arithmetic") == "m-39d5375e9525f4eb"


def test_a_long_chain_needs_no_recursion():
    assert len(found("let v = " + "a + " * 3000 + "a").mutants) == 3000


def test_turtles_config_selects_by_substring():
    config = parse_turtles_config(b'\xef\xbb\xbfinclude = ["src/", "*.mbt"] # a comment\r\nexclude = ["gen"]')
    assert [config.selects(path) for path in ("a/src/b.mbt", "src/agenda.mbt", "b.mbt")] == [True, False, False]
    assert config.operators is None
    assert parse_turtles_config(b"").selects("b.mbt")


def test_turtles_config_knows_the_other_spellings_of_groups():
    assert parse_turtles_config(b'operators = ["bodies", "boolean-logic", "body"]').operators == ("body", "boolean")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'operators = ["boundry"]', "unknown group 'boundry'. Did you mean"),
        (b"includes = []", "unknown key"),
        (b'include = "src"', "expected a list"),
        (b"include = []\ninclude = []", "line 2"),
    ],
)
def test_turtles_config_names_the_mistake(data, message):
    with pytest.raises(SettingsError, match=f"turtles.toml: .*{message}"):
        parse_turtles_config(data)
