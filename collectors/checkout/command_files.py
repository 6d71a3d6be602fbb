"""The files that a command names. None is ever reached through a link that leaves its roots."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from collectors.checkout.workspace import GUESSABLE_BYTES
from collectors.process.masking import Mask
from collectors.scan import look, printable
from collectors.source.snapshot import salted_file
from profiles.model.blob import Blob
from profiles.model.requests import Command
from profiles.model.source import File

# For all the files of one command together.
COLLECTED_BYTES = 64 << 20
COLLECTED_FILES = 10_000


def confined(path: Path, roots: Collection[Path]) -> Path:
    """The real path, or OSError if it lies outside all the roots."""
    real = Path(os.path.realpath(path))
    if not any(map(real.is_relative_to, roots)):
        raise OSError(f"{path.name} leads outside the checkout and the scratch folder")
    return real


def clear(path: Path, roots: Collection[Path]) -> None:
    (confined(path.parent, roots) / path.name).unlink(missing_ok=True)


def clear_matches(pattern: str, roots: Mapping[str, Path], directory: Path) -> None:
    """Deletes all that `collect` would take for this glob."""
    for _, path in list(matching(pattern, roots, directory)):
        clear(path, roots.values())


def measure_files(paths: Mapping[str, Path], roots: Collection[Path]) -> dict[str, File]:
    """The identity of each named file. Those that are missing, cannot be read or lie outside are absent."""
    files = {}
    for name, path in paths.items():
        with suppress(OSError):
            real = confined(path, roots)
            if (file := look(str(real), real.lstat(), None).file).digest:
                files[name] = file
    return files


def guard(measured: dict[str, File], paths: Mapping[str, Path], mask: Mask, salt: bytes) -> None:
    """Salts the hash of each of these files that is small and holds a secret, which could be guessed from it."""
    for name, path in paths.items():
        if (file := measured.get(name)) and file.size <= GUESSABLE_BYTES and mask.holds_secret(path.read_bytes()):
            measured[name] = salted_file(salt, file)


def collect(
    command: Command, roots: Mapping[str, Path], directory: Path, mask: Mask, unmasked: dict[str, bytes]
) -> tuple[dict[str, Blob], str | None]:
    """The files that match, and why the first one that is left out could not be taken. No match is no error.

    Their true bytes are put into `unmasked`.
    """
    files: dict[str, Blob] = {}
    errors: list[str] = []
    room = COLLECTED_BYTES
    for pattern in (*command.collect_exact, *command.collect):
        try:
            matches = dict(matching(pattern, roots, directory))
        except (OSError, ValueError, NotImplementedError):
            errors.append(f"{pattern} is not a glob inside the checkout or the scratch folder.")
            continue
        for name in sorted(matches.keys() - files.keys()):
            try:
                data = _read(matches[name], roots.values(), room if len(files) < COLLECTED_FILES else -1)
                if pattern in command.collect_exact and mask.holds_secret(data):
                    raise OSError("it holds the value of a variable from the user's environment")
            except OSError as error:
                errors.append(f"{name} was not collected: {error.strerror or error}.")
            else:
                room -= len(data)
                unmasked[name] = data
                files[name] = Blob.of(data if pattern in command.collect_exact else mask.apply(data))
    return files, errors[0] if errors else None


def matching(pattern: str, roots: Mapping[str, Path], directory: Path) -> Iterator[tuple[str, Path]]:
    """Each file that the glob matches, with its name as the glob would spell it."""
    prefix, base = next(
        ((f"{{{name}}}/", root) for name, root in roots.items() if pattern.startswith(f"{{{name}}}/")), ("", directory)
    )
    rest = pattern.removeprefix(prefix)
    if Path(rest).is_absolute():
        raise ValueError(pattern)
    # A file's own name may hold the characters of a glob.
    paths = [base / rest] if (base / rest).is_file() else base.glob(f"{rest}/*" if rest.endswith("**") else rest)
    for path in paths:
        if path.is_file():
            yield prefix + printable(path.relative_to(base).as_posix()), path


def _read(path: Path, roots: Collection[Path], room: int) -> bytes:
    if confined(path, roots).stat().st_size > room:
        raise OSError(f"a command's files may take {COLLECTED_BYTES >> 20} MiB, and number {COLLECTED_FILES}")
    return path.read_bytes()
