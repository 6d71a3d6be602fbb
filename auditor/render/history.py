"""What a history says of the audited run, for a terminal."""

from collections import Counter
from collections.abc import Iterator

from auditor.assurance import AuditorsFindings
from auditor.places import OtherRun
from auditor.render.text import cut
from profiles.model.phrases import plural

_MOST_LISTED = 50


def history_lines(under_terms: AuditorsFindings | None) -> Iterator[str]:
    """Joined shards have a place each, and are not each other's other runs."""
    places = under_terms.history if under_terms else ()
    if not places:
        return
    audited = {place.run for place in places} if len(places) > 1 else set()
    others = sorted({run for place in places for run in place.other_runs if run.id not in audited}, key=_line)
    tally = ", ".join(f"{count} {result}" for result, count in Counter(run.result for run in others).items())
    if others:
        yield f"History: {plural(len(others), 'other run')} of this source ({tally})."
    else:
        yield "History: no other run of this source."
    yield from cut(list(map(_line, others)), _MOST_LISTED, "the report of --json")
    if failures := max(place.failures_before for place in places):
        yield f"  Directly before this run, {plural(failures, 'run')} of other source did not pass."


def _line(run: OtherRun) -> str:
    details = [
        run.profile,
        run.shard and f"shard {run.shard}",
        None if run.score is None else f"score {run.score:g}%",
        f"same {' and '.join(run.same)}",
        f"by {run.signer:.19}",
    ]
    return f"  {run.id}  {run.result:<10}  {', '.join(filter(None, details))}"
