"""Is this the only run? What a history's entries must say of a run, and which other runs had its source."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from auditor.evidence import Evidence
from auditor.findings import Finding, Rejection, Unauditable
from auditor.places import OtherRun, Place, ProvedEntry, ProvedGrowth
from auditor.policy.terms import Examination, Terms
from auditor.report import Report
from ledger.chain import digest
from ledger.errors import IntegrityError
from ledger.history.entries import NOTHING, Seal, Start, parse_entry
from ledger.history.reading import History, Log, Signed
from ledger.keys import fingerprint
from ledger.standards import merkle
from profiles.kinds import kind_of
from profiles.model.events import RunStarted
from profiles.model.phrases import some
from profiles.model.settings.profile import tag_of
from profiles.model.source import Source
from profiles.release import RELEASE

_OPEN_REHEARSAL = "Runs that were made without this history. What it says of other runs is their signers' word."
_OPEN_REMOVAL = "That the signer removed nothing from the history, beyond what a checkpoint of yours covers (--seen)."


@dataclass(slots=True)
class _Logged:
    signer: bytes
    start: Start
    indexes: list[int]
    seal: Seal | None = None

    @property
    def result(self) -> str:
        return self.seal.result if self.seal else "unfinished"


def start_entry(run: str, started: RunStarted, source: Source) -> Start:
    """Modes and ignored files are left out of the source's names, so that no change in them makes a new source."""
    origin, shard = source.origin, started.options.shard
    files = {path: file.digest for path, file in source.files.items()}
    committed = {path: files[path] for path in files.keys() - origin.uncommitted} if origin else {}
    is_campaign = kind_of(started.profile).unit == "mutant"  # for any other, the stored files are not all that is run
    code = {path: blob.digest for path, blob in source.contents.items()} if is_campaign else {}
    return Start(
        run,
        tag_of(started.profile),
        f"{shard.number}/{shard.of}" if shard else NOTHING,
        _digest_of(files),
        _digest_of(committed) if committed else NOTHING,
        _digest_of(code) if code else NOTHING,
        (origin and origin.commit) or NOTHING,
        (origin and origin.tree) or NOTHING,
    )


def seal_entry(report: Report) -> Seal | None:
    """What the log is to say of a run with this plain report. None without a seal."""
    if not (report.run and report.run.sealed):
        return None
    result: str = report.status
    if report.status == "complete":
        result = "passed" if report.gate.met else "failed"
    elif any(shard.done for shard in report.shards):
        result = "done"
    score = report.summary.runtime_score
    return Seal(report.run.id, report.run.head, result, NOTHING if score is None else f"{score:.2f}")


def _digest_of(files: Mapping[str, str]) -> str:
    return digest("".join(f"{files[path]} {path}\0" for path in sorted(files)).encode())


def examine_history(evidence: Evidence | None, report: Report, terms: Terms) -> Examination:
    """Holds a run, with its plain report, to the auditor's history and to the policy's `only_run`."""
    found, must_be_alone = Examination(), bool(terms.policy and terms.policy.written.only_run)
    if terms.history is None:
        if must_be_alone:
            message = "Your policy requires that this be the only run of its source. Give the history with --history."
            found.objections.append(Finding("history-missing", None, message))
    elif evidence and evidence.source and report.assurance:
        try:
            found.place = _place(evidence, report, terms.history, terms, found)
        except IntegrityError as error:
            found.objections.append(Finding("history-spoiled", None, error.message))
        except Rejection as rejection:
            (found.doubts if isinstance(rejection, Unauditable) else found.objections).append(rejection.finding)
        else:
            _judge_others(found.place.other_runs, must_be_alone, found)
    else:
        found.not_checked.append("The history: that takes a sound ledger with its source.")
    return found


def _place(evidence: Evidence, report: Report, history: History, terms: Terms, found: Examination) -> Place:
    ledger, logs = evidence.ledger, history.logs
    growth = tuple(_growth(seen, logs.get(seen.signer)) for seen in history.seen)
    runs = [run for log in logs.values() for run in _runs(log)]
    own = next((run for run in runs if (run.signer, run.start.run) == (ledger.signer, ledger.run_id)), None)
    if own is None:
        message = "Its signer's log in the history does not have this run. It was made without it, or the copy is old."
        raise Rejection("history-lacks-run", None, message)
    assert evidence.source
    _require_same("start", own.start, start_entry(ledger.run_id, evidence.started, evidence.source))
    _check_seal(own.seal, evidence, report, terms, found)
    log = logs[ledger.signer]
    assert log.signed
    entries = tuple(_included(log, index) for index in own.indexes)
    what = "start and seal are" if own.seal else "start is"
    found.checked.append(f"The run's {what} in its signer's log, and every log in the history matches its checkpoint.")
    found.checked += (
        f"Nothing was changed or removed in {_name(seen.signer)}, up to its line {seen.checkpoint.size}."
        for seen in history.seen
    )
    found.not_checked += (_OPEN_REHEARSAL, _OPEN_REMOVAL)
    found.not_checked += (
        f"The last line of {_name(each.signer)}: no checkpoint covers it, as after a crash."
        for each in logs.values()
        if each.has_unsigned_line
    )
    others = tuple(_other_runs(own, runs))
    return Place(ledger.run_id, log.signed.note, entries, growth, others, _failures(own, runs))


def _name(signer: bytes) -> str:
    return f"the log of {fingerprint(signer)}"


