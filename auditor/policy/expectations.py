"""Holds sound evidence to what the auditor expected of it: a policy, a profile, a checkout."""

import re
import shlex
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath
from unicodedata import normalize

from auditor.assurance import OPEN_CHANGES, OPEN_SOURCE, OPEN_TOOLS, Attested, Standing
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.policy.checkout_profile import Difference, differing_keys
from auditor.policy.file import Policy
from auditor.policy.terms import Examination
from auditor.releases.versions import default_groups
from auditor.report import Report
from auditor.tools import is_known, programs
from ledger.history.reading import is_log_file
from profiles.kinds import kind_of
from profiles.model.phrases import some
from profiles.model.settings.checks import RecordProfile
from profiles.model.settings.mutation import DEFAULT_GROUPS, TURTLES_FILE
from profiles.model.settings.profile import DEFAULT_NAME, Profile
from profiles.model.source import Base, File, Source
from profiles.mutation.inventory import BY_PROFILE, CANNOT_PARSE
from profiles.release import RELEASE


def check_profile(evidence: Evidence, expected: Profile, found: Examination) -> None:
    recorded = evidence.started.profile
    differing = differing_keys(recorded, expected) if type(recorded) is type(expected) else ["profile"]
    message = f"The run's profile is not the one that you expect. It differs in: {some(differing)}."
    found.require(not differing, "The profile is the expected one.", "profile-unexpected", 0, message)


def check_policy(
    evidence: Evidence,
    report: Report,
    policy: Policy,
    attested: Attested,
    found: Examination,
    *,
    has_auditors_profile: bool,
    differences: Sequence[Difference] = (),
) -> None:
    """Holds the run to each key of a policy. `differences` are those from the profile of the auditor's checkout."""
    written, profile = policy.written, evidence.started.profile
    _check_tools(evidence, policy, found)
    _check_source(evidence.source, policy, found)
    if written.command:
        is_same = isinstance(profile, RecordProfile) and profile.argv == written.command
        command = shlex.join(written.command)
        message = f"The run is not a record of the expected command, {command}."
        found.require(is_same, f"The recorded command is {command}.", "command-unexpected", 0, message)
    if heads := written.ledger_head:
        head = evidence.ledger.head
        is_expected = head.hash in map(str.lower, [heads] if isinstance(heads, str) else heads)
        message = f"The ledger's head is {head.hash}, which your policy does not expect."
        found.require(is_expected, "The ledger's head is the expected one.", "head-unexpected", head.size - 1, message)
    if not written.allow_narrowed_scope:
        narrowed = list(dict.fromkeys(_narrowings(evidence, report, has_auditors_profile)))
        if not (has_auditors_profile or written.command):  # else the auditor has said what to run
            narrowed += (each.narrowing for each in differences if each.narrowing)
        message = f"The run's scope is narrowed ({some(narrowed)}), and your policy lacks allow_narrowed_scope = true."
        found.require(not narrowed, "The signer did not narrow the scope.", "scope-narrowed", 0, message)
    if written.least_assurance == "replayed":
        is_replayed = bool(report.assurance and report.assurance.level == "replayed")
        message = f"Your policy requires a replay, and Proofmark {RELEASE} cannot replay this run. Have it run again."
        found.require(is_replayed, "The run was replayed, as your policy requires.", "assurance-too-low", 0, message)
    if written.require_timestamp and not attested.timestamps:
        message = "Your policy requires a timestamp, and none verifies under its timestamp_roots."
        found.objections.append(Finding("timestamp-missing", None, message))
    if (count := len(attested.countersigners)) < written.least_countersignatures:
        message = f"Trusted countersigners: {count}. Your policy requires {written.least_countersignatures}."
        found.objections.append(Finding("countersignature-missing", None, message))


def check_commit(source: Source | None, expected: str, found: Examination) -> None:
    """`expected` is a whole id, or its first digits."""
    origin = source and source.origin
    commit, edits = (origin.commit or "", origin.uncommitted) if origin else ("", ())
    is_abbreviated = not is_commit_id(expected)
    is_expected = commit == expected or (is_abbreviated and is_commit_id(commit) and commit.startswith(expected))
    instead = f"has uncommitted edits: {some(edits)}" if is_expected else f"is at {commit or 'no commit':.64}"
    message = f"You expect commit {expected}, and the run's source {instead}."
    checked = "The signer names the expected commit, with no uncommitted edits."
    found.require(is_expected and not edits, checked, "commit-unexpected", 1, message)
    if is_expected and origin and origin.prefix:
        found.not_checked.append(f"The rest of the commit: the run had only its folder {origin.prefix:.200}.")
    if is_expected and is_abbreviated:
        found.not_checked.append(f"The commit beyond its first {len(expected)} digits, which another can share.")


