"""Rule 25: the counts and the scores of a campaign."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from profiles.model.facts.mutation import Outcome
from profiles.model.facts.triage import Label


class Summary(Struct, frozen=True):
    mutants: int = 0
    killed: int = 0
    survived: int = 0
    timeout: int = 0
    crashed: int = 0
    unviable: int = 0
    inconclusive: int = 0
    unevaluated: int = 0
    runtime_score: float | None = None  # the share that a test killed
    detection_score: float | None = None  # the share under which the tests would not pass, of those that can differ
    changed_lines_score: float | None = None  # with `--since`, the share that a test killed on the changed lines

    def score_with(self, left_out: int) -> float | None:
        """The runtime score, if that many more mutants had survived."""
        viable = self.killed + self.timeout + self.crashed + self.survived + left_out
        return 100 * self.killed / viable if viable else None

    @property
    def unscored(self) -> "Summary":
        return replace(self, runtime_score=None, detection_score=None, changed_lines_score=None)


def summarise(results: Iterable[tuple[Outcome, Label | None]]) -> Summary:
    """The counts and scores, from each mutant's outcome and, for a survivor, its label."""
    results = list(results)
    summary = Summary(len(results), **Counter(outcome.lower() for outcome, _ in results))
    if summary.inconclusive or summary.unevaluated:
        return summary
    detected = summary.killed + summary.timeout + summary.crashed
    differing = detected + summary.survived - sum(label == "EQUIVALENT" for _, label in results)
    detection_score = 100 * detected / differing if differing else None
    return replace(summary, runtime_score=summary.score_with(0), detection_score=detection_score)
