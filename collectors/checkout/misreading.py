"""What masking did to the things that a check's rules read. Only the collector has both texts, so it must look."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from collectors.process.bounded import Capture
from collectors.process.masking import Mask
from collectors.source.snapshot import salted
from profiles.checks.readings import file_by_file, read
from profiles.model.requests import STDERR, STDOUT, Command, Reading, Result
from profiles.model.source import SALTED


def with_masking_noted(
    result: Result, command: Command, captures: Sequence[Capture], files: Mapping[str, bytes], mask: Mask, salt: bytes
) -> Result:
    """`files` has the unmasked bytes of the collected files."""
    if not (command.readings or command.compared):
        return result
    streams = zip((STDOUT, STDERR), (capture.unmasked for capture in captures), strict=False)
    printed = {**files, **{name: data for name, data in streams if data is not None}}
    stored = {name: blob.data for name, blob in {**result.files, STDOUT: result.stdout, STDERR: result.stderr}.items()}
    named = cache(lambda name: mask.name_places(printed[name]))

    def changed(readings: tuple[Reading, ...]) -> Iterator[tuple[int, object]]:
        for number, reading in file_by_file(readings, printed):
            if not all(name in printed for name in reading.sources):
                continue  # no rule passes on what is missing or cut
            # A rule may name a folder as {root}, or a value as {env:NAME}. Any other text is sought as it was printed.
            knows_names = reading.format != "text" or mask.names_a_place(reading.text)
            true = [named(name) if knows_names else printed[name] for name in reading.sources]
            masked = [stored[name] for name in reading.sources]
            meant = replace(reading, text=mask.with_values(reading.text)) if reading.format == "text" else reading
            if true != masked and (value := read(meant, true)) != read(reading, masked):
                yield number, value

    hidden = list(changed(command.compared))
    return replace(
        result,
        misread=tuple(dict(changed(command.readings))),
        compared=SALTED + salted(salt, ascii(hidden).encode()) if hidden else None,
    )
