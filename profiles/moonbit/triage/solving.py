"""Runs the solver's two questions about a survivor.

Making a script is most of an audit's work. So one that proves nothing is noted as a `Lead`, and an audit takes it from
there. A noted script never counts as a proof, and a noted witness is only an input for the search to try.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import msgspec
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.facts.leads import Lead
from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Inconclusive, Plan, recall, state
from profiles.moonbit.proof.solver import run_script
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search import seeds
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.job import Term
from profiles.moonbit.triage.solve import Questions, ask
from profiles.moonbit.typed.program import Program

_LONGEST_REASON = 200
_MOST_BYTES_OF_CALLS = 1 << 16


@dataclass(frozen=True)
class EquivalenceAnswer:
    """What the solver said of one survivor's equivalence."""

    questions: Callable[[], Questions]  # makes them when they are first needed
    is_equivalent: bool
    reason: str  # what is proved, or why nothing is
    steps: tuple[str, ...] = ()


def prove_equivalence(program: Program, mutant: Mutant) -> Plan[EquivalenceAnswer]:
    step, questions = f"triage/{mutant.id}/equivalence", cache(partial(_questions, program, mutant))
    noted = yield from recall(Lead, step)
    if noted and _is_plain(noted.reason):
        script, reason = noted.script, noted.reason
    else:
        noted, script, reason = None, _stored(questions().equivalence), questions().reason
    if script is None:
        if _is_plain(reason):
            yield from state(Lead(step, reason=reason))
        return EquivalenceAnswer(questions, False, reason)
    transcript = yield from run_script(step, script)
    if "unsat" not in transcript.text:
        yield from state(Lead(step, script))
    if transcript.fault:
        return EquivalenceAnswer(questions, False, "the solver gave no clean answer", (step,))
    if noted is None and questions().is_equivalent(transcript.text):
        reason = (
            f"No input tells it from the original, in the machine arithmetic of the {program.module.target} target."
        )
        return EquivalenceAnswer(questions, True, reason, (step,))
    is_undecided = transcript.text.split()[-1:] == ["unknown"]
    reason = "the solver ran out of steps" if is_undecided else "the solver could not rule out a difference"
    return EquivalenceAnswer(questions, False, reason, (step,))


def unasked(program: Program, mutant: Mutant) -> EquivalenceAnswer:
    """In place of an answer, for a mutant that only needs witnesses."""
    return EquivalenceAnswer(cache(partial(_questions, program, mutant)), False, "the solver was not asked")


def find_ways_in(catalogue: Catalogue, site: Site) -> Plan[list[Term]]:
    """Calls that the solver expects to meet `proof_require` and reach the edit: a panic in its place would show."""
    mutant, changed = site.mutant, site.changed
    panic = "{ panic() }" if isinstance(changed, tree.Block) else "panic()"
    trap = replace(mutant, id=f"{mutant.id}/reach", offset=changed.start, end=changed.end, replacement=panic)
    return find_witnesses(catalogue, trap, unasked(catalogue.program, trap))


def find_witnesses(catalogue: Catalogue, mutant: Mutant, solved: EquivalenceAnswer) -> Plan[list[Term]]:
    """Calls on which the solver expects the mutant to differ."""
    step = f"triage/{mutant.id}/witness"
    noted = yield from recall(Lead, step)
    if noted and (calls := _read_calls(catalogue, noted.calls)) is not None:
        script = noted.script
        if script:
            yield from run_script(step, script)
    else:
        questions = solved.questions()
        script, signature = _stored(questions.witness), questions.signature
        found = questions.inputs((yield from run_script(step, script)).text) if script else []
        calls = [term for values in found if signature for term in seeds.witness(catalogue, signature, values)]
    written = Blob.of(msgspec.json.encode(calls)) if script and calls else None
    if _read_calls(catalogue, written) is not None:
        yield from state(Lead(step, script, calls=written))
    return calls


def _questions(program: Program, mutant: Mutant) -> Questions:
    try:
        return ask(program, mutant)
    except Inconclusive as error:  # a dependency does not parse
        return Questions(None, reason=str(error))


def _stored(script: str | None) -> Blob | None:
    return None if script is None else Blob.of(script.encode())


def _is_plain(reason: str) -> bool:
    """Whether it is fit to go into a report on the signer's word."""
    return len(reason) <= _LONGEST_REASON and reason.isprintable()


def _read_calls(catalogue: Catalogue, written: Blob | None) -> list[Term] | None:
    """The calls that a lead notes, or None unless they are few and a test could make them."""
    if written is None:
        return []
    if len(written.data) > _MOST_BYTES_OF_CALLS:
        return None
    try:
        calls = msgspec.json.decode(written.data, type=list[Term])
        return calls if all(map(catalogue.can_write, calls)) else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
