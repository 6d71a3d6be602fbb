"""Finding Why3 and Z3, and the configuration, driver and prelude that ship with Proofmark."""

from functools import cache
from pathlib import Path

from collectors.process.programs import probe
from collectors.tools import Located, Locator, MissingTool, on_path
from profiles.model.source import Probe
from profiles.release import RELEASE

_SHIPPED = Path(__file__).parent / "why3"
_INSTALL_WHY3 = "To prove contracts, install it (sudo apt-get install why3) or name it with --why3 FILE."
_INSTALL_Z3 = "Install it (pip install z3-solver) or name it with --solver FILE."


def prover_locators(why3: Path | None = None, solver: Path | None = None) -> dict[str, Locator]:
    """How to find Why3, Z3 and their files. The arguments are `--why3` and `--solver`."""

    @cache
    def locate_why3() -> Located:
        path = _given(why3, "--why3") if why3 else on_path("why3", _INSTALL_WHY3)
        record, version = _ask(path, "--version", _INSTALL_WHY3)
        return Located(path, version, (record,))

    def why3_folder(option: str, below: str, parts: tuple[str, ...] = (".",)) -> Located:
        program = locate_why3()
        record, folder = _ask(program.path, option, _INSTALL_WHY3)
        if not Path(folder, below).is_dir():
            raise MissingTool(f"Why3 is incomplete: `why3 {option}` names no usable folder. {_INSTALL_WHY3}")
        return Located(Path(folder, below), program.version, (record,), parts)

    def locate_z3() -> Located:
        path = _given(solver, "--solver") if solver else _z3_of_the_wheel() or on_path("z3", _INSTALL_Z3)
        record, version = _ask(path, "--version", _INSTALL_Z3)
        return Located(path, version, (record,))

    return {
        "why3": locate_why3,
        "why3_config": lambda: Located(_SHIPPED / "why3.conf", RELEASE),
        "why3_driver": lambda: Located(_SHIPPED / "z3.drv", RELEASE),
        "why3_prelude": lambda: Located(_SHIPPED / "prelude", RELEASE),
        "why3_loadpath": lambda: why3_folder("--print-datadir", "stdlib"),
        "why3_plugins": lambda: why3_folder("--print-libdir", ".", ("commands", "plugins")),  # `prove` is a plugin
        "z3": locate_z3,
    }


def _z3_of_the_wheel() -> Path | None:
    """Its folder need not be on the PATH. On Windows, or after `pip install --user`, it is not Python's own either."""
    from importlib.metadata import distributions

    files = (file for wheel in distributions(name="z3-solver") for file in wheel.files or ())
    programs = (Path(file.locate()).resolve() for file in files if file.name in ("z3", "z3.exe"))
    return next(filter(Path.is_file, programs), None)


def _given(path: Path, option: str) -> Path:
    if not path.is_file():
        raise MissingTool(f"{option} names {path.name}, which is not a file.")
    return path.absolute()


def _ask(program: Path, option: str, remedy: str) -> tuple[Probe, str]:
    record, output = probe([program, option])
    if record.exit_code != 0:
        raise MissingTool(f"`{program.name} {option}` failed. {remedy}")
    return record, output.decode(errors="replace").strip()
