"""A declaration that does not parse may change what any name in its package means."""

from profiles.model.plan import Walk
from profiles.moonbit.proof.chain import prove_packages
from profiles.moonbit.proof.withdrawal import NO_TESTS
from tests.support.solving import PACKAGE, program_of

UNREAD = {"b.mbt": "fn ) unread\n"}


def test_its_package_has_only_inconclusive_proofs():
    program = program_of("fn f(n : Int) -> Int where { proof_ensure: result => result == n } { n }", **UNREAD)
    walk = Walk(prove_packages(program, [PACKAGE], [], NO_TESTS))
    assert walk.next() is None
    [proof] = walk.take_facts()
    assert (proof.function, proof.proof) == (f"{PACKAGE}.f", "INCONCLUSIVE")
    assert "b.mbt:1:4 does not parse" in proof.reason
