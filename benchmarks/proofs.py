"""How many of the examples in moonbit-community/verified prove, and what the proof of a mutant costs.

Each command goes through the real collectors, one at a time. No MoonBit is compiled, so every mutant counts as viable.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from collectors.executor import Executor
from collectors.moonbit.provers import prover_locators
from collectors.runner import carry_out
from collectors.source.snapshot import take_snapshot
from collectors.tools import Toolbox
from profiles.model.body import Body
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.options import Options
from profiles.model.plan import Plan, identify
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.module import is_compiler_input
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.proof.chain import prove_packages
from profiles.moonbit.proof.why3 import TOOLS
from profiles.moonbit.typed import form
from profiles.moonbit.typed.program import Program


def main(root: Path, folders: Sequence[str]) -> None:
    snapshot = take_snapshot(root, is_compiler_input, salt=b"")
    campaign, _ = take_inventory(MutationProfile(), Options(platform=""), snapshot.source)
    program, toolbox = Program(campaign.module), Toolbox(prover_locators())

    def measured(packages: list[str], mutants: list[Mutant]) -> tuple[list[Body], float]:
        def plan() -> Plan[None]:
            yield from identify("tools", *TOOLS)
            yield from prove_packages(program, packages, mutants)

        bodies: list[Body] = []
        started = time.perf_counter()
        with Executor(snapshot, toolbox.paths) as site:
            carry_out(plan(), site, toolbox, 1, bodies.extend)
        return bodies, time.perf_counter() - started

    def has_loop(mutant: Mutant) -> bool:
        signature = program.enclosing(mutant.path, mutant.offset)
        body = program.function(signature.name).body if signature else None
        return body is not None and any(isinstance(node, form.Loop) for node in form.walk(body))

    for folder in folders:
        packages = [name for name in campaign.packages if f"/{folder}/" in f"{name}/"]
        bodies, pristine_seconds = measured(packages, [])
        proofs = [body for body in bodies if isinstance(body, FunctionProof)]
        failed = [proof for proof in proofs if proof.proof != "PROVED"]
        whole = {proof.function.rpartition(".")[0] for proof in proofs} - {
            p.function.rpartition(".")[0] for p in failed
        }
        print(f"{folder}: {len(whole)} of {len(packages)} programs prove, in {pristine_seconds:.1f} s")
        print(f"  {len(proofs) - len(failed)} of {len(proofs)} functions and lemmas")
        for proof in failed:
            print(f"  {proof.function.rpartition('/')[2]}: {proof.reason}")

        proved = [name for name in packages if name in whole]
        mutants = [mutant for mutant in campaign.mutants if campaign.package_of(mutant) in proved]
        for title, loops, stride in (("loop-free", False, 1), ("with loops, every third", True, 3)):
            chosen = [mutant for mutant in mutants if has_loop(mutant) == loops][::stride]
            bodies, seconds = measured(sorted({campaign.package_of(mutant) for mutant in chosen}), chosen)
            labels = Counter(body.proof for body in bodies if isinstance(body, MutantProof))
            if labels:
                each = seconds / labels.total()
                print(
                    f"  {title}: {labels.total()} mutants, {each:.3f} s each with the pristine proofs; {dict(labels)}"
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a clone of that repository")
    parser.add_argument("folders", nargs="*", default=["examples/demos", "examples/finance"], help="folders in it")
    arguments = parser.parse_args()
    main(arguments.root, arguments.folders)
