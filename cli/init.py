"""`proofmark init`."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from auditor.render.text import cut, one_line
from auditor.render.wording import other_target
from cli.wiring.conduct import PLATFORM, Order
from cli.wiring.exit_codes import Exit
from cli.wiring.parameters import Jobs, Seconds
from cli.wiring.project import profile_of
from cli.wiring.survey import surveyed
from cli.wiring.toolchains import ToolPaths, locators_for
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from profiles.kinds import first_profile
from profiles.model.options import Options
from profiles.model.phrases import plural
from profiles.model.reading import MAX_BYTES
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, tag_of
from profiles.model.survey import Survey

_MOST_LISTED = 20
_DEPTH = 4  # of the files that tell what kind of project it is
_NOT_ITS_OWN = ("node_modules", "_build", "target")


def init(
    source_root: Path = Path(),
    *,
    target: str | None = None,
    moon_home: Path | None = None,
    jobs: Jobs = None,
    timeout: Seconds = None,
) -> Exit:
    """Write a first proofmark.toml for your project. If there is one, print the lines that it lacks.

    A MoonBit module is built and tested, and whatever fails is left out of the profile, with the reason.

    Parameters
    ----------
    source_root
        A MoonBit module, or a Python, Node, Rust or Go project; by default the current folder.
    target
        The MoonBit backend. js and wasm are embedded; any other needs your own toolchain.
    moon_home
        Use the MoonBit toolchain in this folder. By default the embedded one, or yours if that builds more.
    timeout
        Seconds after which a single test is taken to hang; by default 20, or 60 with your own toolchain.
    """
    path, given = source_root / DEFAULT_NAME, profile_of(source_root)
    if given is None and os.path.lexists(path):
        raise ProofmarkError(f"{path} is a link that leads nowhere. Remove it, or make the file that it names.")
    if not isinstance(given, MutationProfile | None):
        _say(f"{path} is a {tag_of(given)} profile, to which `init` has nothing to add.")
        return Exit.OK
    tools = ToolPaths(moon_home=moon_home)
    options = Options(platform=PLATFORM, toolchain=tools.toolchain_for(given), target=target, timeout_seconds=timeout)
    first = given or first_profile(
        source_root.as_posix(), set(_paths(source_root)), partial(_text, source_root), options
    )
    words = ["proofmark", "run", *([] if source_root == Path() else [str(source_root)])]
    words += ["--moon-home", str(moon_home)] if moon_home else []
    if isinstance(first, str):
        _write_new(path, first)
        _say(f"Wrote {path}, a checks profile that runs the project's tests. Look it over.")
    else:
        order = Order(first, source_root, options, jobs=jobs, locators=locators_for(first, tools, finds_moon=True))
        _report(surveyed(order, _say), path, has_profile=given is not None)
        words += ["--target", target] if given and target and target != first.target else []
    _say(f"Next: {shlex.join(words)}")
    return Exit.OK


def _report(found: Survey, path: Path, *, has_profile: bool) -> None:
    inventory = found.inventory
    if has_profile and found.settings:
        _say(f"Put these lines at the top of {path}:", *(f"  {line}" for line in found.settings.splitlines()))
    if not has_profile:
        _write_new(path, found.profile)
        choice = ", for your own toolchain" if found.settings else ""
        _say(f"Wrote {path}{choice}. It leaves out{':' if found.left_out else ' nothing.'}")
        _say(*cut([f"  {line}" for line in found.left_out], _MOST_LISTED, "the profile"))
    elif found.additions:
        _say(f"{path} was not changed. Add these lines at its end:")
        print(found.additions, flush=True)
    else:
        _say(f"{path} needs no {'other' if found.settings else 'more'} lines.")
    _say(*(f"It has an exclusion that matches nothing: {each}" for each in inventory.unmatched))
    sizes = f"{plural(len(inventory.mutants), 'mutant')} in {plural(len(inventory.packages), 'package')}"
    _say(f"{plural(found.tests, 'test')} passed on {inventory.target}. A run will try {sizes}.")
    _say(*other_target(inventory.target, inventory.preferred_target))


def _say(*lines: str) -> None:
    """Standard output has only the lines to add, so that they can be appended to the profile."""
    for line in lines:
        print(one_line(line), file=sys.stderr)


def _paths(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        within = Path(folder).relative_to(root)
        yield from ((within / name).as_posix() for name in (*folders, *files))
        is_last = len(within.parts) + 1 == _DEPTH or within.name.startswith(".") or "pyvenv.cfg" in files
        folders[:] = [] if is_last else [name for name in folders if name not in _NOT_ITS_OWN]


def _text(root: Path, name: str) -> str:
    path = root / name
    with suppress(ProofmarkError):
        return read_bounded(path, MAX_BYTES, "file").decode(errors="replace") if path.is_file() else ""
    return ""


def _write_new(path: Path, text: str) -> None:
    with path.open("xb", buffering=0) as file:
        try:
            if file.write(data := text.encode()) < len(data):
                raise ProofmarkError(f"The disk has no room for {path}.")
        except BaseException:  # half a profile would never be overwritten
            path.unlink()
            raise
