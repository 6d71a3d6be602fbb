"""in-toto's half of in_toto_comparison.py. As a script it imports nothing of Proofmark's."""

import io
import json
import sys
from contextlib import chdir, redirect_stdout
from itertools import pairwise
from pathlib import Path

from in_toto.models.metadata import Metablock, Metadata
from securesystemslib.signer import CryptoSigner


def record(tree: Path, evidence: Path, commands: list[list[str]]) -> None:
    """One link for each command, with its output and the whole tree as materials and products."""
    from in_toto.models.layout import Layout, Step
    from in_toto.runlib import in_toto_run

    evidence.mkdir()
    signer = CryptoSigner.generate_ed25519()
    key = {"keyid": signer.public_key.keyid, **signer.public_key.to_dict()}
    steps = []
    with chdir(tree), redirect_stdout(io.StringIO()):  # it echoes the commands' output
        for number, argv in enumerate(commands):
            name = f"step{number}"
            link = in_toto_run(
                name, ["."], ["."], argv, True, compact_json=True, metadata_directory=str(evidence), signer=signer
            )
            assert link.signed.byproducts["return-value"] == 0
            steps.append(Step(name=name, pubkeys=[key["keyid"]], expected_command=argv))

    def sign(name: str) -> None:
        layout = Metablock(signed=Layout(keys={key["keyid"]: key}, steps=steps), compact_json=True)
        layout.create_signature(signer)
        layout.dump(str(evidence / name))

    sign("bare.layout")
    # What Proofmark's auditor also requires: each command starts from the tree that the one before it left.
    for previous, step in pairwise(steps):
        step.add_material_rule_from_string(f"MATCH * WITH PRODUCTS FROM {previous.name}")
        step.add_material_rule_from_string("DISALLOW *")
    sign("chained.layout")
    (evidence / "key.json").write_text(json.dumps(key))


def verify(evidence: Path, layout: str) -> None:
    """Raises unless the links verify."""
    from in_toto.verifylib import in_toto_verify

    key = json.loads((evidence / "key.json").read_text())
    in_toto_verify(Metadata.load(str(evidence / layout)), {key["keyid"]: key}, link_dir_path=str(evidence))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", tree, evidence, commands]:
            record(Path(tree), Path(evidence), json.loads(commands))
        case ["verify", evidence, layout]:
            verify(Path(evidence), layout)
        case _:
            sys.exit("Run in_toto_comparison.py instead.")
