"""Runs chosen mutants of a finished campaign again with `--exact`."""

from msgspec.structs import replace

from auditor.evidence import read_evidence
from cli.wiring.conduct import Order, conduct
from cli.wiring.toolchains import ToolPaths, moonbit_locators
from ledger.verify import open_ledger


def steps_of(run):
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        return list(read_evidence(ledger).requests)


def built_alone(run):
    return {step.split("/")[1] for step in steps_of(run) if step.startswith("mutant/") and step.endswith("/build")}


def exact_outcomes(run, ids):
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        started = read_evidence(ledger).started
    options = replace(started.options, exact=True, triage=False, only=tuple(ids))
    folder = run.folder.with_name(f"{run.folder.name}-exact")
    report, _ = conduct(
        Order(started.profile, run.root, options, artifact_dir=folder, locators=moonbit_locators(ToolPaths()))
    )
    assert report.ok, report.reason
    return {mutant.id: mutant.outcome for mutant in report.mutants}
