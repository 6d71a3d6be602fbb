"""`proofmark adopt`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.detail import find_mutants
from auditor.render.text import one_line
from cli.wiring.conduct import PLATFORM, Order
from cli.wiring.exit_codes import Exit
from cli.wiring.parameters import Jobs
from cli.wiring.runs import Trust, campaign_and_names
from cli.wiring.toolchains import ToolPaths, locators_for
from cli.wiring.unrecorded import carried_out
from ledger.errors import ProofmarkError
from ledger.files import write_whole
from profiles.kinds import plan_adoption
from profiles.model.adoption import Adoption
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.triage import PUBLIC, Triage
from profiles.model.options import Options
from profiles.model.phrases import plural


def adopt(
    *words: Annotated[str, Parameter(name="[RUN] [ID...]")],
    private: bool = False,
    moon_home: Path | None = None,
    jobs: Jobs = None,
    trust: Trust | None = None,
) -> Exit:
    """Add a run's generated tests to the module. Run it in the source root.

    It adds only as many as it takes to kill the survivors, and first checks that they pass with your own tests.

    Parameters
    ----------
    words
        RUN is a run folder, a ledger file or an archive; by default the latest run here.
        ID is a survivor's id or the start of it, its path:line:column, or its fingerprint; by default every survivor.
    private
        Also add tests that use private code.
    moon_home
        The folder of the MoonBit toolchain to try the tests with, if the run did not use the embedded one.
    """
    with campaign_and_names(words, trust) as (audit, profile, names):
        assert audit.evidence and audit.evidence.source, "a campaign has its source"
        wanted = _wanted(audit, names, private=private)
        offered = [label for label in wanted if private or PUBLIC in label.reason]
        adoption = Adoption()
        if offered:
            print(f"Trying the generated tests of {plural(len(offered), 'survivor')}.", file=sys.stderr, flush=True)
            tools, scope, then = ToolPaths(moon_home=moon_home), audit.report.scope, audit.evidence.source
            if scope.toolchain == "native":
                profile = replace(profile, toolchain="native")
            options = Options(platform=PLATFORM, toolchain=tools.toolchain_for(profile), target=scope.target)
            order = Order(profile, Path(), options, jobs=jobs, locators=locators_for(profile, tools, finds_moon=True))
            mutants = {mutant.id: mutant for mutant in audit.report.mutants}
            tests: dict[Mutant, Triage] = {mutants[label.mutant]: label for label in offered}
            adoption = carried_out(order, lambda now: plan_adoption(profile, options, now, then, tests))
    _write(adoption)
    _report(adoption, len(offered), len(wanted) - len(offered))
    return Exit.OK


def _wanted(audit: Audit, names: Sequence[str], *, private: bool) -> list[Triage]:
    labels = {label.mutant: label for label in audit.facts.all(Triage) if label.test}
    if not names:
        return [labels[mutant.id] for mutant in audit.report.mutants if mutant.id in labels and not mutant.accepted]
    mutants = find_mutants(audit.report.mutants, names)
    for mutant in mutants:
        if mutant.id not in labels:
            raise ProofmarkError(f"{mutant.id} at {wording.place(mutant)} has no generated test.")
        if not private and PUBLIC not in labels[mutant.id].reason:
            raise ProofmarkError(f"The test for {mutant.id} uses private code. Add --private to adopt it.")
    return [labels[mutant.id] for mutant in mutants]


def _write(adoption: Adoption) -> None:
    for name, file in adoption.files.items():
        if Path(name).is_symlink() or (Path(name).exists() and not file.text.startswith(Path(name).read_bytes())):
            raise ProofmarkError(f"{name} is a link, or has changed meanwhile. Nothing was written.")
    for name, file in adoption.files.items():
        write_whole(Path(name), file.text)
        print(one_line(f"Added {plural(file.added, 'test')} to {name}."))


def _report(adoption: Adoption, offered: int, private: int) -> None:
    killed = offered - len(adoption.killed_before) - len(adoption.missed)
    if adoption.files:
        print(f"That kills {plural(killed, 'survivor')}, and passes with your other tests. {wording.PINS_BEHAVIOUR}")
    elif offered or private:
        print("There is nothing to add.")
    else:
        print("There is nothing to add: the run has no generated test, or only for accepted survivors.")
    if adoption.killed_before:
        print(f"Tests that were added since the run already kill {plural(len(adoption.killed_before), 'survivor')}.")
    for mutant in adoption.missed:
        print(one_line(f"Not killed, since its test misses it when run with the others: {mutant} [{mutant.id}]"))
    if private:
        print(f"With --private, tests of private code would be added for {plural(private, 'more survivor')}.")
