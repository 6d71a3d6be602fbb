"""Proofs under a faulty model, with the real compiler to put them to the test."""

import re
from unittest.mock import patch

from msgspec.structs import replace

from collectors.executor import Executor
from collectors.moonbit.provers import prover_locators
from profiles.model.blob import Blob
from profiles.model.facts.mutation import Verdict
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.contract_tests.tester import tester_on
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.proof.plan import prove, require_provers
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from tests.support.proving import Proofs
from tests.support.running import drive, write_module


def credulous_solver():
    """Within it, Z3 proves each function named `false_…`, and its mutants: correct, ending, and with one result."""
    run = Executor.run

    def proving(site, command):
        result = run(site, command)
        is_asked = command.argv[0] == "{z3}" and command.step.endswith(("/correct", "/terminates", "/one_result"))
        if is_asked and re.search(r'^;; Goal "?false_', command.overlay["task.smt2"].text, re.MULTILINE):
            return replace(result, stdout=Blob.of(b"unsat\n" + result.stdout.data.partition(b"\n")[2]))
        return result

    return patch.object(Executor, "run", proving)


def proved_and_tested(root, code, logic, mutated):
    """The proof step alone. Every mutant of the functions in `mutated` counts as viable."""
    write_module(root, {"code.mbt": code, "logic.mbtp": logic})
    mutants = []

    def plan(source):
        campaign, _ = take_inventory(MutationProfile(), Options(platform=""), source)
        mutants.extend(campaign.mutants)
        verdicts = {each.id: Verdict(each.id, "SURVIVED", "", ()) for each in mutants if each.function in mutated}
        toolchain = yield from identify_embedded(Bench(campaign.module, False, False, campaign.profile.memory_mib))
        yield from require_provers(campaign)
        return (yield from prove(campaign, verdicts, tester_on(toolchain)))

    proofs, bodies = drive(plan, root, prover_locators())
    return Proofs(tuple(mutants), proofs, bodies)
