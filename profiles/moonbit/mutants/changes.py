"""Which lines and tests have changed, from the bytes of the files now and at the merge base."""

import posixpath
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

from profiles.model.facts.mutation import Mutant
from profiles.model.failures import SNAPSHOT_FOLDER
from profiles.model.plan import Blocked, Inconclusive
from profiles.model.source import Base
from profiles.moonbit.module import Module, parse_file, positions
from profiles.moonbit.syntax import ParseError, doctests, tree

MAX_BASE_BYTES = 256 << 20
# Matching is slow at its worst. Past these sizes, more counts as changed than need be.
_MOST_MATCHED_LINES = 10_000
_MOST_RENAME_PAIRS = 250_000

_FenceReader = Callable[[str, doctests.DocCode], Iterator[bytes]]


@dataclass(frozen=True)
class Changes:
    retested: frozenset[str]  # the packages whose tests changed
    lines: Mapping[str, list[float]]  # by source file, ascending; 3.5 is a deletion between lines 3 and 4


def changes_since(module: Module, base: Base) -> Changes:
    sizes = accumulate(len(blob.data) for blob in base.files.values() if blob)
    if any(size > MAX_BASE_BYTES for size in sizes):
        raise Blocked(f"Over {MAX_BASE_BYTES >> 20} MiB of source has changed. Run without --since.")
    before = {path: blob.data if blob else b"" for path, blob in sorted(base.files.items())}
    sources = {path for package in module.own_packages for path in package.sources + package.inactive}
    gone = {path: data for path, data in before.items() if path not in module.files and _is_source(path)}
    added = {path: module.files[path] for path in before if path in sources and base.files[path] is None}
    earlier = before | {new: gone[old] for new, old in _renames(added, gone).items()}

    def numbered(data: bytes) -> bytes:
        """The text with the lines that mutants are placed by. A run of 0.1.0 ended a line only at a newline."""
        return data if base.profile is None else positions(data).with_newlines()

    edited = (path for path in before if path in sources)
    lines = {path: changed_lines(numbered(earlier[path]), numbered(module.files[path])) for path in edited}
    return Changes(
        _retested(module, before, _first_fences if base.profile is None else _fences),
        {path: numbers for path, numbers in lines.items() if numbers},
    )


def is_on_changed_line(module: Module, changes: Changes, mutant: Mutant) -> bool:
    numbers = changes.lines.get(mutant.path, [])
    last, _ = positions(module.files[mutant.path]).locate(mutant.end)
    place = bisect_left(numbers, mutant.line)
    return place < len(numbers) and numbers[place] <= last


def lines_of(data: bytes) -> list[bytes]:
    """A file's lines, without their endings or a byte order mark."""
    text = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return text.removesuffix(b"\n").split(b"\n") if text else []


def changed_lines(before: bytes, after: bytes) -> list[float]:
    """The numbers of the changed lines of `after`. 3.5 stands for a deletion between lines 3 and 4."""
    old, new = lines_of(before), lines_of(after)
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    spans = [(0, len(new))]
    if max(len(old), len(new)) <= _MOST_MATCHED_LINES:
        spans = [
            (start, end) for tag, _, _, start, end in SequenceMatcher(None, old, new).get_opcodes() if tag != "equal"
        ]
    numbers: list[float] = []
    for start, end in spans:
        numbers += range(head + start + 1, head + end + 1) or [head + start + 0.5]
    return numbers


def _shared_start(old: list[bytes], new: list[bytes]) -> int:
    differing = (place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _is_source(path: str) -> bool:
    """Whether the path names a source file of this module. Only the name is used, since the file may be gone."""
    stem = posixpath.basename(path).partition(".")[0]
    is_test = stem.endswith(("_test", "_wbtest")) or path.endswith(("_test.mbt", "_wbtest.mbt"))
    return path.endswith(".mbt") and not is_test and not path.startswith(".") and SNAPSHOT_FOLDER not in path.split("/")


def _renames(added: Mapping[str, bytes], gone: Mapping[str, bytes]) -> dict[str, str]:
    """The old path of each renamed file: the removed file that shares most of its lines, if that is half or more."""
    if len(added) * len(gone) > _MOST_RENAME_PAIRS:
        return {}
    lines = {path: set(lines_of(data)) for path, data in (*added.items(), *gone.items())}
    likeness = (
        (len(lines[new] & lines[old]) / max(len(lines[new]), len(lines[old]), 1), new, old)
        for new in added
        for old in gone
    )
    renames: dict[str, str] = {}
    taken = set()
    for _, new, old in sorted((pair for pair in likeness if pair[0] >= 0.5), reverse=True):
        if new not in renames and old not in taken:
            renames[new] = old
            taken.add(old)
    return renames


def _retested(module: Module, before: Mapping[str, bytes], fences: _FenceReader) -> frozenset[str]:
    """The packages whose tests or snapshots have changed."""
    by_directory = {package.directory: package for package in module.own_packages}
    changed = set()
    balance: dict[str, Counter[bytes]] = defaultdict(Counter)  # a test that moves within its package is no change
    for path, old in before.items():
        directory, in_snapshots, _ = f"/{path}".partition(f"/{SNAPSHOT_FOLDER}/")
        package = by_directory.get(directory[1:] if in_snapshots else posixpath.dirname(path))
        new = module.files.get(path, b"")
        if package is None or path in package.inactive or lines_of(old) == lines_of(new):
            continue
        try:
            if path in package.sources or (path not in module.files and _is_source(path)):
                balance[package.name].update(_tests_in_source(module, path, new, fences))
                balance[package.name].subtract(_tests_in_source(module, path, old, fences))
            elif path.endswith(".mbt.md") and not in_snapshots:
                balance[package.name].update(fences(path, doctests.from_markdown(new)))
                balance[package.name].subtract(fences(path, doctests.from_markdown(old)))
            elif in_snapshots or path.endswith((".mbt", ".mbtp")):
                changed.add(package.name)
        except (Inconclusive, ParseError):  # there is no telling what its tests were
            changed.add(package.name)
    return frozenset(changed | {name for name, counts in balance.items() if any(counts.values())})


def _tests_in_source(module: Module, path: str, data: bytes, fences: _FenceReader) -> Iterator[bytes]:
    if b"test" not in data and b"check" not in data:
        return
    file = parse_file(path, data)
    for node in file.declarations:
        if isinstance(node, tree.Test):
            start = min(each.start for each in (node, *node.attributes))
            yield b"\n".join(lines_of(data[start : node.end]))
    yield from fences(path, doctests.from_comments(data, file, module.target, module.platform))


def _fences(_: str, code: doctests.DocCode) -> Iterator[bytes]:
    return _texts(code.fences)


def _first_fences(path: str, code: doctests.DocCode) -> Iterator[bytes]:
    """The fences whose change made a run of 0.1.0 test their package again."""
    plain = [fence for fence in code.passed_over if fence.words == ["mbt"] and path.endswith(".md")]
    return _texts(plain + [fence for fence in code.fences if fence.use == "check"])


def _texts(fences: Iterable[doctests.Fence]) -> Iterator[bytes]:
    return (f"{fence.is_compiled} {[line.rstrip() for line in fence.code]}".encode() for fence in fences)
