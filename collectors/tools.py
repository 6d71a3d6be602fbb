"""Finding and hashing the tools that a plan names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from collectors.process.programs import file_digest, find_program
from ledger.chain import digest
from ledger.errors import ProofmarkError
from profiles.model.body import encode
from profiles.model.requests import Identified, Identify, Tool, ToolsRechecked
from profiles.model.source import Probe
from profiles.release import RELEASE

_PACKAGES = ("auditor", "cli", "collectors", "ledger", "profiles")


class MissingTool(ProofmarkError):
    """A tool was not found. The message holds the command that installs it."""


@dataclass(frozen=True)
class Located:
    """Where a tool is, and which version it says it is."""

    path: Path  # a file, or a folder
    version: str
    probes: tuple[Probe, ...] = ()
    parts: tuple[str, ...] = (".",)  # of a folder: the files and folders that count, by their paths from it


Locator = Callable[[], Located]  # raises MissingTool


def tool_digest(tool: Located) -> str:
    if not tool.path.is_dir():
        return file_digest(tool.path)
    files = (path for part in tool.parts for path in _files_below(tool.path / part))
    return digest(encode(sorted((path.relative_to(tool.path).as_posix(), file_digest(path)) for path in files)))


def _files_below(part: Path) -> Iterable[Path]:
    if part.is_file():
        return [part]
    return (path for path in part.rglob("*") if "__pycache__" not in path.parts and path.is_file())


def on_path(name: str, remedy: str) -> Path:
    try:
        return Path(find_program(name)).absolute()
    except OSError:
        raise MissingTool(f"{name} is not on the PATH. {remedy}") from None


def locate_proofmark() -> Located:
    return Located(Path(__file__).parent.parent, RELEASE, parts=_PACKAGES)


@dataclass
class Toolbox:
    """The tools of one run. A name with no locator is a program on the PATH."""

    locators: Mapping[str, Locator]
    paths: dict[str, Path] = field(default_factory=dict)
    _found: dict[str, tuple[Located, Tool]] = field(default_factory=dict)

    def identify(self, request: Identify) -> Identified:
        tools, missing = {}, {}
        for name in request.names:
            try:
                tools[name] = self._tool(name)
            except MissingTool as error:
                missing[name] = str(error)
        return Identified(request.step, tools, missing)

    def digests(self) -> dict[str, str | None]:
        """The digests of the tools found so far, as they were when found."""
        return {name: tool.digest for name, (_, tool) in self._found.copy().items()}

    def recheck(self) -> ToolsRechecked:
        return ToolsRechecked({name: _digest_now(located) for name, (located, _) in sorted(self._found.items())})

    def _tool(self, name: str) -> Tool:
        if name not in self._found:
            located = self.locators[name]() if name in self.locators else Located(on_path(name, "Install it."), "")
            self._found.setdefault(name, (located, Tool(tool_digest(located), located.version, located.probes)))
            self.paths[name] = located.path
        return self._found[name][1]


def new_toolbox(locators: Mapping[str, Locator]) -> Toolbox:
    return Toolbox({**locators, "proofmark": locate_proofmark})


def _digest_now(tool: Located) -> str | None:
    try:
        return tool_digest(tool)
    except OSError:
        return None