def _runs(log: Log) -> list[_Logged]:
    """A run has one start and then at most one seal, or a second try could hide under the first one's id."""
    runs: dict[str, _Logged] = {}
    for index, line in enumerate(log.lines):
        entry = parse_entry(line)
        if entry is None:
            message = f"Line {index + 1} of {_name(log.signer)} is no entry that Proofmark {RELEASE} knows."
            raise Unauditable("history-unread", None, message)
        run = runs.get(entry.run)
        if isinstance(entry, Start) and run is None:
            runs[entry.run] = _Logged(log.signer, entry, [index])
        elif isinstance(entry, Seal) and run and run.seal is None:
            run.seal = entry
            run.indexes.append(index)
        else:
            fault = "repeats an entry of" if run else "seals, with no start before it,"
            message = f"Line {index + 1} of {_name(log.signer)} {fault} the run {entry.run}."
            raise Rejection("history-false", None, message)
    return list(runs.values())


def _require_same(what: str, logged: Start | Seal, derived: Start | Seal) -> None:
    if differing := [name for name, said, true in zip(logged._fields, logged, derived, strict=True) if said != true]:
        message = f"The history's {what} of this run is not the ledger's. They differ in: {some(differing)}."
        raise Rejection("history-false", None, message)


def _check_seal(logged: Seal | None, evidence: Evidence, report: Report, terms: Terms, found: Examination) -> None:
    derived = seal_entry(report)
    if logged and derived:
        # The signer's own audit did not know a tool that the policy allows, or a result has been withdrawn since.
        is_withdrawn = evidence.started.release != RELEASE and report.status == "inconclusive" and report.findings
        if (logged.result == "rejected" and terms.policy and terms.policy.tools) or is_withdrawn:
            found.not_checked.append(f"The result that the history gives this run: {logged.result}.")
            derived = derived._replace(result=logged.result, score=logged.score)
        _require_same("seal", logged, derived)
    elif logged:
        raise Rejection("history-false", None, "The history has a seal of this run, and the ledger has none.")
    elif derived:
        message = (
            "The history has this run's start, and not its seal. Get a newer copy, or have the signer add the seal "
            "with `proofmark run --resume RUN --history DIR`."
        )
        found.doubts.append(Finding("history-lacks-seal", None, message))


def _included(log: Log, index: int) -> ProvedEntry:
    """The proof is for other verifiers: the whole tree was held to the checkpoint when the log was read."""
    proof = merkle.prove_inclusion(log.lines, index, len(log.lines))
    return ProvedEntry(index, log.lines[index].decode(), tuple(map(bytes.hex, proof)))


def _growth(seen: Signed, log: Log | None) -> ProvedGrowth:
    old = seen.checkpoint
    if log and log.signed and old.origin == (new := log.signed.checkpoint).origin and 0 < old.size <= new.size:
        proof = merkle.prove_consistency(log.lines, old.size, new.size)
        if merkle.is_consistent(old.size, old.root, new.size, new.root, proof):
            return ProvedGrowth(seen.note, log.signed.note, tuple(map(bytes.hex, proof)))
    message = (
        f"Your checkpoint ends at entry {old.size}, and {_name(seen.signer)} does not begin with what it covers. "
        f"It has {len(log.lines) if log else 0}. Entries were removed or changed, or this is an older or another log."
    )
    raise Rejection("history-rewritten", None, message)


def _shared(one: Start, other: Start) -> tuple[str, ...]:
    """The ways in which two runs have the same source. Any one is enough."""
    ways = []
    if one.files in (other.files, other.committed) or NOTHING != one.committed in (other.files, other.committed):
        ways.append("files")
    if NOTHING != one.code == other.code:
        ways.append("code")
    if NOTHING != one.tree == other.tree:
        ways.append("tree")
    return tuple(ways)


def _other_runs(own: _Logged, runs: Sequence[_Logged]) -> Iterator[OtherRun]:
    """Those of any signer. Another shard of as many is none, if it was run once: the joining will ask for that one."""
    alike = [run for run in runs if _shared(own.start, run.start)]
    tries, count = Counter(run.start.shard for run in alike), int(own.start.shard.partition("/")[2] or 0)
    siblings = {name for number in range(1, count + 1) if tries[name := f"{number}/{count}"] == 1}
    for run in sorted(alike, key=lambda run: run.start.run):
        start, seal = run.start, run.seal
        if run is own or start.shard in siblings:
            continue
        shard, commit = (None if word == NOTHING else word for word in (start.shard, start.commit))
        score = float(seal.score) if seal and seal.score != NOTHING else None
        same, head = _shared(own.start, start), seal.head if seal else None
        yield OtherRun(start.run, fingerprint(run.signer), start.profile, shard, commit, same, run.result, score, head)


def _failures(own: _Logged, runs: Sequence[_Logged]) -> int:
    """One new comment makes another source, so a reader should know of the failures that led up to a run."""
    earlier = (run for run in reversed(runs) if run.signer == own.signer and run.indexes < own.indexes)
    unlike = (run for run in earlier if not _shared(own.start, run.start))
    return sum(1 for _ in takewhile(lambda run: run.result not in ("passed", "done"), unlike))


def _judge_others(others: Sequence[OtherRun], must_be_alone: bool, found: Examination) -> None:
    if not others:
        found.checked.append("The history has no other run of this source.")
    elif must_be_alone:
        named = some([f"{run.id} ({run.result})" for run in others])
        message = f"Your policy requires that this be the only run of its source, and the history also has {named}."
        found.objections.append(Finding("not-only-run", None, message))
