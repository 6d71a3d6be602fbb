"""The linker drops an unused top-level value with its side effects. The default mode must not keep it."""

import pytest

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


@pytest.mark.parametrize(("use", "is_alone"), [("dead", False), ("{ ignore(dead); 0 }", True)])
def test_a_switch_in_dead_code_links_no_value_for_the_other_mutants(tmp_path, use, is_alone):
    """Where the value's result is ignored, the linked program does not show which code uses it."""
    code = f"""let dead : Int = add(1)
    fn never() -> Int {{ if false {{ {use} }} else {{ 0 }} }}
    fn other() -> Int {{ if never() is 0 {{ 0 }} else {{ 0 }} }}
    fn plain(n : Int) -> Int {{ if n is 0 {{ 0 }} else {{ total.val }} }}
    test {{ assert_eq(other() + plain(0), 0) }}
    """
    run = campaign(write_module(tmp_path / "module", {"a.mbt": COUNTER + code} | ONLY_CONDITIONS), "--no-triage")
    mutant = run.mutant("plain", "n is 0", "false")
    assert (mutant["outcome"], mutant["id"] in built_alone(run)) == ("SURVIVED", is_alone)
    assert ("switched/rebuild/1" in steps_of(run)) != is_alone
