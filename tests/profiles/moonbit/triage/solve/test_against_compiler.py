"""The encoding against the real compiler, on seeded random programs.

The encoding predicts each call, Z3 confirms that the symbolic form says the same, and the predictions become the tests
of one real campaign. It starts only if they all hold, and no mutant that they kill may be proved equivalent.
"""

from collections import Counter
from itertools import product
from random import Random

import msgspec
import pytest

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.triage.solve import ask, calls, rules, script
from profiles.moonbit.triage.solve.alignment import Numbering
from profiles.moonbit.triage.solve.endings import observe
from profiles.moonbit.triage.solve.execution import NEXT, STOP, Execution
from profiles.moonbit.typed.machine import INTEGERS
from tests.support.random_programs import PRELUDE, Writer, edges, literal, number, single_operations
from tests.support.running import campaign, write_module
from tests.support.solving import PACKAGE, is_proved, program_of, z3

SINGLE = list(single_operations())
RANDOM = [Writer(seed, has_loops=seed % 2).sample(f"random_{seed}") for seed in range(40)]
MUTATED = RANDOM[:4]
SOURCE = PRELUDE + "".join(("" if each in MUTATED else "#turtles.skip\n") + each.source for each in SINGLE + RANDOM)
PROGRAM = program_of(SOURCE)
NO_EDIT = Mutant("m", "a.mbt", 0, 0, 1, 1, "", "", "", "")
PANIC = None


def inputs_of(sample):
    random = Random(sample.name)
    if sample in RANDOM:
        return [tuple(number(random, type) for type in sample.parameters) for _ in range(12)]
    if sample.name.startswith("other"):
        return list(product([*range(-1, 8), 33, 42, 43], range(8)))
    first, second = sample.parameters
    return list(product(edges(first), edges(second) if "p1" in sample.body else [0]))


def encoded(sample, argument, seeks_witness):
    """The run, its arguments and how it ended."""
    function = PROGRAM.function(f"{PACKAGE}.{sample.name}")
    execution = Execution(PROGRAM, Numbering(NO_EDIT, function), function, rules.rule, seeks_witness=seeks_witness)
    arguments = [argument(execution.smt, index, INTEGERS[type].bits) for index, type in enumerate(sample.parameters)]
    for parameter, term in zip(function.parameters, arguments, strict=True):
        execution.bind(parameter, term)
    _, outcome = observe(execution, lambda: calls.body_of(execution, function.body, INTEGERS[sample.result].bits))
    return execution.smt, arguments, outcome


def predicted(sample, values):
    smt, _, outcome = encoded(sample, lambda smt, index, bits: smt.constant(values[index], bits), True)
    [way] = [way for way, state in outcome.items() if state.guard is smt.true]
    return {STOP: lambda: PANIC, NEXT: lambda: INTEGERS[sample.result].wrap(outcome[NEXT].values[0].value)}[way]()


@pytest.fixture(scope="module")
def predictions():
    return [(sample, {values: predicted(sample, values) for values in inputs_of(sample)}) for sample in SINGLE + RANDOM]


@pytest.fixture(scope="module")
def real_run(predictions, tmp_path_factory):
    tests = []
    for sample, results in predictions:
        rows = {values: result for values, result in results.items() if result is not PANIC}
        columns = [*zip(*rows, strict=True), rows.values()] if rows else []
        types = [*sample.parameters, sample.result]
        arrays = [f"let c{i} : Array[{types[i]}] = {list(column)}\n" for i, column in enumerate(columns)]
        call = f"{sample.name}({', '.join(f'c{index}[i]' for index in range(len(sample.parameters)))})"
        if rows:
            check = f'if {call} != c{len(types) - 1}[i] {{ fail("row \\{{i}}") }}'
            tests.append(f'test "{sample.name}" {{\n{"".join(arrays)}for i in 0..<{len(rows)} {{ {check} }}\n}}\n')
        for values in [values for values in results if values not in rows][:3]:
            written = ", ".join(map(literal, sample.parameters, values))
            tests.append(f'test "panic {sample.name}" {{ ignore({sample.name}({written})) }}\n')
    root = write_module(tmp_path_factory.mktemp("encoding"), {"a.mbt": SOURCE, "a_wbtest.mbt": "".join(tests)})
    return campaign(root, "--no-triage")


def test_the_compiler_computes_what_the_encoding_predicts(predictions, real_run):
    assert real_run.report["status"] == "complete", real_run.report["reason"]
    results = [result for _, each in predictions for result in each.values()]
    assert len(results) > 5000 and results.count(PANIC) > 50


def disagreement(sample, results, seeks_witness):
    """For a proof, which abstracts loops, only that the real result is among those allowed."""
    smt, arguments, outcome = encoded(sample, lambda smt, index, bits: smt.symbol((index,), bits), seeks_witness)
    for values, result in results:
        fixed = [smt.equal(term, smt.constant(value, term.sort)) for term, value in zip(arguments, values, strict=True)]
        end = outcome.get(STOP if result is PANIC else NEXT)
        agrees = end.guard if end else smt.false
        if result is not PANIC:
            agrees = smt.both(agrees, smt.equal(end.values[0], smt.constant(result, end.values[0].sort)))
        yield smt.all([*fixed, smt.negated(agrees) if seeks_witness else agrees])


def verdicts(formulas, steps=50_000_000):
    text = script.write([script.SatCheck(formula, steps) for formula in formulas])
    return Counter(verdict for verdict, _ in script.read(z3(text), text))


def test_the_symbolic_form_predicts_the_same(predictions):
    chosen = ((sample, Random(0).sample(list(results.items()), 4)) for sample, results in predictions)
    formulas = [formula for sample, rows in chosen for formula in disagreement(sample, rows, True)]
    assert verdicts(formulas) == {"unsat": len(formulas)}


def test_the_abstraction_for_proofs_allows_what_really_happens(predictions):
    chosen = ((sample, list(results.items())[:2]) for sample, results in predictions if sample in RANDOM)
    found = verdicts([formula for sample, rows in chosen for formula in disagreement(sample, rows, False)], 300_000)
    assert found["sat"] > 60 and not found["unsat"]


def test_no_killed_mutant_is_proved_equivalent(real_run):
    proved = {"KILLED": [], "SURVIVED": []}
    for row in real_run.report["mutants"][::2]:
        if row["outcome"] in proved:
            mutant = msgspec.convert({name: row[name] for name in Mutant.__struct_fields__}, Mutant)
            proved[row["outcome"]].append(is_proved(ask(PROGRAM, mutant)))
    assert len(proved["KILLED"]) > 30 and not any(proved["KILLED"])
    assert any(proved["SURVIVED"])
