"""What every view says in the same words: the verdict, the score, the scope and the order of the mutants."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from auditor.assurance import Assurance
from auditor.render.marks import Marks
from auditor.report import CheckResult, ControlResult, MutantResult, Report, StaleAcceptance
from auditor.survivors import is_open
from profiles.model.facts.mutation import Omission, shorten
from profiles.model.facts.proof import describe
from profiles.model.phrases import plural, some
from profiles.mutation.inventory import BY_PROFILE, SKIPPED

_MOST_REASONS = 5
_MOST_PACKAGES = 2
_COUNTS = ("killed", "survived", "timeout", "crashed", "unviable", "inconclusive", "unevaluated")
_CAVEATS = {
    "inconclusive": "This run is inconclusive: the results below are partial.",
    "blocked": "This run was blocked: the results below count for nothing.",
    "interrupted": "This run was interrupted: the results below are partial.",
    "untrusted": "The signer is not trusted: anyone could have made the results below.",
    "rejected": "The evidence was rejected, so no result is shown.",
}
_LEVELS = {
    "replayed": "Each result follows from its raw output, and the commands are exactly those that this release plans.",
    "supported": "Each result follows from its raw output, but the commands were not planned again.",
    None: "The audit shows only that the ledger is intact.",
}
# In the order in which they need attention.
CATEGORIES = {
    "killable": "Survived, and a generated test kills them",
    "unknown": "Survived, and neither a test nor a proof was found",
    "survived": "Survived",
    "timeout": "Hit a limit, so not counted as killed",
    "crashed": "Crashed, so not counted as killed",
    "inconclusive": "Inconclusive",
    "unevaluated": "Not run",
    "elsewhere": "Survived, on lines that did not change",
    "accepted": "Survived, and accepted by the profile",
    "equivalent": "Survived, and proved equivalent",
    "killed": "Killed",
    "unviable": "Refused by the compiler",
}
PINS_BEHAVIOUR = "A generated test pins today's behaviour. Confirm that it is what you intend."
TWO_SCORES = (
    "The score counts only failed tests; the detection score also counts timeouts and crashes, and leaves out "
    "equivalent mutants."
)
STALE_ACCEPTANCES = "Accepted, but no longer surviving: remove them from the profile"


@dataclass(frozen=True)
class Section:
    title: str
    lines: list[str]


def verdict(report: Report) -> str:
    return f"{report.status}: {report.reason}"


def level(report: Report) -> str | None:
    """How far the audit went. None where it refused the evidence."""
    if report.assurance is None or report.status == "rejected":
        return None
    name, run = report.assurance.level, report.run or report.shards[0].run
    maker = f" (made by Proofmark {shorten(run.release or '', 40)})" if name == "supported" else ""
    return f"Level: {name or 'none'}{maker}."


def level_explained(report: Report) -> str | None:
    named = level(report)
    return f"{named} {_LEVELS[report.assurance.level]}" if named and report.assurance else None


def caveat(report: Report) -> str | None:
    """What stands between the verdict and the results of a run that does not qualify."""
    return None if report.ok else _CAVEATS[report.status]


def shown_mutants(report: Report) -> tuple[MutantResult, ...]:
    return () if report.status == "rejected" else report.mutants


def has_campaign(report: Report) -> bool:
    return report.scope.module is not None and report.status != "rejected"


def score_text(report: Report) -> str:
    return _qualified(report, report.summary.runtime_score)


def detection_text(report: Report) -> str:
    return _qualified(report, report.summary.detection_score)


def detection_line(report: Report) -> str | None:
    """The second score and how it differs. None where there is no score at all."""
    has_score = report.summary.runtime_score is not None
    return f"Detection score: {detection_text(report)}. {TWO_SCORES}" if has_score else None


def _qualified(report: Report, score: float | None) -> str:
    return percent(score) if report.ok or score is None else f"{percent(score)}, {report.status}"


def percent(score: float | None) -> str:
    return "none" if score is None else f"{int(score * 10) / 10:.1f}%"  # never rounded up to 100


def tally(report: Report) -> str:
    counts = [f"{count} {name}" for name in _COUNTS if (count := getattr(report.summary, name))]
    return f"{plural(report.summary.mutants, 'mutant')}: {', '.join(counts)}" if counts else "nothing to mutate"


def check_tally(report: Report) -> str:
    counts = Counter(check.outcome.lower() for check in report.checks)
    others = "".join(f", {count} {name}" for name, count in counts.items() if name != "passed")
    return f"{counts['passed']} of {len(report.checks)} passed{others}"


def scope_text(report: Report) -> str:
    scope = report.scope
    many = f"{len(scope.packages)} packages of {scope.module}"
    packages = many if len(scope.packages) > _MOST_PACKAGES else some(scope.packages) or "no package"
    parts = [
        f"{packages} on {scope.target}",
        f"operators {', '.join(scope.operators) or 'none'}",
    ]
    if scope.limit_seconds is not None:
        parts.append(f"time limit {scope.limit_seconds:g} s")
    if not scope.triage:
        parts.append("no triage")
    if report.review:
        parts.append(f"only the {plural(len(report.review.declarations), 'declaration')} of a reviewed profile")
    if scope.since is not None:
        commit = f" ({scope.base[:12]})" if scope.base else ""
        parts.append(f"only what is affected by the changes since {scope.since}{commit}")
    if scope.shard:
        parts.append(f"only shard {scope.shard.number} of {scope.shard.of}")
    return "; ".join(parts)


def narrowings(report: Report) -> list[str]:
    return [
        *other_target(report.scope.target, report.scope.preferred_target),
        *_omissions(report.scope.left_out),
        *(f"matches nothing: {exclusion}" for exclusion in report.scope.unmatched),
        *(f"left out: {each.name} ({each.reason})" for each in report.checks_left_out),
        *(f"not verified: {claim}" for claim in (report.review.not_verified if report.review else ())),
    ]


def other_target(target: str | None, preferred: str | None) -> list[str]:
    """A line for a module that prefers another target than the run took by default."""
    if preferred is None:
        return []
    option = f"--target {preferred}" + ("" if preferred in ("js", "wasm") else " --moon-home DIR")
    return [f"the module prefers {preferred}, and these results are for {target}: use {option} to test it there"]


def _omissions(omissions: Sequence[Omission]) -> Iterator[str]:
    """What a profile excludes is named. Each exclusion has a reason of its own, so many of one kind share a line."""
    by_profile: dict[str, list[Omission]] = defaultdict(list)
    for each in omissions:
        if each.reason.startswith(BY_PROFILE):
            by_profile[each.what].append(each)
        else:
            taken = f": {some(each.names, 3)}" if each.reason == SKIPPED and each.names else ""
            yield f"left out: {plural(each.count, each.what[:-1])} ({each.reason}){taken}"
    for what, of_kind in by_profile.items():
        groups = [of_kind] if len(of_kind) > _MOST_REASONS else [[each] for each in of_kind]
        for group in groups:
            reason = f"{BY_PROFILE}, for reasons that the report lists" if group[1:] else shorten(group[0].reason, 200)
            names = some([name for each in group for name in each.names], 3)
            yield f"left out: {plural(sum(each.count for each in group), what[:-1])} ({reason}): {names}"
    if (widest := max((each.count for each in by_profile.get("mutants", ())), default=0)) > 1:
        yield f"one exclude_mutant takes {widest} mutants; to silence just one survivor, use `proofmark accept`"


def score_with_scope(report: Report) -> str:
    """The scores and the scope, for formats that have room for one paragraph."""
    scope = "; ".join([f"Scope: {scope_text(report)}", *narrowings(report)])
    return " ".join(filter(None, [f"Score: {score_text(report)} ({tally(report)}).", detection_line(report), scope]))


def gate_text(report: Report) -> str | None:
    """Whether the gate was met. Of the run's own least score and the auditor's, the higher counts."""
    auditors = report.audit.fail_under if report.audit else None
    asked = [least for least in (report.gate.fail_under, auditors) if least is not None]
    changed, survivors = report.scope.changed_lines, report.gate.survivors
    if not (asked or survivors is not None) or not report.ok:
        return None
    parts = [f"at least {max(asked):g}%"] if asked else []
    if asked and changed and report.summary.changed_lines_score is not None:
        parts.append(f"the changed lines by themselves have {percent(report.summary.changed_lines_score)}")
    if survivors is not None:
        where = " on the changed lines" if changed else ""
        parts.append(f"{plural(survivors, 'survivor') if survivors else 'no survivor'} to deal with{where}")
    if changed and (count := changed.newly_left_out + (changed.newly_left_out_elsewhere if asked else 0)):
        parts.append(f"counted as not killed: {plural(count, 'mutant')} that the change itself leaves out")
    return f"{'met' if is_gate_met(report) else 'missed'} ({'; '.join(parts)})"


def is_gate_met(report: Report) -> bool:
    return report.gate.met and (not report.audit or report.audit.gate_met)


def category(mutant: MutantResult) -> str:
    if mutant.outcome != "SURVIVED":
        return mutant.outcome.lower()
    if not is_open(mutant):
        return "accepted" if mutant.accepted else "equivalent"
    return "elsewhere" if mutant.outside_gate else (mutant.triage or mutant.outcome).lower()


def stale_text(stale: StaleAcceptance) -> str:
    return f"{stale.fingerprint} in {stale.path} ({shorten(stale.about, 120)}): {stale.now.lower()}".replace(" ()", "")


def by_category(report: Report) -> dict[str, list[MutantResult]]:
    groups: dict[str, list[MutantResult]] = {name: [] for name in CATEGORIES}
    for mutant in shown_mutants(report):
        groups[category(mutant)].append(mutant)
    return {name: mutants for name, mutants in groups.items() if mutants}


def equivalents_text(mutants: list[MutantResult]) -> str:
    bound = sum(mutant.triage != "EQUIVALENT" for mutant in mutants)
    limit = f", of which {bound} only under the declared contract" if bound else ""
    counts = [mutant.triage_inputs for mutant in mutants if mutant.triage_inputs]
    tried = f"; {len(counts)} also tried on {min(counts)} or more inputs" if counts else ""
    if untried := sum(mutant.triage_inputs == 0 for mutant in mutants):
        tried += f"; {untried} tried on no input"
    return f"{CATEGORIES['equivalent']} ({len(mutants)}{limit}{tried})"


def withdrawn_text(report: Report) -> str | None:
    places = [place(mutant) for mutant in shown_mutants(report) if mutant.triage_withdrawn]
    if not places:
        return None
    return f"A real run refuted a proof of equivalence at {some(places)}. That is a fault of Proofmark's model."


def place(mutant: MutantResult) -> str:
    return f"{mutant.path}:{mutant.line}:{mutant.column}"


def edit(mutant: MutantResult) -> tuple[str, str]:
    return shorten(mutant.original, 60), shorten(mutant.replacement, 60) or "(nothing)"


def change(mutant: MutantResult) -> str:
    return " -> ".join(edit(mutant))


def is_uncovered(mutant: MutantResult) -> bool:
    return mutant.outcome == "SURVIVED" and mutant.covered_by == ()


def labelled(facts: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{label}: {text}" for label, text in facts]


def if_uncovered(mutant: MutantResult) -> str:
    return " (uncovered)" if is_uncovered(mutant) else ""


def explanation(mutant: MutantResult, marks: Marks) -> str:
    """The outcome with all its reasons and doubts, as one paragraph."""
    return " ".join(labelled([*reasons(mutant), *marks.on(mutant)]))


def check_explanation(check: CheckResult, marks: Marks) -> str:
    return " ".join([f"{check.outcome}. {check.reason}", *labelled(marks.on(check))])


def reasons(mutant: MutantResult) -> Iterator[tuple[str, str]]:
    yield "Outcome", f"{mutant.outcome}. {mutant.reason}"
    if mutant.accepted:
        yield "Accepted", mutant.accepted
    if mutant.built_alone:
        yield "Built alone", mutant.built_alone
    if mutant.triage:
        yield "Triage", f"{mutant.triage}. {mutant.triage_reason}"
    if mutant.proof_detail:
        yield "Proof", describe(mutant.proof_detail)
    if mutant.helper_outcome:
        yield "Extracted helper, not scored", f"{mutant.helper_outcome}. {mutant.helper_reason}"
    if made := mutant.regression:
        witness = f" Witness: {made.witness}" if made.witness else ""
        yield "Regression test", f"{made.status}. {made.reason}{witness}"


def mapping_facts(mutant: MutantResult) -> list[tuple[str, str]]:
    edit = mutant.mapping
    if edit is None:
        return []
    return [
        ("In the extraction", f"{edit.discovery_id}, at byte {edit.extraction_offset}"),
        ("In the proof fixture", f"at byte {edit.proof_offset}, goal {edit.goal}"),
        ("File hash", f"{edit.source_sha256}, mutated {edit.mutated_sha256}"),
    ]


def control_text(control: ControlResult) -> str:
    if not control.qualified:
        return "did not qualify"
    return f"caught, as it must be: it failed {control.failed_test}, and its own goal alone"


def review_sections(report: Report) -> list[Section]:
    review = report.review
    if review is None or report.status == "rejected":
        return []
    covered = [
        f"{each.name} in {each.path}: {f'goal {each.goal}' if each.goal else 'compared with its copy, not proved'}"
        for each in review.declarations
    ]
    helpers = [
        f"Tested by {review.helper_oracle} on {review.helper_target}, and lowered by {review.lowering}",
        f"{plural(review.cases, 'case')} for each of the seeds {', '.join(map(str, review.seeds))}",
    ]
    sections = [
        Section("Reviewed declarations", covered),
        Section("Extracted helpers", helpers),
        Section("Expected goals", list(review.goals)),
        Section("Pinned files", [f"{path}: {digest}" for path, digest in review.pinned_files.items()]),
        Section("Hashed, not run", list(review.hashed_not_run)),
    ]
    return [section for section in sections if section.lines]


def controls(report: Report) -> tuple[ControlResult, ...]:
    return report.review.controls if report.review and report.status != "rejected" else ()


def check_claims(check: CheckResult) -> list[tuple[str, str]]:
    """What a check proves and does not prove, in the words of the profile's author."""
    claims = [
        ("Proves" if check.outcome == "PASSED" else "Would prove, had it passed", check.proves),
        ("Does not prove", check.does_not_prove),
    ]
    return [(label, text) for label, text in claims if text]


