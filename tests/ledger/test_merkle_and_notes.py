from hashlib import sha256
from types import SimpleNamespace

import pytest

from ledger.errors import IntegrityError
from ledger.keys import public_bytes
from ledger.standards import merkle, note
from tests.support.ledgers import KEY, OTHER_KEY

ENTRIES = [b"%d" % number for number in range(34)]
NAME = "example.com/ledger"
# A note that Go's sumdb/note and sigstore both accept.
VECTOR = f"""{NAME}
7
o+I7Msy2v5bQktFl2KpUbgmCnejwOw6JV1gdHha5K98=

— {NAME} k3J95nTEPpHaz5Yk2eDuU9valtPFHpywqJX48N3TTogg3bFC+3dWvsSjg858rdoCzhRgO6CzNxDDF03adPUQh6tiIgA=
""".encode()
KNOWN = [(NAME, public_bytes(KEY))]


def split(entries):
    return max(2**power for power in range(8) if 2**power < len(entries))


def tree_hash(entries):
    """MTH, as RFC 6962 defines it."""
    if len(entries) < 2:
        return sha256(b"".join(b"\0" + entry for entry in entries)).digest()
    return sha256(b"\1" + tree_hash(entries[: split(entries)]) + tree_hash(entries[split(entries) :])).digest()


def spoiled(proof):
    yield [*proof, bytes(32)]
    for position in range(len(proof)):
        yield [*proof[:position], bytes(32), *proof[position + 1 :]]
        yield [*proof[:position], *proof[position + 1 :]]


def test_roots_are_the_rfcs():
    for size in range(len(ENTRIES)):
        assert merkle.root(ENTRIES[:size]) == tree_hash(ENTRIES[:size])


def test_every_inclusion_proof_passes_here_and_in_sigstore_and_no_spoiled_one_does():
    from sigstore._internal.merkle import verify_merkle_inclusion  # slow to import

    for size in range(1, len(ENTRIES)):
        root = tree_hash(ENTRIES[:size])
        for index, entry in enumerate(ENTRIES[:size]):
            proof = merkle.prove_inclusion(ENTRIES, index, size)  # the later entries make no difference
            theirs = SimpleNamespace(log_index=index, tree_size=size, hashes=proof, root_hash=root)
            verify_merkle_inclusion(
                SimpleNamespace(_inner=SimpleNamespace(canonicalized_body=entry, inclusion_proof=theirs))
            )
            assert merkle.is_included(entry, index, size, proof, root)
            assert not merkle.is_included(b"other", index, size, proof, root)
            assert not merkle.is_included(entry, index + 1, size, proof, root)
            assert not any(merkle.is_included(entry, index, size, wrong, root) for wrong in spoiled(proof))


def test_a_proof_from_a_fork_fits_no_checkpoint_of_the_history_that_it_left():
    fork = [*ENTRIES[:2], b"changed", *ENTRIES[3:8]]
    proof = merkle.prove_inclusion(fork, 0, 8)
    assert merkle.is_included(ENTRIES[0], 0, 8, proof, merkle.root(fork))
    assert not any(merkle.is_included(ENTRIES[0], 0, size, proof, merkle.root(ENTRIES[:size])) for size in (5, 8))


def subproof(old_size, entries, is_known=True):
    """SUBPROOF, as RFC 6962 defines it."""
    if old_size == len(entries):
        return [] if is_known else [tree_hash(entries)]
    left, right = entries[: split(entries)], entries[split(entries) :]
    if old_size <= len(left):
        return [*subproof(old_size, left, is_known), tree_hash(right)]
    return [*subproof(old_size - len(left), right, False), tree_hash(left)]


def test_every_consistency_proof_is_the_rfcs_and_no_spoiled_one_passes():
    roots = [tree_hash(ENTRIES[:size]) for size in range(len(ENTRIES))]
    for size in range(1, len(ENTRIES)):
        for old in range(1, size + 1):
            proof = merkle.prove_consistency(ENTRIES, old, size)
            assert proof == subproof(old, ENTRIES[:size])
            assert merkle.is_consistent(old, roots[old], size, roots[size], proof)
            assert not merkle.is_consistent(old, bytes(32), size, roots[size], proof)
            assert not merkle.is_consistent(old, roots[old], size, bytes(32), proof)
            assert not merkle.is_consistent(old - 1, roots[old - 1], size, roots[size], proof)
            assert not any(merkle.is_consistent(old, roots[old], size, roots[size], wrong) for wrong in spoiled(proof))


