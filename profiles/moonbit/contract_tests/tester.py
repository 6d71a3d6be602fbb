"""The way in. It loads nothing heavy until there is a proof to test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from profiles.model.facts.proof import ContractTest
from profiles.model.plan import Plan
from profiles.mutation.toolchain import Toolchain

if TYPE_CHECKING:
    from profiles.moonbit.proof.withdrawal import Proved, Tester
    from profiles.moonbit.typed.program import Program


def tester_on(toolchain: Toolchain) -> Tester:
    def test(program: Program, proved: Sequence[Proved]) -> Plan[Mapping[str, ContractTest]]:
        from profiles.moonbit.contract_tests.plan import try_on_inputs

        return try_on_inputs(toolchain, program, proved)

    return test
