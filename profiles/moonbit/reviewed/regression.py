"""A regression test from the shrunk input of a failed property, replayed on production in disposable checkouts."""

import posixpath
import re
from dataclasses import replace

from profiles.model.blob import Blob
from profiles.model.citations import cite
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.reviewed import HelperVerdict, Regression
from profiles.model.plan import Plan, both
from profiles.model.results import Built, Overlay, TestRun
from profiles.moonbit.reviewed.benches import GuardedToolchain
from profiles.moonbit.reviewed.helper_module import regression_test
from profiles.moonbit.reviewed.preparation import Preparation
from profiles.moonbit.reviewed.qualification import fault_of
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.typed.machine import INTEGERS
from profiles.mutation.verdicts import describe_halt

_NUMBER = re.compile(r"-?[0-9]{1,10}")
_INT_OR_TUPLE = re.compile(r"Int|\(Int(,Int)+\)")


def is_replayable(input_type: str, witness: str) -> bool:
    """Whether `witness` is an Int, or a tuple of them, of this type. Nothing else is ever put into a test."""
    shape, machine = "".join(input_type.split()), INTEGERS["Int"]
    return bool(
        _INT_OR_TUPLE.fullmatch(shape)
        and "Int" not in witness
        and _NUMBER.sub("Int", witness).replace(", ", ",") == shape
        and all(machine.low <= int(number) <= machine.high for number in _NUMBER.findall(witness))
    )


def replay_witness(
    prepared: Preparation, toolchain: GuardedToolchain, mutant: Mutant, helper: HelperVerdict
) -> Plan[Regression]:
    failed = [each for each in prepared.profile.properties if each.name in helper.witnesses]
    usable = [each for each in failed if is_replayable(each.input, helper.witnesses[each.name])]
    if not failed:
        return Regression(mutant.id, "unsupported", "No property test gave a witness.")
    if not usable:
        return Regression(
            mutant.id, "unsupported", "The witness is no Int or tuple of them.", helper.witnesses[failed[0].name]
        )
    witness = helper.witnesses[usable[0].name]
    name = f"regression_{mutant.id.removeprefix('m-')}_wbtest.mbt"
    code = regression_test(usable[0], f"{usable[0].name} holds for {witness}", witness)

    campaign, package = prepared.production, prepared.production.package_of(mutant)
    added = {posixpath.join(posixpath.dirname(mutant.path), name): code}
    module = campaign.module.with_files({**campaign.module.files, **added})
    tests = [found.test for found in declared_tests(module, package) if found.test.path in added]
    toolchain = toolchain.on(replace(toolchain.bench, module=module, added=added))

    def run(step: str, overlay: Overlay) -> Plan[tuple[tuple[str, ...], TestRun | str]]:
        built = yield from toolchain.build(f"{step}/build", overlay, [package], tests)
        if not isinstance(built, Built):
            return built.steps, f"It does not compile: {fault_of(built)}"
        ran = yield from toolchain.test(f"{step}/test", built, tests, prepared.profile.timeout_seconds, thorough=True)
        return (*built.steps, ran.step), describe_halt(ran.halt) if ran.halt else ran

    step = f"regression/{mutant.id}"
    (first_steps, pristine), (second_steps, mutated) = yield from both(
        run(f"{step}/pristine", {}), run(f"{step}/mutant", campaign.overlay(mutant))
    )
    steps = first_steps + second_steps
    if fault := _fault(pristine, mutated):
        return Regression(mutant.id, "failed", fault, witness, steps)
    assert isinstance(pristine, TestRun) and isinstance(mutated, TestRun)
    reason = "It passes on pristine source and fails on the mutant."
    cites = cite("pristine", pristine.rows) + cite("run", mutated.rows)
    return Regression(mutant.id, "replayed", reason, witness, steps, Blob.of(code), name, cites)


def _fault(pristine: TestRun | str, mutated: TestRun | str) -> str | None:
    if isinstance(pristine, str) or isinstance(mutated, str):
        return pristine if isinstance(pristine, str) else str(mutated)
    if pristine.failures:
        return "It fails on pristine source."
    return None if mutated.failures else "It passes on the mutant."
