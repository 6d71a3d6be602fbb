"""The recorder: carries out the one command of `proofmark record`, in the current folder."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from collectors.checkout.outputs import Outputs
from collectors.checkout.shelter import sheltered
from collectors.checkout.workspace import Workspace
from collectors.process.bounded import Capture, Ending
from collectors.process.foreground import run_in_foreground
from collectors.process.masking import Mask, users_home
from collectors.process.programs import file_digest, find_program
from collectors.process.progress import Progress
from collectors.process.safeguards import UNCONFINED, Safeguards, passable_environment
from collectors.process.signals import Signals
from collectors.process.spellings import argument_secrets, possible_secrets
from collectors.scan import printable
from collectors.source.snapshot import Snapshot
from profiles.model.requests import Command, Executable, Result


@dataclass
class Recorder:
    """Has the true arguments, which no event holds. Afterwards it tells how the command ended."""

    argv: Sequence[str]
    secrets: Mapping[str, str]  # besides those in the environment and the arguments
    evidence: Sequence[Path]  # the folders that must outlast the command
    status: int | None = None  # negative for a signal; None if the command did not start
    lost_output: OSError | None = None
    signals: Signals = field(default_factory=Signals)
    _snapshot: Snapshot = field(init=False)
    _safeguards: Safeguards = field(init=False)

    @property
    def stored_argv(self) -> tuple[str, ...]:
        """A variable that only names a file or a folder is left in, or it could not be told which program ran."""
        variables = {name: value for name, value in possible_secrets(os.environ).items() if not os.path.lexists(value)}
        mask = Mask({**variables, **argument_secrets(self.argv), **self.secrets}, [])
        return tuple(map(mask.text, self.argv))

    @contextmanager
    def open(self, safeguards: Safeguards, snapshot: Snapshot, *_: object) -> Iterator[Self]:
        """Within this, signals are the command's, so none cuts short the recording of its result."""
        self._snapshot, self._safeguards = snapshot, safeguards
        with self.signals.caught():
            yield self

    def cancel(self) -> None:
        """Nothing but a signal ends a recorded command."""

    def run(self, command: Command) -> Result:
        snapshot, mask = self._snapshot, self._mask()
        captures = Capture(command.limits.output_bytes, mask, 1), Capture(command.limits.output_bytes, mask, 2)
        environment = passable_environment(self._safeguards.agent)
        progress = Progress(command.hash, mask, UNCONFINED, captures=captures)
        with closing(Workspace.in_place(snapshot)) as workspace:
            progress.input_tree = workspace.prepare({})
            outputs = Outputs(command, {"root": snapshot.root}, self._safeguards.run_folder, self.evidence)
            with sheltered(self.evidence, snapshot.git.top or snapshot.root):
                try:
                    program = self._program()
                    progress.executable, started = _identified(program, snapshot.root, mask), time.monotonic()
                    self.status, self.lost_output = run_in_foreground(
                        program, self.argv, environment, captures, self.signals
                    )
                    progress.ending, progress.seconds = Ending(self.status), time.monotonic() - started
                except OSError as problem:
                    progress.errors.append(f"{self.argv[0]} could not be run: {problem.strerror or problem}")
            if self.lost_output:
                progress.errors.append(f"Its output could not be written: {self.lost_output.strerror}.")
            stopped_by = self.signals.stopped_by
            for path, file in workspace.changes(mask, progress.probes).items():
                # A download may be named after its address, with the token in it.
                progress.changes[path if path in snapshot.source.files else mask.text(path)] = file
            progress.made, not_kept = outputs.gather()
            progress.errors.append(not_kept)
        inherited = tuple(map(printable, sorted(environment)))
        return replace(progress.result(command), inherited=inherited, stopped_by=stopped_by)

    def _mask(self) -> Mask:
        places = [("root", str(self._snapshot.root)), ("source", str(self._snapshot.given_root))]
        secrets = {**argument_secrets(self.argv), **possible_secrets(os.environ), **self.secrets}
        return Mask(secrets, [*places, ("home", users_home())])

    def _program(self) -> str:
        if self.signals.stopped_by:
            raise OSError("Proofmark was interrupted before it started")
        return find_program(self.argv[0])


def _identified(program: str, root: Path, mask: Mask) -> Executable:
    path, digest = root / program, ""
    with suppress(OSError):  # some programs may be run and not read
        digest = file_digest(path)
    if path.is_relative_to(root):
        return Executable(f"{{root}}/{mask.text(path.relative_to(root).as_posix())}", digest)
    return Executable(mask.text(path.name), digest)
