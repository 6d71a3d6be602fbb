"""The rules for tools: the embedded ones are known, and none changed during the run."""

from collections.abc import Collection, Iterator, Mapping

from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.tools import identified_tools
from profiles.kinds import kind_of


def check_known_tools(evidence: Evidence, allowed: Mapping[str, Collection[str]]) -> Iterator[Finding]:
    """Finds an embedded tool with an unknown hash.

    Verdicts rest on what these print, so a signer's word will not do.
    """
    known = kind_of(evidence.started.profile).known_tools
    for name, tool in identified_tools(evidence).items():
        if name in known and tool.body.digest not in (*known[name], *allowed.get(name, ())):
            message = (
                f"The {name} has the hash {tool.body.digest[:64]}, which is neither known nor allowed by a policy."
            )
            yield Finding("tool-unknown", tool.seq, message)


def check_tools_unchanged(evidence: Evidence) -> Iterator[Finding]:
    """Finds a tool that changed during the run. That can happen to an honest run, so it is only blocked."""
    after = evidence.tools_after
    for name, tool in identified_tools(evidence).items():
        if after and after.body.digests.get(name) != tool.body.digest:
            yield Finding("tool-changed", after.seq, f"The tool {name} changed during the run. Run it again.")