@pytest.mark.parametrize("old_size", [0, 4])
def test_there_is_no_proof_from_an_empty_or_a_larger_tree(old_size):
    with pytest.raises(ValueError, match="has no proof"):
        merkle.prove_consistency(ENTRIES, old_size, 3)
    assert not merkle.is_consistent(old_size, merkle.root(ENTRIES[:old_size]), 3, merkle.root(ENTRIES[:3]), [])


def test_the_note_vector():
    checkpoint = note.Checkpoint(NAME, 7, merkle.root(ENTRIES[:7]))
    assert note.signed_note(checkpoint.text(), *KNOWN[0], KEY.sign(checkpoint.text())) == VECTOR
    assert note.verifier_key(*KNOWN[0]) == f"{NAME}+93727de6+AQOhB7/zzhC+HXDdGOdLwJln5NYwm6UNXx3chmQSVTG4"
    assert note.parse_checkpoint(note.open_note(VECTOR, KNOWN)[0]) == checkpoint


def test_one_key_counts_once_and_an_unknown_one_not_at_all():
    text, _ = note.open_note(VECTOR, KNOWN)
    lines = [
        note.signed_note(b"", name, public_bytes(key), key.sign(text))[1:]
        for name, key in ((NAME, KEY), ("alias", KEY), ("stranger", OTHER_KEY))
    ]
    _, signers = note.open_note(VECTOR + b"".join(lines), [*KNOWN, ("alias", public_bytes(KEY))])
    assert signers == {public_bytes(KEY)}


@pytest.mark.parametrize(
    "wrong",
    [
        VECTOR.replace(b"\n7\n", b"\n8\n"),
        VECTOR.replace(b"\n", b"\r\n"),
        VECTOR.replace(b"k3J9", b"k3J8"),
        VECTOR.replace(b"gA=", b"g="),
        VECTOR[:-1],
        VECTOR + b"\xff\n",
        VECTOR + VECTOR.splitlines(keepends=True)[-1] * 100,
        b"",
    ],
    ids=range(8),
)
def test_a_spoiled_note_is_refused(wrong):
    with pytest.raises(IntegrityError, match="checkpoint"):
        note.open_note(wrong, KNOWN)


@pytest.mark.parametrize("index", [-1, 3])
def test_there_is_no_proof_of_an_entry_outside_the_tree(index):
    with pytest.raises(ValueError, match="has no entry"):
        merkle.prove_inclusion(ENTRIES, index, 3)


def test_a_path_of_the_wrong_shape_proves_nothing_even_if_it_leads_to_the_root():
    first, second = map(merkle.leaf_hash, ENTRIES[:2])
    assert not merkle.is_included(ENTRIES[1], 0, 1, [first], merkle.root(ENTRIES[:2]))
    assert not merkle.is_included(ENTRIES[0], 0, 4, [second], merkle.root(ENTRIES[:2]))
    assert not merkle.is_included(ENTRIES[0], 0, 2, [b"short"], sha256(b"\1" + first + b"short").digest())


def signed(text):
    return note.signed_note(text, *KNOWN[0], KEY.sign(text))


@pytest.mark.parametrize(
    "wrong",
    [signed(b"\n")[2:], VECTOR[:-1] + b" ", signed(b"a\tb\n"), VECTOR + b"no signature\n"],
    ids=["no text", "no last line end", "control character", "other line"],
)
def test_a_good_signature_does_not_excuse_a_malformed_note(wrong):
    with pytest.raises(IntegrityError, match="malformed"):
        note.open_note(wrong, KNOWN)


def test_a_note_may_have_as_many_signatures_as_the_limit():
    others = "— stranger AAAAAAAA\n".encode() * (note.MAX_SIGNATURES - 1)
    assert note.open_note(VECTOR + others, KNOWN) == note.open_note(VECTOR, KNOWN)


def test_not_every_text_is_a_checkpoint():
    with pytest.raises(IntegrityError, match="three lines"):
        note.parse_checkpoint(b"origin\n7\n")
