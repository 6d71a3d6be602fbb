"""`proofmark accept`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from auditor.render import wording
from auditor.render.detail import find_mutants
from auditor.render.text import one_line
from auditor.report import MutantResult
from auditor.survivors import is_in_source
from cli.wiring.conduct import Order, snapshot_of
from cli.wiring.exit_codes import Exit
from cli.wiring.project import profile_of
from cli.wiring.runs import Trust, campaign_and_names
from ledger.errors import ProofmarkError
from ledger.files import write_whole
from profiles.model.settings.mutation import AcceptedSurvivor, MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, read_profile
from profiles.model.settings.writing import table


def accept(
    *words: Annotated[str, Parameter(name="[RUN] ID...")],
    reason: str,
    profile: Path | None = None,
    trust: Trust | None = None,
) -> Exit:
    """Record in the profile that a survivor needs no test. Run it in the source root.

    An accepted survivor no longer fails --fail-on-survivors. It still runs, and still counts in the scores.

    Parameters
    ----------
    words
        RUN is a run folder, a ledger file or an archive; by default the latest run here.
        ID is a survivor's id or the start of it, its path:line:column, or its fingerprint.
    reason
        Why no test should kill them.
    profile
        The TOML profile to add to; by default proofmark.toml, which is made if there is none.
    """
    if not reason.strip():
        raise ProofmarkError("Give a --reason, so that the next reader of the profile knows why no test is needed.")
    path, written = profile or Path(DEFAULT_NAME), profile_of(Path(), profile)
    with campaign_and_names(words, trust) as (audit, recorded, names):
        if not names:
            raise ProofmarkError("Say which survivors: proofmark accept [RUN] ID... --reason TEXT")
        mutants = find_mutants(audit.report.mutants, names)
    if written is None and replace(recorded, accept_survivor=()) != MutationProfile():
        raise ProofmarkError(f"The run had a profile, and there is no {DEFAULT_NAME} here. Name it with --profile.")
    written = written or MutationProfile()
    if not isinstance(written, MutationProfile):
        raise ProofmarkError(f"{path} is not a mutation profile, so it cannot accept a survivor.")
    entries = _entries(mutants, reason.strip(), written)
    known = {each.fingerprint for each in written.accept_survivor}
    if added := [each for each in entries if each.fingerprint not in known]:
        write_whole(path, _extended(path, written, added))
    for mutant in mutants:
        done = "Already accepted" if mutant.fingerprint in known else "Accepted"
        print(one_line(f"{done}: {wording.place(mutant)}: {wording.change(mutant)}"))
    print(one_line(f"Wrote {path}." if added else f"{path} was not changed."))
    return Exit.OK


def _entries(mutants: Sequence[MutantResult], reason: str, profile: MutationProfile) -> list[AcceptedSurvivor]:
    files, entries = snapshot_of(Order(profile, Path()), salt=b"").source.contents, []
    for mutant in mutants:
        named = f"{mutant.id} at {wording.place(mutant)}"
        if mutant.outcome != "SURVIVED":
            raise ProofmarkError(f"{named} is {mutant.outcome}. Only a survivor can be accepted.")
        about = f"{mutant.function}: {wording.change(mutant)}"
        entries.append(AcceptedSurvivor(mutant.fingerprint, mutant.path, reason, about))
        if not is_in_source(entries[-1], profile, files):
            raise ProofmarkError(
                f"{named} is not in the source here. Go to the source root or, if its code has changed, run again."
            )
    return entries


def _extended(path: Path, written: MutationProfile, added: Sequence[AcceptedSurvivor]) -> bytes:
    """The file as it is, with tables at its end."""
    before = path.read_bytes() if path.exists() else b""
    tables = "\n".join(table("accept_survivor", each) for each in added)
    gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
    after = before + (gap + tables).replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    with suppress(ProofmarkError):
        if read_profile(after, str(path)) == replace(written, accept_survivor=(*written.accept_survivor, *added)):
            return after
    raise ProofmarkError(
        f"{path} cannot take more tables at its end, and was not changed. Add these to its accept_survivor:\n{tables}"
    )
