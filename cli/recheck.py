"""`audit --recheck`: carries out the plan of a recheck with the auditor's own Why3 and Z3."""

import os

from auditor.evidence import Evidence
from auditor.recheck import compare_recheck
from auditor.rules import is_prover_command
from auditor.terms import Examination
from cli.toolchains import ToolPaths
from collectors.provers import prover_locators
from collectors.runner import carry_out
from collectors.scratch import scratch_folder
from collectors.site import Site
from collectors.snapshot import take_snapshot
from collectors.tools import Toolbox
from ledger.errors import ProofmarkError
from profiles.body import Body
from profiles.campaigns import is_moonbit
from profiles.plan import Plan
from profiles.recheck import plan_recheck, rests_on_solver
from profiles.requests import Identified


def recheck_solvers(paths: ToolPaths, evidence: Evidence, found: Examination) -> None:
    claims = [claim.body for claim in evidence.claims.values()]
    requests = (request.body for request in evidence.requests.values())
    used_provers = any(map(rests_on_solver, claims)) or any(map(is_prover_command, requests))
    if not (evidence.source and is_moonbit(evidence.started.profile) and used_provers):
        found.checked.append("There was nothing to recheck: the run did not use Why3 or Z3.")
        return
    compare_recheck(evidence, run_provers(paths, plan_recheck(evidence.started, evidence.source, claims)), found)


def run_provers(paths: ToolPaths, plan: Plan[None]) -> list[Body]:
    """Gives the plan's requests, answers and facts."""
    provers = Toolbox(prover_locators(paths.why3, paths.solver))
    bodies: list[Body] = []
    with scratch_folder() as (scratch, _):
        (scratch / "empty").mkdir()
        with Site(take_snapshot(scratch / "empty", lambda _: False, salt=b""), provers.paths) as site:
            carry_out(plan, site, provers, os.cpu_count() or 1, bodies.extend)
    for message in (message for body in bodies if isinstance(body, Identified) for message in body.missing.values()):
        raise ProofmarkError(f"--recheck needs your own provers. {message}")
    return bodies
