"""Where the parts of the user's own MoonBit toolchain are, and turtles."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from collectors.process.programs import file_digest, probe
from collectors.tools import Located, Locator, MissingTool

_SUFFIX = ".exe" if os.name == "nt" else ""
_VERSION_OPTIONS = {"moon": "--version", "moonc": "-v", "moonrun": "--version"}
_PARTS = {
    "moon_core": "lib/core",
    "moon_prelude": "lib/prelude_proof",
    "moon_prelude_theory": "lib/prelude_proof/moonbit_builtin_prelude.mlw",
    "moon_prelude_interface": "lib/core/_build/wasm/release/bundle/prelude/prelude.mi",
    "moon_why3_server": "lib/why3/why3server",
}


def own_moon_home() -> Path:
    """The user's toolchain: that of MOON_HOME, or else the one that the `moon` on the PATH belongs to.

    No message names a path, since a ledger may record it.
    """
    way_on = "Set MOON_HOME to the folder that holds bin/moon and lib/core, or name that with --moon-home."
    if named := os.environ.get("MOON_HOME"):
        homes, lack = [Path(named)], "the folder that MOON_HOME names holds none"
    elif program := shutil.which("moon"):  # it may be a link to the real one, or another program of that name
        homes = [Path(program).absolute().parent.parent, Path(program).resolve().parent.parent]
        lack = "the `moon` on the PATH is not part of one"
    else:
        homes, lack = [], "MOON_HOME is not set and there is no `moon` on the PATH"
    for home in homes:
        if all(os.path.exists(home / part) for part in (f"bin/moon{_SUFFIX}", f"bin/moonc{_SUFFIX}", "lib/core")):  # noqa: PTH110
            return home
    raise MissingTool(f"This project uses its own MoonBit toolchain, but {lack}. {way_on}")


def native_locators(
    named: Path | None, turtles: Path | None, provers: Mapping[str, Locator], *, finds_home: bool = False
) -> dict[str, Locator]:
    """How to find each part of a native toolchain. The first two arguments are `--moon-home` and `--turtles-bin`."""
    subject = "--moon-home" if named else "The MoonBit toolchain"

    def within_home(relative: str) -> Path:
        home = named or (own_moon_home() if finds_home else None)
        if home is None:
            raise MissingTool("This run needs a MoonBit toolchain. Name its folder with --moon-home.")
        if not (home / relative).exists():
            raise MissingTool(
                f"{subject} has no {relative}. Give --moon-home the folder that holds bin and lib, such as ~/.moon."
            )
        return (home / relative).absolute()

    @cache
    def program(name: str) -> Located:
        return _asked_for_version(within_home(f"bin/{name}{_SUFFIX}"), _VERSION_OPTIONS[name])

    def part(relative: str, parts: tuple[str, ...] = (".",)) -> Located:
        return Located(within_home(relative), program("moonc").version, parts=parts)

    def why3_data() -> Located:
        folder = within_home("share/why3")
        return Located(folder, _lock_digest(folder))  # it has no version of its own

    def why3_prove() -> Located:
        plugins = provers["why3_plugins"]()
        path = plugins.path / "commands" / "why3prove.cmxs"
        if not path.is_file():
            raise MissingTool("This Why3 has no commands/why3prove.cmxs in the folder that --print-libdir names.")
        return Located(path, plugins.version, plugins.probes)

    def locate_turtles() -> Located:
        if turtles is None or not turtles.is_file():
            raise MissingTool("This profile needs turtles. Name its executable with --turtles-bin.")
        return Located(turtles.absolute(), "")  # it is not started before its hash has been compared with the pin

    return {
        **{name: partial(program, name) for name in _VERSION_OPTIONS},
        **{name: partial(part, relative) for name, relative in _PARTS.items()},
        "moon_home": partial(part, ".", ("bin", "include", "lib")),
        "moon_why3_data": why3_data,
        "why3_prove": why3_prove,
        "turtles": locate_turtles,
    }


def _asked_for_version(path: Path, option: str) -> Located:
    record, answer = probe((path, option))
    if record.exit_code != 0:
        raise MissingTool(
            f"`{path.name} {option}` failed. Check that this toolchain runs here, or name another with --moon-home."
        )
    line = answer.decode(errors="replace").strip().partition("\n")[0]
    version, bracket, _ = line.partition(")")  # moon goes on with its own path, which is not for the ledger
    return Located(path, version + bracket, (record,))


def _lock_digest(folder: Path) -> str:
    """A folder's hash as a proof toolchain lock gives it."""
    listing = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        listing.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" + bytes.fromhex(file_digest(path)))
    return listing.hexdigest()
