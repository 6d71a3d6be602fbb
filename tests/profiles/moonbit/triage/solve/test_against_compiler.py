"""Each operation of the encoding, alone and on edge values, against the real compiler and the real Z3."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from benchmarks.differential.compiled import PANIC, failures_of, module_of, plan_runner
from benchmarks.differential.model import executed
from benchmarks.differential.programs import PACKAGE
from profiles.moonbit.triage.solve import script
from profiles.moonbit.triage.solve.execution import NEXT, STOP
from profiles.moonbit.typed.machine import INTEGERS, TARGETS
from profiles.moonbit.typed.program import Program
from tests.support.single_operations import TABLES, edges, literal, single_operations
from tests.support.solving import z3

SAMPLES = list(single_operations())
SOURCE = TABLES + "".join(sample.source for sample in SAMPLES)
PROGRAMS = {target: Program(module_of(SOURCE, target)) for target in TARGETS}


def inputs_of(sample):
    if sample.name.startswith("other"):
        return list(product([*range(-1, 8), 33, 42, 43], range(8)))
    first, second = sample.parameters
    return list(product(edges(first), edges(second) if "p1" in sample.body else [0]))


def encoded(target, sample, argument):
    program = PROGRAMS[target]
    return executed(program, program.function(f"{PACKAGE}.{sample.name}"), argument, seeks_witness=True)


def predicted(target, sample, values):
    smt, _, endings = encoded(target, sample, lambda smt, index, bits: smt.constant(values[index], bits))
    [way] = [way for way, state in endings.items() if state.guard is smt.true]
    return PANIC if way == STOP else INTEGERS[sample.result].wrap(endings[NEXT].values[0].value)


@pytest.fixture(scope="module", params=TARGETS)
def target(request):
    return request.param


@pytest.fixture(scope="module")
def predictions(target):
    return [(sample, {values: predicted(target, sample, values) for values in inputs_of(sample)}) for sample in SAMPLES]


def test_the_compiler_computes_what_the_encoding_predicts(target, predictions):
    tests = []
    for sample, results in predictions:
        rows = {values: result for values, result in results.items() if result != PANIC}
        columns = [*zip(*rows, strict=True), rows.values()] if rows else []
        types = [*sample.parameters, sample.result]
        arrays = [f"let c{i} : Array[{types[i]}] = {list(column)}\n" for i, column in enumerate(columns)]
        call = f"{sample.name}({', '.join(f'c{index}[i]' for index in range(len(sample.parameters)))})"
        if rows:
            check = f'if {call} != c{len(types) - 1}[i] {{ fail("row \\{{i}}") }}'
            tests.append(f'test "{sample.name}" {{\n{"".join(arrays)}for i in 0..<{len(rows)} {{ {check} }}\n}}\n')
        panicking = [values for values in results if values not in rows]
        for values in panicking[:3] + [values for values in panicking[3:] if values[1] == -1]:
            written = ", ".join(map(literal, sample.parameters, values))
            tests.append(f'test "panic {sample.name}" {{ ignore({sample.name}({written})) }}\n')
    with plan_runner() as run:
        assert run(failures_of(SOURCE + "".join(tests), target)) == ()
    results = [result for _, each in predictions for result in each.values()]
    assert len(results) > 5000 and results.count(PANIC) > 50


def disagreements(target, sample, results):
    smt, arguments, endings = encoded(target, sample, lambda smt, index, bits: smt.symbol((index,), bits))
    for values, result in results:
        fixed = [smt.equal(term, smt.constant(value, term.sort)) for term, value in zip(arguments, values, strict=True)]
        end = endings.get(STOP if result == PANIC else NEXT)
        agrees = end.guard if end else smt.false
        if result != PANIC:
            agrees = smt.both(agrees, smt.equal(end.values[0], smt.constant(result, end.values[0].sort)))
        yield smt.all([*fixed, smt.negated(agrees)])


def test_the_symbolic_form_predicts_the_same(target, predictions):
    chosen = ((sample, Random(0).sample(list(results.items()), 4)) for sample, results in predictions)
    formulas = [formula for sample, rows in chosen for formula in disagreements(target, sample, rows)]
    text = script.write([script.SatCheck(formula, 50_000_000) for formula in formulas])
    assert Counter(verdict for verdict, _ in script.read(z3(text), text)) == {"unsat": len(formulas)}
