"""The solver's model on wasm: whole programs against the real compiler, and what may be proved there."""

import os
from collections import Counter

import pytest

from benchmarks.differential import model
from benchmarks.differential.comparison import AGREED, DIFFERED
from benchmarks.differential.compiled import PANIC, failures_of, module_of, plan_runner
from benchmarks.differential.programs import INPUTS, PACKAGE, generate
from profiles.moonbit.triage.solve.backend import may_lose_a_panic
from profiles.moonbit.typed.program import Program
from tests.support.solving import is_proved, questions, witnesses

SEED, COUNT = int(os.environ.get("WASM_SEED", "0")), int(os.environ.get("WASM_PROGRAMS", "150"))
# With 1 and 0, each of these returns on wasm although it seems to panic.
LOSING = [
    "let q = a / b; 1",
    "let q = a.to_int64() % b.to_int64(); if false { q.to_int() } else { 1 }",
    "let (q, r) = (a / b, 1); r",
    "match (a / b, a) { (_, r) => r }",
    "if (a / b) is _ { 1 } else { 2 }",
    "fn first(q : Int) { 1 }; first(a / b)",
    "let items = FixedArray::make(b - 1, 0); 1",
]
LOSERS = "".join(f"fn losing_{number}(a : Int, b : Int) -> Int {{ {body} }}\n" for number, body in enumerate(LOSING))


def test_the_model_agrees_with_generated_programs_or_abstains(monkeypatch):
    programs = [generate(SEED, number) for number in range(COUNT)]
    source = "".join(program.source() for program in programs) + LOSERS
    calls = [f"{program.name}{given}" for program in programs for given in INPUTS]
    calls += [f"losing_{number}(1, 0)" for number in range(len(LOSING))]
    tests = "".join(f'test {{ fail("=\\{{{call}}}") }}\n' for call in calls)  # a test tells its result by failing
    with plan_runner() as run:
        told = [each.message.rpartition("FAILED: =") for each in run(failures_of(source + tests, "wasm"))]
    results = iter([int(number) if found else PANIC for _, found, number in told])
    real = {program: [next(results) for _ in INPUTS] for program in programs}
    typed = Program(module_of(source, "wasm"))

    def is_doubted(name):
        return may_lose_a_panic(typed, typed.function(f"{PACKAGE}.{name}"))

    assert list(results) == [1] * len(LOSING)
    assert all(is_doubted(f"losing_{number}") for number in range(len(LOSING)))
    monkeypatch.setattr(model, "module_of", lambda code: module_of(code, "wasm"))
    asked = [program for program in programs if not is_doubted(program.name)]
    found = model.compare(asked, [real[program] for program in asked])
    print(Counter(each.outcome for each in found))
    assert [each for each in found if each.outcome == DIFFERED] == []
    assert sum(each.outcome == AGREED for each in found) > COUNT / 3


@pytest.mark.parametrize(
    ("body", "on_js", "on_wasm"),
    [
        ("if «b == 0 ⇒ false» { 0 } else { a / b }", True, False),
        ("if «b == -1 ⇒ false» { -a } else if b == 0 { 0 } else { a / b }", True, False),
        ("if «b == -1 ⇒ false» { 0 } else { a % b }", True, True),
        ("ignore(a / b); if b «> ⇒ >=» 0 { 1 } else { 2 }", False, True),
        ("let q = a / b; if b «> ⇒ >=» 0 { 1 } else { 2 }", False, False),
        ("ignore(careless(a, b)); if b «> ⇒ >=» 0 { 1 } else { 2 }", False, False),
        ("let q = a / TEN; if q «> ⇒ >=» b { q } else { b }", True, True),
    ],
)
def test_an_equivalence_holds_in_one_targets_arithmetic(body, on_js, on_wasm):
    helpers = "const TEN = 10\nfn careless(a : Int, b : Int) -> Int { let q = a / b; 1 }\n"
    source = f"{helpers}fn f(a : Int, b : Int) -> Int {{ {body} }}"
    assert [is_proved(questions(source, target)) for target in ("js", "wasm")] == [on_js, on_wasm]


def test_a_witness_may_be_a_trap():
    asked = questions("fn f(a : Int, b : Int) -> Int { if «b == 0 ⇒ false» { 0 } else { a / b } }", "wasm")
    assert {b.value for _, b in witnesses(asked)} == {0}
