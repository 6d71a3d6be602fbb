"""A declaration that does not parse may change what any name in its package means."""

from profiles.moonbit.proof.chain import prove_packages
from profiles.moonbit.proof.withdrawal import NO_TESTS
from tests.support.running import drive
from tests.support.solving import PACKAGE, program_of

UNREAD = {"b.mbt": "fn ) unread\n"}


def test_its_package_has_only_inconclusive_proofs(tmp_path):
    program = program_of("fn f(n : Int) -> Int where { proof_ensure: result => result == n } { n }", **UNREAD)
    _, [proof] = drive(lambda _: prove_packages(program, [PACKAGE], [], NO_TESTS), tmp_path)
    assert (proof.function, proof.proof) == (f"{PACKAGE}.f", "INCONCLUSIVE")
    assert "b.mbt:1:4 does not parse" in proof.reason