def check_artifacts(report: Report, files: Mapping[str, str], found: Examination) -> None:
    """Holds the run to the auditor's own files, each given by its name and its SHA-256."""
    made = some([f"{each.name} ({each.sha256[:12]}...)" for each in report.artifacts]) or "no artifacts"
    for name, digest in files.items():
        if any(artifact.sha256 == digest for artifact in report.artifacts):
            found.checked.append(f"{name} has the SHA-256 of a file that the run made.")
            found.files[name] = digest
        else:
            message = f"{name} is no file that this run made. Its SHA-256 is {digest}, and the run has {made}."
            found.objections.append(Finding("artifact-unknown", None, message))


def is_commit_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) is not None


def tool_standings(evidence: Evidence, policy: Policy | None) -> dict[str, Standing]:
    allowed = policy.tools if policy else {}
    standings: dict[str, Standing] = {}
    for name, digests in sorted(programs(evidence).items()):
        if all(is_known(evidence, name, digest) for digest in digests):
            standings[name] = "known"
        else:
            standings[name] = "allowed" if digests.keys() <= allowed.get(name, set()) else "signer's word"
    return standings


def check_checkout(recorded: Source, yours: Source, profile: Profile, found: Examination) -> None:
    """Holds the recorded source to the auditor's checkout.

    Stored bytes are compared too: the listing says nothing of what a link leads to.
    """
    differing = [
        path
        + ("" if path in yours.files else " (not in yours)")
        + ("" if path in recorded.files else " (only in yours)")
        for path in sorted(recorded.files | yours.files)
        if path in recorded.files or not is_log_file(path)  # a run leaves its history out
        if _essence(recorded.files.get(path)) != _essence(yours.files.get(path))
        or (recorded.contents.get(path) != yours.contents.get(path) and not _is_unstored_interface(recorded, path))
    ]
    message = f"The recorded source is not that of your checkout. They differ in {some(differing)}."
    only_yours = {normalize("NFC", path) for path in yours.files.keys() - recorded.files.keys()}
    if respelt := sorted(path for path in recorded.files.keys() - yours.files if normalize("NFC", path) in only_yours):
        message += f" Yours has {some(respelt)} in another Unicode form, as a copy to or from macOS may: rename it."
    checked = f"The recorded source is that of your checkout, in every file ({len(yours.files)})."
    found.require(not differing, checked, "checkout-differs", 1, message)
    found.settled.add(OPEN_SOURCE)
    if recorded.base and not differing:
        _check_base(recorded.base, yours.base, profile, found)
    claimed = recorded.origin
    if differing or claimed is None or claimed.commit is None:
        return
    if yours.origin is None or yours.origin.commit != claimed.commit:
        found.not_checked.append(f"That the source is that of commit {claimed.commit[:64]}: yours is not at it.")
        return
    is_same = (claimed.tree, claimed.prefix) == (yours.origin.tree, yours.origin.prefix)
    named = set(claimed.uncommitted)  # a folder among them stands for all that it holds
    edited = (path for path in yours.origin.uncommitted if path in recorded.files and path not in named)
    hidden = [path for path in edited if named.isdisjoint(map(str, PurePosixPath(path).parents))]
    message = f"The recorded source is not that of commit {claimed.commit}"
    if hidden:
        message += f": see {some(hidden)}"
    checked = f"Your checkout is at the recorded commit, {claimed.commit}."
    found.require(is_same and not hidden, checked, "origin-false", 1, f"{message}.")


def _is_unstored_interface(recorded: Source, path: str) -> bool:
    """0.1.0 stored no .mbti file. A later ledger that lacks one is rejected for that."""
    return path.endswith(".mbti") and path not in recorded.contents


