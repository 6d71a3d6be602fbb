"""The executor: carries out commands in checkouts that it owns, and reports what it saw."""

import os
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import platformdirs

from collectors.checkout.command_files import clear, clear_matches, collect, confined, guard, measure_files
from collectors.checkout.copying import write_file
from collectors.checkout.misreading import with_masking_noted
from collectors.checkout.outputs import Outputs
from collectors.checkout.pool import Checkouts
from collectors.checkout.workspace import Workspace
from collectors.process.bounded import CANCELLED, Capture, Child, Launcher
from collectors.process.masking import Mask, users_home
from collectors.process.programs import Launch, allowed_environment, file_digest, find_program, variable_name
from collectors.process.progress import Progress
from collectors.process.safeguards import NO_SAFEGUARDS, Safeguards, passable_environment
from collectors.process.warm import WarmPool
from collectors.scan import printable
from collectors.source.snapshot import Snapshot
from ledger.scratch import discard, scratch_folder
from profiles.checks.globs import is_pattern
from profiles.model.requests import Command, Executable, Result, expand

STDOUT_FILE_BYTES = 1 << 30


class Executor:
    """Runs commands on this machine, each in a checkout of one snapshot.

    A context manager. `run` and `cancel` may be called from any thread; `tools` may grow meanwhile.
    """

    def __init__(self, snapshot: Snapshot, tools: Mapping[str, Path], safeguards: Safeguards = NO_SAFEGUARDS) -> None:
        self._safeguards = safeguards
        self._passable = passable_environment(safeguards.agent)
        self._snapshot = snapshot
        self._tools = tools
        self._activity = threading.Condition()
        self._running = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._scratch, lifeline = stack.enter_context(scratch_folder(_scratch_parent(self._snapshot.root)))
            self._checkouts = stack.enter_context(closing(Checkouts(self._snapshot, self._scratch)))
            self._warm_folder = self._checkouts.new_surroundings()
            self._launcher = stack.enter_context(closing(Launcher(lifeline, self._safeguards, self._scratch)))
            self._workers = stack.enter_context(closing(WarmPool(self._launcher)))
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._closing:
            self.cancel()
            with self._activity:
                self._activity.wait_for(lambda: self._running == 0)

    def cancel(self) -> None:
        """End every command, and refuse later ones. Their results carry an error."""
        self._launcher.cancel()

    def run(self, command: Command, request: str | None = None) -> Result:
        """Carry out one command and report what happened.

        `request` is the hash of a command that has travelled: a copy need not encode to the same bytes.
        """
        progress = Progress(request or command.hash, Mask({}, self._outer_places()), self._launcher.confinement)
        with self._activity:
            self._running += 1
        try:
            if self._launcher.cancelled:
                raise OSError(CANCELLED)
            with self._checkouts.lend(command, progress.probes) as (workspace, surroundings):
                self._run_in(workspace, surroundings, command, progress)
        except (OSError, ValueError) as error:  # ValueError: a NUL character in a path
            progress.errors.append(CANCELLED if self._launcher.cancelled else f"The command could not be run: {error}")
        finally:
            with self._activity:
                self._running -= 1
                self._activity.notify_all()
        result, salt = progress.result(command), self._snapshot.salt
        return with_masking_noted(result, command, progress.captures, progress.unmasked, progress.mask, salt)

    def _outer_places(self) -> list[tuple[str, str]]:
        places = [("source", str(self._snapshot.root)), ("source", str(self._snapshot.given_root))]
        return [*places, ("scratch", str(self._scratch)), ("home", users_home())]

    def _run_in(self, workspace: Workspace, surroundings: Path, command: Command, progress: Progress) -> None:
        roots = {"root": workspace.root, "tmp": surroundings / "tmp"}
        kept = {"kept": workspace.root.with_name("kept")} if command.kept else {}
        places = {name: str(path) for name, path in (roots | dict(self._tools) | roots | kept).items()}
        passed = {
            name: self._passable[known] for name in command.passed if (known := variable_name(name)) in self._passable
        }
        progress.mask = Mask({**passed, **self._safeguards.secrets}, [*places.items(), *self._outer_places()])
        progress.input_tree = workspace.prepare(command.overlay, dated=command.kept)
        workspace.scaffold(command.scaffolding)
        for path, blob in command.inputs.items():
            write_file(roots["tmp"], path, blob.data)
        directory = workspace.root / expand(command.directory, places)
        try:
            launch = self._launch(command, progress.request, places, passed, directory, surroundings)
            progress.executable = Executable(_named(launch.program, places), file_digest(launch.program))
            for path in command.clear:
                if is_pattern(path):
                    clear_matches(path, roots, directory)
                else:
                    clear(directory / expand(path, places), roots.values())
            outputs = Outputs(command, roots, self._safeguards.run_folder)
            self._execute(command, launch, places, progress)
            progress.made, problem = outputs.gather()
            progress.errors.append(problem)
        except (OSError, ValueError) as error:
            progress.errors.append(
                CANCELLED if self._launcher.cancelled else f"{''.join(command.argv[:1])} could not be run: {error}"
            )
        if kept and (progress.ending.limit or progress.ending.error):  # a cut build may leave half a file
            discard(kept["kept"])
        progress.files, problem = collect(command, roots | kept, directory, progress.mask, progress.unmasked)
        progress.errors.append(problem)
        asked = {path: directory / expand(path, places) for path in command.measure}
        progress.measured = measure_files(asked, roots.values())
        guard(progress.measured, {path: asked[path] for path in command.guarded}, progress.mask, self._snapshot.salt)
        progress.changes = workspace.changes(progress.mask, progress.probes)

    def _launch(
        self,
        command: Command,
        request: str,
        places: Mapping[str, str],
        passed: Mapping[str, str],
        directory: Path,
        surroundings: Path,
    ) -> Launch:
        if command.warm:
            surroundings, directory = self._warm_folder, self._warm_folder / "tmp"
        asked = {**passed, **{name: expand(value, places) for name, value in command.environment.items()}}
        environment = _private_environment(surroundings) | {variable_name(name): value for name, value in asked.items()}
        if first := [expand(folder, places) for folder in command.search_first]:
            environment["PATH"] = os.pathsep.join([*first, *os.get_exec_path(environment)])
        if not command.warm:
            environment["PROOFMARK_REQUEST"] = request
        if not directory.is_dir():
            raise OSError(f"its directory {command.directory} does not exist")
        argv = [expand(word, places) for word in command.argv]
        program = str(Path(find_program(argv[0] if argv else "", directory, environment)))
        return Launch(program, argv, str(directory), environment, "pipe" if command.warm else "empty")

    def _execute(self, command: Command, launch: Launch, places: Mapping[str, str], progress: Progress) -> None:
        assert progress.executable
        limits = command.limits
        with ExitStack() as stack:
            stdout = Capture(limits.output_bytes, progress.mask)
            stderr = Capture(limits.output_bytes, progress.mask)
            if command.stdout_file is not None:
                path = Path(launch.directory, expand(command.stdout_file, places))
                path = confined(path, [Path(places["root"]), Path(places["tmp"])])
                path.parent.mkdir(parents=True, exist_ok=True)
                file = stack.enter_context(path.open("wb"))
                stdout = Capture(limits.output_bytes, progress.mask, file.fileno(), STDOUT_FILE_BYTES)
            progress.captures = stdout, stderr
            started = time.monotonic()
            if command.warm:
                request = {"root": places["root"], "tmp": places["tmp"], "request": progress.request}
                progress.ending = self._workers.ask(launch, progress.executable.digest, request, limits, stdout, stderr)
            else:
                child = stack.enter_context(closing(Child(self._launcher, launch)))
                started = time.monotonic()
                progress.ending = child.watch(limits, (stdout.add, stderr.add), overflowed=lambda: stdout.overflowed)
            progress.seconds = time.monotonic() - started


def _scratch_parent(source_root: Path) -> Path:
    """The folder in which to make checkouts. It lies outside the source, where copies would count as changes."""
    usual = Path(tempfile.gettempdir()).resolve()
    if not usual.is_relative_to(source_root):
        return usual
    return platformdirs.user_cache_path("proofmark", ensure_exists=True)


def _private_environment(surroundings: Path) -> dict[str, str]:
    """The variables that a command in a checkout starts with.

    The home is empty, so that a command neither reads the user's credentials by habit nor writes to their caches.
    """
    home, tmp = str(surroundings / "home"), str(surroundings / "tmp")
    if os.name == "nt":
        return allowed_environment() | {"HOME": home, "USERPROFILE": home, "TEMP": tmp, "TMP": tmp}
    return allowed_environment() | {"HOME": home, "TMPDIR": tmp}


def _named(program: str, places: Mapping[str, str]) -> str:
    """The program's path from the nearest named root, or else its file name."""
    for name, place in sorted(places.items(), key=lambda item: -len(item[1])):
        if program == place or program.startswith(place + os.sep):
            return printable(f"{{{name}}}" + program.removeprefix(place).replace(os.sep, "/"))
    return printable(Path(program).name)
