"""Where the parts of the user's own MoonBit toolchain are, and turtles."""

import hashlib
import os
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


def native_locators(home: Path | None, turtles: Path | None, provers: Mapping[str, Locator]) -> dict[str, Locator]:
    """How to find each part of a native toolchain. The first two arguments are `--moon-home` and `--turtles-bin`."""

    def within_home(relative: str) -> Path:
        if home is None:
            raise MissingTool("This run needs a MoonBit toolchain. Name its folder with --moon-home.")
        if not (home / relative).exists():
            raise MissingTool(
                f"--moon-home has no {relative}. Give it the folder that holds bin and lib, such as ~/.moon."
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
        raise MissingTool(f"`{path.name} {option}` failed in --moon-home. Check that this toolchain runs here.")
    line = answer.decode(errors="replace").strip().partition("\n")[0]
    version, bracket, _ = line.partition(")")  # moon goes on with its own path, which is not for the ledger
    return Located(path, version + bracket, (record,))


def _lock_digest(folder: Path) -> str:
    """A folder's hash as a proof toolchain lock gives it."""
    listing = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        listing.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" + bytes.fromhex(file_digest(path)))
    return listing.hexdigest()
