"""What a run is held to: a reviewed profile as it is written, or a pilot with the pins of its toolchain lock."""

from dataclasses import dataclass, field

import msgspec

from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.settings.reviewed import AnyReviewed, PilotProfile, ReviewedProfile, needs_turtles
from profiles.model.source import Source
from profiles.moonbit.reviewed.fixture import require_pinned
from profiles.moonbit.reviewed.pilots import PRODUCER, chosen_pilot

_LOCKED_TOOLS = {
    "bin/moon": "moon",
    "bin/moonc": "moonc",
    "lib/why3/why3server": "moon_why3_server",
    "lib/prelude_proof/moonbit_builtin_prelude.mlw": "moon_prelude_theory",
    "lib/core/_build/wasm/release/bundle/prelude/prelude.mi": "moon_prelude_interface",
}


@dataclass(frozen=True)
class Procedure:
    """The profile that a run follows, with what a pilot pins besides."""

    profile: ReviewedProfile
    pinned_files: dict[str, str] = field(default_factory=dict)  # besides the fixture's
    hashed_not_run: tuple[str, ...] = ()
    why3_data: str | None = None  # the lock's hash of Why3's drivers and library


class _Solver(msgspec.Struct):
    executable_sha256: str


class _Backend(msgspec.Struct):
    cli_sha256: str
    prove_plugin_sha256: str
    moon_why3_datadir_sha256: str


class _Lock(msgspec.Struct):
    artifact_sha256: dict[str, str]
    solver: _Solver
    export_backend: _Backend


def procedure_of(written: AnyReviewed, options: Options, source: Source) -> Procedure:
    if needs_turtles(written) and options.toolchain != "native":
        raise Blocked("This profile runs turtles, which needs the native toolchain. Name it with --moon-home.")
    given = {
        "--since": options.since,
        "--shard": options.shard,
        "--package": options.packages,
        "--file": options.files,
        "--timeout": options.timeout_seconds,
        "other --target": options.target not in (None, written.target),
    }
    for option in (option for option, value in given.items() if value):
        raise Blocked(f"A reviewed profile fixes its own scope and limits, so it takes no {option}.")
    return _of_pilot(written, source) if isinstance(written, PilotProfile) else Procedure(written)


def _of_pilot(written: PilotProfile, source: Source) -> Procedure:
    pilot = chosen_pilot(written)
    pinned = {PRODUCER: pilot.producer_sha256, pilot.lock_path: pilot.lock_sha256}
    for path, pin in pinned.items():
        require_pinned(source, path, pin)
    lock = msgspec.json.decode(source.contents[pilot.lock_path].data, type=_Lock)
    pins = {_LOCKED_TOOLS[path]: pin for path, pin in lock.artifact_sha256.items()} | {
        "z3": lock.solver.executable_sha256,
        "why3": lock.export_backend.cli_sha256,
        "why3_prove": lock.export_backend.prove_plugin_sha256,
        "turtles": written.turtles_sha256,
    }
    profile = msgspec.structs.replace(
        pilot.procedure, max_mutants=written.max_mutants, timeout_seconds=written.timeout_seconds, pins=pins
    )
    return Procedure(profile, pinned, (PRODUCER,), lock.export_backend.moon_why3_datadir_sha256)