def check_lists(check: CheckResult) -> list[tuple[str, list[str]]]:
    figures = [f"{label}: {value}" for label, value in check.figures.items()]
    return [(label, lines) for label, lines in (("Rules", list(check.requires)), ("Observed", figures)) if lines]


def check_facts(check: CheckResult) -> list[tuple[str, str]]:
    return [*check_claims(check), *((label, "; ".join(lines)) for label, lines in check_lists(check))]


def identity(report: Report) -> list[tuple[str, str]]:
    run, source = report.run, report.source
    facts: list[tuple[str, str | None]] = []
    if run:
        facts += [
            ("Run", run.id),
            ("Signer", run.signer),
            ("Ledger", f"{plural(run.events, 'event')}, {'sealed' if run.sealed else 'not sealed'}"),
            ("Last event", run.head),
            ("Started, by the signer's clock", run.started),
            ("Finished, by the signer's clock", run.finished),
            ("Made by", run.release and f"Proofmark {run.release}, {run.profile} profile"),
        ]
    facts.append(("Resumptions and workers", continuity_text(report)))
    if source:
        facts += [
            ("Source", f"{source.digest} ({plural(source.files, 'file')})"),
            ("Commit", source.commit),
            ("Uncommitted", some(source.uncommitted, 10)),
        ]
    if report.scope.toolchain:
        mode = ", a build for each mutant" if report.scope.exact else ""
        facts.append(("Toolchain", report.scope.toolchain + mode))
    for shard in () if run else report.shards:
        part = shard.run
        facts.append((f"Shard {shard.number} of {shard.of}", f"{part.id}, by {part.signer}, last event {part.head}"))
    return [(label, value) for label, value in facts if value]


def continuity_text(report: Report) -> str | None:
    """How often the run was resumed, and on how many workers it ran. None if neither applies."""
    runs = [report.run] if report.run else [shard.run for shard in report.shards]
    resumptions, restarted = sum(run.resumptions for run in runs), sum(run.restarted for run in runs)
    working, refused = sum(each.commands > 0 for each in report.workers), sum(each.refused for each in report.workers)
    besides = f", {refused} refused" if refused else ""
    parts = [
        resumptions and f"resumed {plural(resumptions, 'time')}, with {plural(restarted, 'step')} started again",
        report.workers and f"run on {plural(working, 'worker')} of a cluster{besides}",
    ]
    return "; ".join(part for part in parts if part) or None


def limits(assurance: Assurance | None) -> list[Section]:
    """What the audit checked, and what it leaves open."""
    if assurance is None:
        return []
    sections = [
        Section("Checked", list(assurance.checked)),
        Section("Not checked", list(assurance.not_checked)),
        Section("This does not prove", list(assurance.does_not_prove)),
    ]
    return [section for section in sections if section.lines]
