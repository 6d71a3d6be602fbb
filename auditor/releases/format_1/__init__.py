"""Reads a MoonBit ledger of Proofmark 0.1.0, whose requests have no legends and whose claims cite no rows.

Both are recovered from what the ledger stores. The checker then treats them as it does recorded ones.
"""

from dataclasses import replace

from msgspec.structs import replace as amend

from auditor.evidence import Evidence
from auditor.given import case_of
from auditor.releases.format_1.citations import cited
from auditor.releases.format_1.legends import Legends
from profiles.model.given import Given
from profiles.model.requests import Command


def lacks_citations(evidence: Evidence) -> bool:
    return evidence.started.generators.get("plan") == 1


def with_citations(evidence: Evidence, given: Given) -> Evidence:
    legends, requests = Legends(evidence), {}
    for step, request in evidence.requests.items():
        if isinstance(command := request.body, Command):
            legend = legends.of(command)
            request = replace(request, body=amend(command, legend=legend.blob if legend else None))
        requests[step] = request
    evidence = replace(evidence, requests=requests)
    case = case_of(evidence, given)
    claims = {key: replace(claim, body=cited(case, claim.body)) for key, claim in evidence.claims.items()}
    return replace(evidence, claims=claims)
