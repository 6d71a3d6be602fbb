"""Why a second run may differ from the evidence though the signer was honest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from auditor.confinement import Held, held_commands
from auditor.evidence import Evidence
from auditor.releases.corrections import corrections_of
from auditor.tools import identified_tools, is_known
from profiles.kinds import kind_of
from profiles.model.confinement import GUARDS
from profiles.model.phrases import some
from profiles.model.settings.profile import runs_any_program

_PARTS_OF_PROOFMARK = ("driver", "why3_config", "why3_driver", "why3_prelude")
_FOREIGN_CODE = re.compile(rb'extern\s+"js"')  # without it, embedded tests have no way to the network


def of_confinement(evidence: Evidence, yours: Collection[Held]) -> list[str]:
    """The excuse of commands that were held otherwise than the signer's. A program may hide that it was stopped."""
    stored = evidence.source.contents.values() if evidence.source else ()
    if not (
        runs_any_program(evidence.started.profile, evidence.started.options)
        or any(_FOREIGN_CODE.search(blob.data) for blob in stored)
    ):
        return []
    signers = {held.guards for held in held_commands(evidence)}
    if not (yours and signers - {held.guards for held in yours}):
        return []
    same = next((name for name, guards in GUARDS.items() if guards in signers), "none")
    return [f"the commands were confined otherwise than the signer's (--confinement {same} runs them alike)"]


@dataclass(frozen=True)
class Excuses:
    evidence: Evidence
    other_tools: Sequence[str]  # the auditor's tools whose hash is not the signer's
    handicaps: Sequence[str]  # what else the second run lacked

    @cached_property
    def of_any_difference(self) -> list[str]:
        tools = [name for name in self.other_tools if name not in self._earlier_parts]
        if not tools:
            return list(self.handicaps)
        return [*self.handicaps, f"your {some(tools)} has another hash than the signer's"]

    def of_contradiction(self, claim: tuple[str, str]) -> list[str]:
        """What excuses a flat contradiction.

        The release is the signer's word, so it does only where its fault is known.
        """
        recorded = self.evidence.claims.get(claim)
        known = corrections_of(self.evidence.started, recorded.body) if recorded else []
        return [
            *self.of_any_difference,
            *(f"its release had a known fault ({each.fault.removesuffix('.')})" for each in known),
        ]

    def of_release(self, generators: Collection[str]) -> list[str]:
        """What excuses a lesser difference in a result that these generators have a part in."""
        recorded, current = self.evidence.started.generators, kind_of(self.evidence.started.profile).generators
        changed = [
            f"{name} generator" for name in current if name in generators and recorded.get(name) != current[name]
        ]
        changed += self._earlier_parts
        return [f"the signer's release has another {some(changed)}"] if changed else []

    @cached_property
    def _earlier_parts(self) -> list[str]:
        """The differing tools that came with the signer's release, as its generators did."""
        tools = identified_tools(self.evidence)
        parts = (name for name in self.other_tools if name in _PARTS_OF_PROOFMARK and name in tools)
        return [name for name in parts if is_known(self.evidence, name, tools[name].body.digest)]
