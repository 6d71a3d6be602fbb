"""The linker drops an unused top-level value with its side effects. The default mode must not keep it."""

import pytest

from profiles.moonbit.module import load_module
from profiles.moonbit.toolchains.embedded.units import shares_one_program
from tests.support.exact_mode import built_alone, steps_of
from tests.support.running import campaign, write_module

FILES = {
    "a.mbt": """let total : Ref[Int] = { val: 0 }
fn add(n : Int) -> Int { total.val += n; n }
let for_the_white_box : Int = add(1 + 1)
let only_in_a_condition : Int = add(10)
pub fn read() -> Int { if only_in_a_condition is 10 { total.val } else { total.val } }
""",
    "a_wbtest.mbt": "test { ignore(for_the_white_box) }\n",
    "a_test.mbt": "test { assert_eq(read(), 10) }\n",
}


def test_a_suite_starts_with_only_the_values_that_it_links(tmp_path):
    run = campaign(write_module(tmp_path / "module", FILES), "--no-triage")
    assert [(mutant["replacement"], mutant["outcome"]) for mutant in run.report["mutants"]] == [
        ("-", "SURVIVED"),
        ("true", "KILLED"),
        ("false", "KILLED"),
    ]


COUNTER = "let total : Ref[Int] = { val: 0 }\nfn add(n : Int) -> Int { total.val += n; n }\n"
ONLY_CONDITIONS = {"proofmark.toml": 'operators = ["condition"]'}


def test_a_mutant_keeps_its_switch_where_other_code_links_the_value_too(tmp_path):
    code = """let in_two : Int = add(1)
    let é_in_one : Int = add(10)
    fn first() -> Int { if in_two is 1 { 0 } else { 5 } }
    fn second() -> Int { in_two }
    fn only() -> Int { if é_in_one is 10 { 0 } else { 0 } }
    test { assert_eq(first() + second() + only() + total.val, 12) }
    """
    run = campaign(write_module(tmp_path / "module", {"a.mbt": COUNTER + code} | ONLY_CONDITIONS), "--no-triage")
    assert list(run.outcomes.values()) == ["SURVIVED", "KILLED", "KILLED", "KILLED"]
    assert built_alone(run) == set(list(run.outcomes)[2:])


@pytest.mark.parametrize("use", ["dead", "{ ignore(dead); 0 }"])
def test_a_switch_in_dead_code_links_no_value_for_the_other_mutants(tmp_path, use):
    code = f"""let dead : Int = add(1)
    fn never() -> Int {{ if false {{ {use} }} else {{ 0 }} }}
    fn other() -> Int {{ if never() is 0 {{ 0 }} else {{ 0 }} }}
    fn plain(n : Int) -> Int {{ if n is 0 {{ 0 }} else {{ total.val }} }}
    test {{ assert_eq(other() + plain(0), 0) }}
    """
    run = campaign(write_module(tmp_path / "module", {"a.mbt": COUNTER + code} | ONLY_CONDITIONS), "--no-triage")
    mutant = run.mutant("plain", "n is 0", "false")
    assert (mutant["outcome"], mutant["id"] in built_alone(run)) == ("SURVIVED", False)
    assert "switched/rebuild/1" in steps_of(run)


LOG = "let log : Array[Int] = []\n"
HASHED = "struct A { n : Int }\nimpl Hash for A with hash_combine(a, hasher) { log.push(1) }\n"


@pytest.mark.parametrize(
    ("code", "shares"),
    [
        ("fn f() -> Int { 1 }\nlet a : Int = f()", True),
        ("let log : Array[Int] = Array::new()\nfn f() -> Unit { log.push(1) }", True),
        ("let log : Array[Int] = []\nlet a : Int = { log[0] = 1; 2 }", False),
        (
            "let log = [1]\nfn T::g() -> Unit { log.clear() }\nfn f() -> Unit { T::g() }\nlet a : Unit = f()",
            False,
        ),
        ('extern "js" fn f() -> Int = "() => globalThis.n++"\nlet a : Int = f()', False),
        ('extern "js" fn f() -> Bool = "() => process.platform === \'win32\'"\nlet a : Bool = f()', True),
        ('let a : Unit = @env.set_env_var("a", "b")', False),
        ("let t : FixedArray[Int] = [1]\nlet a : Int = { let mut n = 0; t.each(x => n += x); n }", True),
        (LOG + "fn A::new() -> Int { log.push(1); 1 }\nfn B::new() -> Int { 1 }\nlet a : Int = B::new()", True),
        (LOG + "fn A::new() -> Int { log.push(1); 1 }\ntype B = A\nlet a : Int = B::new()", False),
        (LOG + "fn A::g(self : A) -> Unit { log.push(1) }\nlet a : Unit = make().g()", False),
        (LOG + "#as_free_fn\nfn A::g() -> Unit { log.push(1) }\nlet a : Unit = g()", False),
        (LOG + "#alias(h)\nfn g() -> Unit { log.push(1) }\nlet a : Unit = h()", False),
        (LOG + "impl Default for A with default() { log.push(1) }\nlet a : A = Default::default()", False),
        (LOG + HASHED + "let a : Bool = Set([{ n: 1 }]).is_empty()", False),
        (LOG + HASHED + "let a : Bool = Set([A::make()]).is_empty()", False),
        (LOG + "enum A { One }\nimpl Hash for A with hash(a) { log.push(1) }\nlet a : Set = Set([One])", False),
        (LOG + "fn A::new() -> A { log.push(1) }\nlet a : Unit = ignore(A())", False),
        (LOG + "fn A::other() -> A { log.push(1) }\nlet a : Unit = ignore(A())", True),
        (LOG + "fn A::g() -> Unit { log.push(1) }\nusing @m { type A as B }\nlet a : Unit = B::g()", False),
        (LOG + "fn A::g() -> Unit { log.push(1) }\n#alias(B)\nstruct A {}\nlet a : Unit = B::g()", False),
        (LOG + "fn A::g() -> Unit { log.push(1) }\nstruct B {}\nlet a : Unit = B::g()", True),
        (LOG + "fn g(self : A) -> Unit { log.push(1) }\nlet a : Unit = make().g()", False),
        (LOG + "fn g(n : Int) -> Unit { log.push(1) }\nlet a : Unit = make().g()", True),
        (LOG + "fn iter(self : A) -> Unit { log.push(1) }\nlet a : Unit = for x in (make() : A) { }", False),
        (LOG + "fn A::iter(self : A) -> Unit { log.push(1) }\nlet a : Unit = for x in (make() : A) { }", False),
        (LOG + "fn A::g(self : A) -> Unit { log.push(1) }\nlet a : A = make()", True),
        (LOG + "impl Add for A with add(a, b) { log.push(1) }\nlet a : Int = make() + make()", False),
        (LOG + "let a : Array[Int] = log", True),
        ("let a : Double = @math.cos(1)", True),
        (LOG + HASHED + "let a : Bool = Set([1]).is_empty()", True),
        (LOG + '#cfg(target="native")\nlet a : Unit = log.push(1)', True),
    ],
)
def test_suites_share_a_program_unless_a_value_may_act_on_shared_state(code, shares):
    module = load_module({"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": code.encode()}, "js", "")
    assert shares_one_program(module, module.packages["u/m"]) == shares
