"""Which tools and programs a run used, by what its evidence says."""

from collections.abc import Collection, Mapping

from auditor.evidence import Evidence, Recorded
from profiles.kinds import kind_of
from profiles.model.requests import Command, Identified, Request, Result, Tool

PROVERS = ("why3", "z3")


def is_known(evidence: Evidence, tool: str, digest: str) -> bool:
    """Whether Proofmark itself ships or installs the tool with this hash."""
    return digest in kind_of(evidence.started.profile).known_tools.get(tool, ())


def is_prover_command(request: Request) -> bool:
    return isinstance(request, Command) and request.argv[:1] in [(f"{{{name}}}",) for name in PROVERS]


def identified_tools(evidence: Evidence) -> dict[str, Recorded[Tool]]:
    """Each tool as it was first identified."""
    tools: dict[str, Recorded[Tool]] = {}
    for event in evidence.answers.values():
        for name, tool in event.body.tools.items() if isinstance(event.body, Identified) else ():
            tools.setdefault(name, Recorded(event.seq, event.time, tool))
    return tools


def programs(evidence: Evidence) -> dict[str, dict[str, int]]:
    """The hashes, each with its first event, of the identified tools and of the programs that checks started."""
    tools = identified_tools(evidence)
    found = {name: {tool.body.digest: tool.seq} for name, tool in tools.items()}
    for step, answer in evidence.answers.items():
        command, result = evidence.requests[step].body, answer.body
        if isinstance(command, Command) and isinstance(result, Result) and result.executable:
            for name in (word for word in command.argv[:1] if not (word.startswith("{") and word[1:-1] in tools)):
                found.setdefault(name, {}).setdefault(result.executable.digest, answer.seq)
    return found


def differing_tools(evidence: Evidence, yours: Mapping[str, Collection[str]]) -> tuple[str, ...]:
    """The auditor's tools, given with their hashes, that the run had with other hashes."""
    recorded = programs(evidence)
    return tuple(sorted(name for name in recorded.keys() & yours.keys() if set(recorded[name]) != set(yours[name])))
