"""What an audit checked, and what it leaves open."""

from typing import Literal

from msgspec import Struct

from auditor.confinement import Held, confined_lines, held_commands, unconfined_lines
from auditor.evidence import Evidence
from auditor.facts import Facts
from auditor.places import Place
from auditor.rules.continuity import Continuity, open_points
from auditor.tools import identified_tools, is_known, is_prover_command
from profiles.kinds import kind_of, read_by
from profiles.model.facts.proof import FunctionProof
from profiles.model.phrases import some
from profiles.release import RELEASE

Agreement = Literal["same", "differs", "not comparable", "excused"]
Level = Literal["supported", "replayed"]
Standing = Literal["known", "allowed", "signer's word"]


class Assurance(Struct, frozen=True):
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]
    does_not_prove: tuple[str, ...]
    level: Level | None = None  # None where the run was too short or too disturbed for either
    confinement: tuple[Held, ...] = ()


class Stamp(Struct, frozen=True):
    time: str
    authority: str


class Attested(Struct, frozen=True):
    timestamps: tuple[Stamp, ...] = ()  # earliest first
    countersigners: tuple[str, ...] = ()  # fingerprints
    unverified: dict[str, str] = {}  # why each other attestation counts for nothing


class Recheck(Struct, frozen=True):
    commands: int  # runs of the auditor's own Why3 and Z3
    confirmed: int
    unchecked: dict[str, str]  # why, for each other result of a solver
    other_tools: tuple[str, ...]  # those whose hash is not the signer's


class Compared(Struct, frozen=True):
    name: str  # a mutant's id, or a check's or an artifact's name
    recorded: str
    reproduced: str
    result: Agreement


class Reproduction(Struct, frozen=True):
    population: int
    sample: tuple[Compared, ...]
    confidence: float
    least_caught: int  # with this many false outcomes or more, the sample holds one at that confidence
    other_tools: tuple[str, ...]
    tests: tuple[Compared, ...] = ()  # the sample's killable survivors, each under its stored test alone
    helpers: tuple[Compared, ...] = ()  # under a reviewed profile, the sample's outcomes in the extracted helpers
    confinement: tuple[Held, ...] = ()  # of the auditor's own commands
    artifacts: tuple[Compared, ...] = ()  # by name, with both SHA-256s; an empty one for a file that was not made


class AuditorsFindings(Assurance, frozen=True):
    """Whatever depends on the auditor's own options. The three lists are those of this audit as a whole."""

    signer: str | None = None  # the auditor's name for the signer's key; null unless that is trusted, and for shards
    tools: dict[str, Standing] = {}
    fail_under: float | None = None
    gate_met: bool = True  # of that score alone
    attestations: Attested = Attested()
    recheck: Recheck | None = None
    reproduction: Reproduction | None = None
    history: tuple[Place, ...] = ()  # the run's place in it, or each shard's
    files: dict[str, str] = {}  # the auditor's files that are artifacts of the run, each with its SHA-256


INTEGRITY = "Every event's signature and place in the chain, and every blob's hash."
ONLY_INTEGRITY = Assurance((INTEGRITY,), ("All else: the audit did not bear the ledger out.",), ())

# What the auditor's own options can settle.
OPEN_SOURCE = "That the recorded source, and its commit, are those of your checkout (--source-root)."
OPEN_CHANGES = "That the changes are all that there were since the recorded merge base (--source-root)."
OPEN_TOOLS = "The tools whose hashes are on the signer's word (`tools` in a policy)."
OPEN_SOLVERS = "That Why3 and Z3 really gave the recorded goals and answers (--recheck)."
OPEN_OUTPUT = "That the recorded output is what the commands really give (--reproduce)."
OPEN_TIME = "When the run took place: its times are the signer's own (a timestamp, and its root in a policy)."
OPEN_REQUESTS = (
    "That the instrumented source, the choice of tests and the solver's goals are faithful. Other generators made "
    "them, and a signer can name those in order to forge them (--recheck, --reproduce; least_assurance in a policy)."
)

_OPEN_COMMANDS = (
    "That the commands had the profile's environment and files. Another generator made them, and a signer can name "
    "that in order to forge them (--reproduce; least_assurance in a policy)."
)
_FOR_EVERY_RUN = (
    "That the signer published every run, and not only the best of many.",
    "That nobody else held the signer's key.",
    "That Proofmark is free of faults: the signer and the auditor share its parser and its readers of reports.",
)
_FOR_MUTATION = (
    "That the code is correct. A score says how many of these particular edits the tests notice.",
    "Anything about what the scope leaves out.",
)
_FOR_PROOFS = "That a contract says what its author meant, or that what a proof assumes is true."
_FOR_CHECKS = "That the commands test what their names suggest."


def assurance_of(evidence: Evidence, facts: Facts, level: Level | None, continuity: Continuity) -> Assurance:
    """The three lists of an audit that has none of the auditor's own options."""
    if level is None:
        return ONLY_INTEGRITY
    mutates, source = kind_of(evidence.started.profile).unit == "mutant", evidence.source
    checked = [
        INTEGRITY,
        "The stored source is that of the recorded tree, and each answer belongs to its request and its checkout.",
        f"{'The inventory' if mutates else 'The list of checks'} is whole for the stored source and the profile.",
        "Each result follows from the raw output that it cites.",
    ]
    if level == "replayed":
        checked.append("The requests are exactly those that this release plans, and the plan derives every result too.")
    if known := sorted(
        name for name, tool in identified_tools(evidence).items() if is_known(evidence, name, tool.body.digest)
    ):
        checked.append(f"These tools have hashes that Proofmark knows: {', '.join(known)}.")
    uses_solvers = mutates and any(is_prover_command(request.body) for request in evidence.requests.values())
    not_checked = [OPEN_SOURCE, OPEN_TOOLS, *([OPEN_SOLVERS] if uses_solvers else []), OPEN_OUTPUT, OPEN_TIME]
    if evidence.ledger.sealed:
        checked.append("The seal, and the hashes of the source and the tools at the run's end.")
    else:
        not_checked.append("How the run ended: the ledger has no seal.")
    held = held_commands(evidence)
    checked += confined_lines(held)
    not_checked += (*unconfined_lines(held, evidence), *open_points(continuity))
    if level == "supported":
        not_checked += (OPEN_REQUESTS if mutates else _OPEN_COMMANDS, "The wording of each reason: it is the signer's.")
    elif evidence.started.release != RELEASE:
        not_checked.append("The wording of the reasons in the signer's claims: another release wrote them.")
    if source and source.base:
        not_checked += [OPEN_CHANGES, f"That {source.base.commit} was the merge base with the revision named."]
    if source and source.ignored:
        not_checked.append(
            "The files that git ignores. The commands could read them, and the ledger does not list them."
        )
    is_read = read_by(evidence.started.profile)
    if source and (links := [path for path, file in source.files.items() if file.link and is_read(path)]):
        not_checked.append(f"Without --source-root, what these links lead to, if anything: {some(links)}.")
    limits = list(_FOR_MUTATION) if mutates else [_FOR_CHECKS]
    if facts.one(FunctionProof):
        limits.append(_FOR_PROOFS)
    return Assurance(tuple(checked), tuple(not_checked), (*limits, *_FOR_EVERY_RUN), level, held)
