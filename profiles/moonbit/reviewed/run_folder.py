"""The files that the run folder of a reviewed campaign holds for replaying it by hand."""

from collections.abc import Iterator, Sequence

import msgspec

from profiles.model.body import Fact
from profiles.model.facts.mutation import Inventory
from profiles.model.facts.reviewed import Regression, Review, TurtlesOutput


def reviewed_files(facts: Sequence[Fact]) -> Iterator[tuple[str, bytes]]:
    """Each file's path in the run folder, and its bytes. A run that stopped before its review was signed has none."""
    review = next((fact for fact in facts if isinstance(fact, Review)), None)
    if review is None:
        return
    inventory = next(fact for fact in facts if isinstance(fact, Inventory))
    regressions = {fact.mutant: fact for fact in facts if isinstance(fact, Regression) and fact.test}
    turtles = next((fact for fact in facts if isinstance(fact, TurtlesOutput)), None)
    templates = {mutant: f"turtles/{mutant}.mbt" for mutant in turtles.templates} if turtles else {}

    yield from ((f"helpers/{name}", blob.data) for name, blob in review.helper_files.items())
    yield from ((f"tests/{each.test_name}", each.test.data) for each in regressions.values() if each.test)
    if turtles:
        yield "turtles/report.json", turtles.report.data
        yield from ((templates[mutant], blob.data) for mutant, blob in turtles.templates.items())
    replay = {
        "schema": 1,
        "target": inventory.target,
        "runtime_packages": inventory.packages,
        "seeds": review.seeds,
        "cases": review.cases,
        "solver_values": "unsupported",
        "automatic_test_repair": False,
        "mutants": [
            {
                "production_mutant_id": mutant.id,
                "discovery_id": mapping.discovery_id,
                "source_edit": mutant,
                "source_sha256": mapping.source_sha256,
                "witness": (regression := regressions.get(mutant.id)) and regression.witness,
                "regression_test": regression and f"tests/{regression.test_name}",
                "regression_templates": [templates[mutant.id]] if mutant.id in templates else [],
            }
            for mutant, mapping in zip(inventory.mutants, review.mappings, strict=True)
        ],
    }
    yield "replay.json", msgspec.json.format(msgspec.json.encode(replay), indent=2) + b"\n"
