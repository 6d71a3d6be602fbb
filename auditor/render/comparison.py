"""A comparison of two runs, for a terminal and as a comment for a pull request."""

from collections.abc import Iterator

from auditor.comparison import Change, Comparison, MutantChange, Side
from auditor.render import markup, wording
from auditor.render.text import cut, one_line
from auditor.render.wording import Section
from profiles.model.facts.mutation import shorten
from profiles.model.phrases import plural

_MOST_NEW, _MOST_OTHERS = 50, 10
_LONGEST_LINE = 300
_WHERE = "--json"


def comparison_text(found: Comparison) -> str:
    lines = [_verdict(found), *_figures(found)]
    for section in _sections(found):
        lines += ["", f"{section.title}:", *(f"  {line.strip()}" for line in section.lines)]
    return "\n".join(map(one_line, lines)) + "\n"


def comparison_markdown(found: Comparison) -> str:
    blocks = [f"## Proofmark: {_verdict(found)}", markup.items(map(markup.text, _figures(found)))]
    for section in _sections(found):
        blocks += [f"### {section.title}", markup.items(markup.code(line) for line in section.lines)]
    return "\n\n".join(blocks) + "\n"


def _verdict(found: Comparison) -> str:
    survivors, checks = len(found.new_survivors), len(found.checks_no_longer_passed)
    faults = [survivors and plural(survivors, "new survivor"), checks and f"{plural(checks, 'check')} no longer passed"]
    return f"{' and '.join(each for each in faults if each)}." if not found.ok else "Nothing new."


def _figures(found: Comparison) -> Iterator[str]:
    yield from (f"{label}: {_side(side)}" for label, side in (("Old", found.old), ("New", found.new)))
    if found.old.summary.mutants or found.new.summary.mutants:
        for label, name in (("Score", "runtime_score"), ("Detection score", "detection_score")):
            old, new = (wording.percent(getattr(side.summary, name)) for side in (found.old, found.new))
            points = getattr(found, f"{name}_change")
            yield f"{label}: {old} -> {new}" + ("" if points is None else f" ({points:+.1f} points)")
        yield wording.TWO_SCORES


def _side(side: Side) -> str:
    commit = side.source and side.source.commit
    edits = " with uncommitted changes" if side.source and side.source.uncommitted else ""
    return f"run {side.run.id if side.run else 'of shards'}" + (f", commit {commit[:12]}{edits}" if commit else "")


def _sections(found: Comparison) -> Iterator[Section]:
    lists = {
        "New survivors": list(map(_new_survivor, found.new_survivors)),
        "Checks that no longer pass": found.checks_no_longer_passed,
        "No longer killed": [f"{_mutant(each)}  now {each.new}" for each in found.no_longer_killed],
        "Newly accepted": [f"{_mutant(each)}  {each.mutant.accepted}" for each in found.newly_accepted],
        "Now killed": list(map(_mutant, found.now_killed)),
        "Survivors that the new run does not have": list(map(_mutant, found.gone_survivors)),
        wording.STALE_ACCEPTANCES: list(map(wording.stale_text, found.stale_acceptances)),
        "Changes of scope": list(map(_change, found.scope_changes)),
        "Changes of tools": list(map(_change, found.tool_changes)),
        "Changes of checks": list(map(_change, found.check_changes)),
    }
    for title, lines in lists.items():
        if lines:
            shown = cut(lines, _MOST_NEW if title == "New survivors" else _MOST_OTHERS, _WHERE)
            yield Section(f"{title} ({len(lines)})", [shorten(line, _LONGEST_LINE) for line in shown])


def _mutant(each: MutantChange) -> str:
    return f"{wording.place(each.mutant)}: {wording.change(each.mutant)} [{each.mutant.id}]"


def _new_survivor(each: MutantChange) -> str:
    before = {None: "not in the old run", "SURVIVED": "was equivalent"}.get(each.old, f"was {each.old}".lower())
    return f"{_mutant(each)} {before}" + ("; a generated test kills it" if each.mutant.test else "")


def _change(each: Change) -> str:
    return f"{each.name}: {each.old or 'none'} -> {each.new or 'none'}"