def _check_base(recorded: Base, yours: Base | None, profile: Profile, found: Examination) -> None:
    """Holds the recorded changes since the merge base to those that the auditor's checkout has."""
    if yours is None or yours.commit != recorded.commit:
        found.not_checked.append(f"The changes since {recorded.commit}: your HEAD does not descend from it.")
        return
    differing = sorted({path for path, _ in recorded.files.items() ^ yours.files.items()})
    if recorded.profile and yours.profile not in (profile, recorded.profile):  # only the usual file is known here
        differing.append(DEFAULT_NAME)
    message = f"The recorded changes since {yours.commit} are not those of your checkout: see {some(differing)}."
    found.require(
        not differing, f"The changes are those of your checkout since {yours.commit}.", "base-false", 1, message
    )
    found.settled.add(OPEN_CHANGES)


def _essence(file: File | None) -> tuple[str, int, bool] | str | None:
    """What must be the same of a file in two checkouts.

    Only the owner's execute bit counts: the rest follow the umask.
    """
    if file is None or file.link:
        return file.digest if file else None
    return file.digest, file.size, bool(file.mode & stat.S_IXUSR)


def _check_tools(evidence: Evidence, policy: Policy, found: Examination) -> None:
    allowed: Mapping[str, set[str]] = policy.tools
    for name, digests in sorted(programs(evidence).items()):
        for digest, seq in digests.items():
            if name in allowed or not (policy.written.allow_unlisted_tools or is_known(evidence, name, digest)):
                message = f"The tool {name[:100]} has the hash {digest[:64]}, which your policy does not allow."
                checked = f"The tool {name} has a hash that your policy allows."
                found.require(digest in allowed.get(name, ()), checked, "tool-not-allowed", seq, message)
    _check_absent_tools(evidence, allowed, found)
    if "signer's word" not in tool_standings(evidence, policy).values():
        found.settled.add(OPEN_TOOLS)


def _check_absent_tools(evidence: Evidence, allowed: Collection[str], found: Examination) -> None:
    """A policy may serve runs with different tools. But a name that matches none may be meant for an unlisted one."""
    used = programs(evidence)
    unlisted = sorted(used.keys() - allowed)
    for name in sorted(set(allowed).difference(used)):
        meant = get_close_matches(name.lower(), unlisted, 1) or [each for each in unlisted if each != "proofmark"]
        if meant and name not in kind_of(evidence.started.profile).tool_names:
            message = f"Your policy lists the tool {name}, which the run has not, and leaves out {some(meant)}."
            found.doubts.append(Finding("tool-unmatched", None, f"{message} Mend the name, or list that too."))
        else:
            found.not_checked.append(f"Your policy's hashes of {name}: the run did not use it.")


def _check_source(source: Source | None, policy: Policy, found: Examination) -> None:
    if expected := policy.written.source_commit:
        check_commit(source, expected.lower(), found)
    if expected := policy.written.source_digest:
        digest = source and source.listing.digest
        message = f"Your policy expects the source digest {expected}, and the run's is {digest}."
        found.require(
            digest == expected.lower(), "The source has the expected digest.", "source-unexpected", 1, message
        )


def _narrowings(evidence: Evidence, report: Report, has_auditors_profile: bool) -> Iterator[str]:
    """What the signer chose to leave out. What the auditor's own profile leaves out is not the signer's choice."""
    options, scope = evidence.started.options, report.scope
    chosen = {"--since": options.since, "--file": options.files or None, "a sample of the mutants": options.only}
    yield from (name for name, value in chosen.items() if value is not None)
    for omission in scope.left_out:
        by_profile = omission.reason.startswith(BY_PROFILE)
        if omission.reason == "not selected":
            by_profile = not options.packages
        elif not omission.reason.startswith(("excluded by", CANNOT_PARSE)):
            continue
        if not (by_profile and has_auditors_profile):
            yield f"{omission.what} {omission.reason[:100]}"
    defaults = default_groups(evidence.started) or DEFAULT_GROUPS
    missing = [group for group in defaults if scope.module and group not in scope.operators]
    may_be_turtles = evidence.source is not None and TURTLES_FILE in evidence.source.contents
    if missing and (
        not has_auditors_profile or (may_be_turtles and not getattr(evidence.started.profile, "operators", None))
    ):
        yield f"no {' or '.join(missing)} operators"
    if report.checks_left_out and not has_auditors_profile:
        yield "checks excluded by the profile"
