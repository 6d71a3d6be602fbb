"""The Merkle tree of RFC 6962, section 2.1, with the proof checks of RFC 9162, sections 2.1.3.2 and 2.1.4.2."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice
from typing import NamedTuple


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\0" + entry).digest()


def _node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Tree(NamedTuple):
    """A growing tree in logarithmic memory: the roots of its perfect subtrees, largest first."""

    size: int = 0
    peaks: tuple[bytes, ...] = ()

    def extended(self, entries: Iterable[bytes]) -> "Tree":
        size, peaks = self.size, list(self.peaks)
        for entry in entries:
            node = leaf_hash(entry)
            carry = size
            while carry & 1:
                node = _node_hash(peaks.pop(), node)
                carry >>= 1
            peaks.append(node)
            size += 1
        return Tree(size, tuple(peaks))

    def root(self) -> bytes:
        if not self.peaks:
            return sha256().digest()
        node = self.peaks[-1]
        for peak in reversed(self.peaks[:-1]):
            node = _node_hash(peak, node)
        return node


def root(entries: Iterable[bytes]) -> bytes:
    return Tree().extended(entries).root()


def prove_inclusion(entries: Iterable[bytes], index: int, size: int) -> list[bytes]:
    """The audit path of entry `index` in the tree of the first `size` entries, from the leaf upward."""
    if not 0 <= index < size:
        raise ValueError(f"a tree of {size} entries has no entry {index}")
    siblings = []
    start, end = 0, size
    while end - start > 1:
        middle = _split(start, end)
        if index < middle:
            siblings.append((middle, end))
            end = middle
        else:
            siblings.append((start, middle))
            start = middle
    return _subtree_roots(entries, siblings[::-1])


def is_included(entry: bytes, index: int, size: int, proof: Sequence[bytes], tree_root: bytes) -> bool:
    if not 0 <= index < size:
        return False
    return _climb(leaf_hash(entry), index, size - 1, proof) == tree_root


def prove_consistency(entries: Iterable[bytes], old_size: int, size: int) -> list[bytes]:
    """The proof that the tree of the first `size` entries begins with that of the first `old_size`."""
    if not 0 < old_size <= size:
        raise ValueError(f"a tree of {size} entries has no proof for one of {old_size}")
    spans = []
    start, end = 0, size
    while end > old_size:
        middle = _split(start, end)
        if old_size <= middle:
            spans.append((middle, end))
            end = middle
        else:
            spans.append((start, middle))
            start = middle
    if start:  # else this subtree is the old tree, whose root the verifier has
        spans.append((start, end))
    return _subtree_roots(entries, spans[::-1])


def is_consistent(old_size: int, old_root: bytes, size: int, tree_root: bytes, proof: Sequence[bytes]) -> bool:
    """The proof is the audit path of the old tree's last perfect subtree. Its left siblings alone give the old root."""
    if not 0 < old_size < size:
        return 0 < old_size == size and old_root == tree_root and not proof
    height = (old_size & -old_size).bit_length() - 1
    position, last = (old_size - 1) >> height, (size - 1) >> height
    path = list(proof) if position else [old_root, *proof]
    if not path or _climb(path[0], position, last, path[1:]) != tree_root:
        return False
    fork = (position ^ last).bit_length()  # above this level, the two trees' last nodes have one path
    left = [sibling for level, sibling in enumerate(path[1:]) if level >= fork or position >> level & 1]
    return _climb(path[0], position, position, left) == old_root


def _climb(node: bytes, position: int, last: int, siblings: Sequence[bytes]) -> bytes | None:
    """The root that the path leads to; None when it has the wrong shape."""
    for sibling in siblings:
        if last == 0 or len(sibling) != len(node):
            return None
        if position & 1 or position == last:
            node = _node_hash(sibling, node)
            while not position & 1:
                position >>= 1
                last >>= 1
        else:
            node = _node_hash(node, sibling)
        position >>= 1
        last >>= 1
    return node if last == 0 else None


def _split(start: int, end: int) -> int:
    return start + (1 << (end - start - 1).bit_length() - 1)


def _subtree_roots(entries: Iterable[bytes], spans: Sequence[tuple[int, int]]) -> list[bytes]:
    """The roots over disjoint spans of entries, in one pass."""
    remaining, position = iter(entries), 0
    roots = {}
    for start, end in sorted(spans):
        roots[start] = root(islice(remaining, start - position, end - position))
        position = end
    return [roots[start] for start, _ in spans]
