"""`audit --recheck`: the evidence's own plan once more, with only Why3 and Z3 really run.

The plan lowers the stored source again, so the provers get nothing but what this Proofmark and this Why3 have made.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from auditor.evidence import Evidence
from auditor.facts import Facts
from auditor.recheck import compare_recheck
from auditor.rules import identified_tools, is_prover_command
from auditor.terms import Examination
from cli.runs import LEDGER_NAME
from cli.toolchains import ToolPaths
from collectors.collection import new_run_id
from collectors.provers import prover_locators
from collectors.runner import carry_out
from collectors.scratch import scratch_folder
from collectors.site import Site
from collectors.snapshot import take_snapshot
from collectors.tools import Toolbox
from ledger.errors import ProofmarkError
from ledger.store import Writer
from ledger.verify import open_ledger
from profiles.blob import Blob
from profiles.body import Body, Fact, to_entry
from profiles.campaigns import is_moonbit, plan_of
from profiles.requests import Command, Identified, Identify, Result

_NOT_RUN = "A recheck runs only Why3 and Z3."


def recheck_solvers(paths: ToolPaths, evidence: Evidence, derived: Facts, found: Examination) -> None:
    requests = (request.body for request in evidence.requests.values())
    if not (evidence.source and is_moonbit(evidence.started.profile) and any(map(is_prover_command, requests))):
        found.checked.append("There was nothing to recheck: the run did not use Why3 or Z3.")
        return
    locators = prover_locators(paths.why3, paths.solver)
    provers = Toolbox(locators)
    own = provers.identify(Identify("recheck", tuple(name for name in locators if name in identified_tools(evidence))))
    for message in own.missing.values():
        raise ProofmarkError(f"--recheck needs your own provers. {message}")
    with scratch_folder() as (scratch, _):
        path, nothing = scratch / LEDGER_NAME, scratch / "empty"
        nothing.mkdir()
        with (
            Writer.create(path, Ed25519PrivateKey.generate(), new_run_id()) as writer,
            Site(take_snapshot(nothing, lambda _: False, salt=b""), provers.paths) as site,
        ):
            workers = _OnlyProvers(evidence, site)

            def commit(bodies: Sequence[Body]) -> None:
                if entries := [to_entry(body) for body in bodies if workers.admit(body)]:
                    writer.append(entries)

            writer.append([to_entry(own)])
            plan = plan_of(evidence.started, evidence.source)
            carry_out(plan, workers, _RecordedTools({}, evidence=evidence), os.cpu_count() or 1, commit)
            writer.seal()
        with open_ledger(path) as second:
            compare_recheck(evidence, derived, second, found)


@dataclass(kw_only=True)
class _RecordedTools(Toolbox):
    """Looks for no program that the ledger names."""

    evidence: Evidence

    def identify(self, request: Identify) -> Identified:
        tools = identified_tools(self.evidence)
        known = {name: tools[name].body for name in request.names if name in tools}
        return Identified(request.step, known, {name: _NOT_RUN for name in request.names if name not in tools})


@dataclass
class _OnlyProvers:
    evidence: Evidence
    site: Site
    # What the signer's tools wrote, such as a native toolchain's goals. An SMT-LIB script can write any file.
    _signers_files: set[Blob] = field(default_factory=set)
    _run_here: set[str] = field(default_factory=set)

    def run(self, command: Command) -> Result:
        if command.step in self._run_here:
            return self.site.run(command)
        answer = self.evidence.answers.get(command.step)
        if answer and isinstance(answer.body, Result) and self.evidence.requests[command.step].body == command:
            if command.argv[0] != "{node}":  # it writes no goals, and one planted in its output must not escape
                self._signers_files.update(answer.body.files.values())
            return answer.body
        silence = Blob.of(b"")
        return Result(
            step=command.step,
            request=command.hash,
            executable=None,
            input_tree="",
            exit_code=None,
            error=_NOT_RUN,
            seconds=0,
            stdout=silence,
            stderr=silence,
        )

    def cancel(self) -> None:
        self.site.cancel()

    def admit(self, body: Body) -> bool:
        """Whether this belongs in the second ledger. A command is run only if it was admitted."""
        if isinstance(body, Command) and self._may_run(body):
            self._run_here.add(body.step)
        return body.step in self._run_here if isinstance(body, Command | Result) else isinstance(body, Fact)

    def _may_run(self, command: Command) -> bool:
        is_apart = command.checkout == "empty" and not command.passed
        is_own = self._signers_files.isdisjoint((*command.overlay.values(), *command.inputs.values()))
        return is_prover_command(command) and is_apart and is_own
