"""`proofmark archive`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from auditor.evidence import Evidence
from auditor.policy.archived_report import ARCHIVED_REPORT, report_to_archive
from auditor.render.text import harmless
from auditor.report import Report
from cli.wiring.parameters import Run
from cli.wiring.runs import Trust, accepted
from collectors.moonbit.embedded import PACKAGES, toolchain_folder
from ledger.archive import Archived, write_archive
from ledger.errors import ProofmarkError
from profiles.model.phrases import plural
from profiles.model.requests import Result

FORMAT_PAGE = "format.md"


def archive(
    run: Run = None,
    /,
    *,
    output: Annotated[Path, Parameter(name=("--output", "-o"))],
    with_compiler: bool = False,
    trust: Trust | None = None,
) -> None:
    """Pack a run into one zip file, to publish or to keep. It is a BagIt bag, and needs no SQLite to read.

    Parameters
    ----------
    output
        The file to write. It must not exist.
    with_compiler
        Add the embedded compiler's packages. `proofmark setup --from` takes them from the unzipped archive.
    """
    with accepted(run, trust) as (audit, verified):
        extras = {FORMAT_PAGE: _format_page()}
        if report := report_to_archive(audit.evidence, audit.report):
            extras[ARCHIVED_REPORT] = report
        if with_compiler:
            extras |= _compiler_packages()
        archived = write_archive(verified, output, extras)
        print(harmless(f"Wrote {output}. The run is {audit.report.status}. Whoever gets the file can read:"))
        for line in _disclosures(archived, audit.evidence, audit.report):
            print(harmless(f"  - {line}"))


def _format_page() -> bytes:
    path = Path(__file__).parents[1] / "docs" / FORMAT_PAGE
    if path.is_file():
        return path.read_bytes()
    raise ProofmarkError(f"This installation lacks {FORMAT_PAGE}, which every archive holds. Install Proofmark again.")


def _compiler_packages() -> dict[str, bytes]:
    packages = sorted((toolchain_folder() / PACKAGES).glob("*.tgz"))
    if not packages:
        raise ProofmarkError("The embedded compiler's packages are not installed. Run `proofmark setup`.")
    return {f"compiler/{path.name}": path.read_bytes() for path in packages}


def _disclosures(archived: Archived, evidence: Evidence | None, report: Report) -> Iterator[str]:
    yield f"{plural(archived.events, 'event')}, with their times and the signer's public key"
    if evidence and (source := evidence.source):
        commands = sum(isinstance(answer.body, Result) for answer in evidence.answers.values())
        yield f"the names, sizes and hashes of {plural(len(source.files), 'file')}"
        if source.contents:
            yield f"the text of {plural(len(source.contents), 'source file')}"
        if source.base:
            earlier = sum(blob is not None for blob in source.base.files.values())
            yield f"the text of {plural(earlier, 'changed or deleted file')} at commit {source.base.commit}"
        if report.source and report.source.commit:
            yield f"the commit {report.source.commit}, and the names of the files with uncommitted edits"
        yield f"the profile, and the arguments, inputs and whole output of {plural(commands, 'command')}"
        if report.artifacts:
            yield f"the names, sizes and hashes of {plural(len(report.artifacts), 'artifact')}, but not the contents"
        yield "the names of the environment variables that were passed on, without their values"
    else:
        yield "all that the ledger holds, which is likely to include source code and the output of commands"
    if archived.attestations:
        yield plural(archived.attestations, "attestation file")
    yield ", ".join(archived.extras)
