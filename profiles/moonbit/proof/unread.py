"""Contracts in a package that the parser cannot read whole. What it cannot read may change what any name means."""

from profiles.model.facts.proof import FunctionProof
from profiles.model.plan import Inconclusive
from profiles.moonbit.module import positions
from profiles.moonbit.proof.whyml.modules import under_contract
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.typed.program import Program


def why_unread(program: Program, package: str) -> str:
    """Where the package, or one that its contracted functions name, does not parse. Empty if nowhere."""
    try:
        under_contract(program, package)
    except Inconclusive as error:
        return str(error)
    return ""


def unproved(program: Program, package: str, reason: str) -> list[FunctionProof]:
    """An inconclusive proof for each function that has a contract, so that none goes missing from the report."""
    module, proofs = program.module, {}
    for path in module.packages[package].sources:
        for node in module.partial_tree(path).declarations:
            if isinstance(node, tree.Function) and node.where and is_active(node, module.target, module.platform):
                owner = f"{node.owner.name}::" if isinstance(node.owner, tree.NamedType | tree.ObjectType) else ""
                name, (line, _) = f"{package}.{owner}{node.name}", positions(module.files[path]).locate(node.start)
                proofs[name] = FunctionProof(
                    function=name, proof="INCONCLUSIVE", reason=reason, integer_model="unbounded", path=path, line=line
                )
    return list(proofs.values())
