"""The files that a command makes under names that are not known beforehand, such as a wheel with its version."""

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from collectors.checkout.command_files import confined, matching
from collectors.scan import Stamp, look, stamp_of
from profiles.checks.globs import selects
from profiles.checks.made import asks_for
from profiles.model.requests import MOST_MADE, Command, kept_as
from profiles.model.source import File


@dataclass
class Outputs:
    """Make it just before the command starts. A file that the command leaves untouched is none of its work."""

    command: Command
    roots: Mapping[str, Path]
    run_folder: Path | None  # where artifacts are kept; with None they are only hashed
    evidence: Collection[Path] = ()  # folders of runs, whose own artifacts a wide pattern would match
    _before: dict[str, Stamp] = field(init=False)

    def __post_init__(self) -> None:
        self._before = {name: stamp for name, _, stamp in self._found()}

    def gather(self) -> tuple[dict[str, File], str | None]:
        """The files that were written since, and why the first one that is left out could not be taken."""
        written = {name: path for name, path, stamp in self._found() if self._before.get(name) != stamp}
        if len(written) > MOST_MADE:
            return {}, f"It made {len(written):,} files that match, and the limit is {MOST_MADE:,}. Pack them into one."
        made, errors = {}, []
        for name, path in sorted(written.items()):
            try:
                made[name] = self._take(name, confined(path, self.roots.values()))
            except OSError as error:
                errors.append(f"{name} could not be kept: {error.strerror or error}.")
        return made, next(iter(errors), None)

    def _take(self, name: str, path: Path) -> File:
        if self.run_folder and selects(self.command.artifacts, name):
            copy = self.run_folder / kept_as(self.command.step, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.touch(exist_ok=False)
            path = Path(shutil.copy(path, copy))  # the copy is hashed, so what is signed is what is kept
        if not (file := look(str(path), path.lstat(), None).file).digest:
            raise OSError("it cannot be read")
        return file

    def _found(self) -> Iterator[tuple[str, Path, Stamp]]:
        command = self.command
        wanted = [pattern for pattern in (*command.artifacts, *command.builds) if not pattern.startswith("!")]
        for pattern in (*wanted, *(f"{each}/**" for each in wanted)):  # a folder stands for all that it holds
            for name, path in matching(pattern, self.roots, self.roots["root"]):
                if asks_for(command, name) and not any(map(path.is_relative_to, self.evidence)):
                    with suppress(OSError):
                        yield name, path, stamp_of(path.stat())
