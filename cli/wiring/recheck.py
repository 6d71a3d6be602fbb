"""`audit --recheck`: carries out the plan of a recheck with the auditor's own Why3 and Z3."""

from auditor.evidence import Evidence
from auditor.policy.terms import Examination
from auditor.second_runs.recheck import compare_recheck, recheck_plan
from cli.wiring.conduct import cores
from cli.wiring.safeguards import for_a_strangers_code
from cli.wiring.toolchains import ToolPaths
from collectors.executor import Executor
from collectors.moonbit.provers import prover_locators
from collectors.runner import carry_out
from collectors.source.snapshot import take_snapshot
from collectors.tools import Toolbox
from ledger.errors import ProofmarkError
from ledger.scratch import scratch_folder
from profiles.model.body import Body
from profiles.model.confinement import Strictness
from profiles.model.plan import Plan
from profiles.model.requests import Identified


def recheck_solvers(
    paths: ToolPaths, evidence: Evidence, found: Examination, strictness: Strictness | None = None
) -> None:
    if plan := recheck_plan(evidence, found):
        compare_recheck(evidence, run_provers(paths, plan, strictness), found)


def run_provers(paths: ToolPaths, plan: Plan[None], strictness: Strictness | None = None) -> list[Body]:
    """Gives the plan's requests, answers and facts."""
    provers = Toolbox(prover_locators(paths.why3, paths.solver))
    bodies: list[Body] = []
    with scratch_folder() as (scratch, _):
        (scratch / "empty").mkdir()
        nothing = take_snapshot(scratch / "empty", lambda _: False, salt=b"")
        with Executor(nothing, provers.paths, for_a_strangers_code(strictness)) as executor:
            carry_out(plan, executor, provers, cores(), bodies.extend)
    for message in (message for body in bodies if isinstance(body, Identified) for message in body.missing.values()):
        raise ProofmarkError(f"--recheck needs your own provers. {message}")
    return bodies
