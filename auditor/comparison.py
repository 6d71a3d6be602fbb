"""What changed between two audited runs. Mutants are matched by their fingerprints, and checks by their names."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from auditor.report import MutantResult, Report, Run, Scope, SourceIdentity, StaleAcceptance
from auditor.survivors import is_open
from auditor.verdicts.scores import Summary


class Side(Struct, frozen=True):
    run: Run | None
    source: SourceIdentity | None
    summary: Summary


class MutantChange(Struct, frozen=True):
    old: str | None  # its outcome; null where that run has no such mutant
    new: str | None
    mutant: MutantResult  # as the new run has it, if it does


class Change(Struct, frozen=True):
    name: str
    old: str | None
    new: str | None


class Comparison(Struct, frozen=True, kw_only=True):
    schema: int = 1
    ok: bool  # no new survivor, and no check that passes no more
    old: Side
    new: Side
    runtime_score_change: float | None  # in points
    detection_score_change: float | None
    new_survivors: list[MutantChange]  # but for those that are equivalent or accepted
    newly_accepted: list[MutantChange]
    now_killed: list[MutantChange]  # they survived before
    no_longer_killed: list[MutantChange]  # and now time out or crash
    gone_survivors: list[MutantChange]  # the new run has no such mutant
    stale_acceptances: tuple[StaleAcceptance, ...]
    scope_changes: list[Change]
    tool_changes: list[Change]
    check_changes: list[Change]
    checks_no_longer_passed: list[str]


def compared(old: Report, new: Report) -> Comparison:
    before, after = ({mutant.fingerprint: mutant for mutant in report.mutants} for report in (old, new))
    outcomes = {name: mutant.outcome for name, mutant in before.items()}
    changes = [MutantChange(outcomes.get(name), mutant.outcome, mutant) for name, mutant in after.items()]
    was_accepted = {name for name, mutant in before.items() if mutant.accepted}
    # Other code can make a gap of one that was equivalent. Without triage nothing is, which is no change.
    was_equivalent = {name for name, each in before.items() if each.triage and each.triage.startswith("EQUIVALENT")}
    new_survivors = [
        each
        for each in changes
        if is_open(each.mutant)
        and (each.old != "SURVIVED" or (each.mutant.triage == "KILLABLE" and each.mutant.fingerprint in was_equivalent))
    ]
    passed = {check.name for check in new.checks if check.outcome == "PASSED"}
    lost = [check.name for check in old.checks if check.outcome == "PASSED" and check.name not in passed]
    return Comparison(
        ok=not (new_survivors or lost),
        old=Side(old.run, old.source, old.summary),
        new=Side(new.run, new.source, new.summary),
        runtime_score_change=_points(old.summary.runtime_score, new.summary.runtime_score),
        detection_score_change=_points(old.summary.detection_score, new.summary.detection_score),
        new_survivors=new_survivors,
        newly_accepted=[c for c in changes if c.mutant.accepted and c.mutant.fingerprint not in was_accepted],
        now_killed=[each for each in changes if (each.old, each.new) == ("SURVIVED", "KILLED")],
        no_longer_killed=[each for each in changes if each.old == "KILLED" and each.new in ("TIMEOUT", "CRASHED")],
        gone_survivors=[
            MutantChange(each.outcome, None, each)
            for name, each in before.items()
            if is_open(each) and name not in after
        ],
        stale_acceptances=new.stale_acceptances,
        scope_changes=_changes(dict(_scope(old)), dict(_scope(new))),
        tool_changes=_changes(_tools(old), _tools(new)),
        check_changes=_changes(dict(_checks(old)), dict(_checks(new))),
        checks_no_longer_passed=lost,
    )


def _points(old: float | None, new: float | None) -> float | None:
    return None if old is None or new is None else new - old


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    return [Change(name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)]


def _scope(report: Report) -> Iterator[tuple[str, str]]:
    """The time limit is not among it, since it follows the speed of the machine."""
    scope = report.scope
    if scope != Scope():
        for name in ("module", "toolchain", "target", "exact", "triage", "since"):
            if (value := getattr(scope, name)) is not None:
                yield name, str(value).lower() if isinstance(value, bool) else value
    yield from ((f"package {name}", "mutated") for name in scope.packages)
    yield from ((f"operator {name}", "used") for name in scope.operators)
    yield from ((f"{each.what} left out ({each.reason})", str(each.count)) for each in scope.left_out)
    yield from ((f"check {each.name}", f"left out ({each.reason})") for each in report.checks_left_out)


def _tools(report: Report) -> dict[str, str]:
    return {tool.name: f"{tool.version} {tool.sha256[:12]}".strip() for tool in report.tools}


def _checks(report: Report) -> Iterator[tuple[str, str]]:
    for check in report.checks:
        yield check.name, check.outcome
        yield f"{check.name}: command", " ".join(check.argv)
        yield f"{check.name}: rules", "; ".join(check.requires)
