"""Builds the standard library for wasm. Its package has the sources and a build for js, but no manifests."""

import json
import re
import struct
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from collectors.moonbit.embedded import COMPILER, LIBRARY, SOURCES, locate_node
from ledger.errors import ProofmarkError
from profiles.moonbit.module import STANDARD_LIBRARY

_BUILD_SECONDS = 1800
_NOT_FOR_WASM = re.compile(r"(_js|_native|_test|_wbtest)\.mbt$")
# These are for other targets too, or for debug builds, but their names do not say so.
_REPLACED = frozenset(
    {"bigint/bigint_default.mbt", "float/round.mbt", "float/to_int.mbt", "builtin/stringbuilder_concat.mbt"}
    | {f"builtin/{name}.mbt" for name in ("assert_debug", "double_round", "double_to_int", "double_to_uint")}
)
_DESPITE_ITS_NAME = "math/trig_double_sincos_non_native_or_js.mbt"
_RENAMED = {"re": "regex_engine"}
# The sources are formatted, so a test ends at the next line that starts with a brace.
_TEST = re.compile(r"^(?:#\w.*\n)*test\b.*\n(?:.*\n)*?\}", re.MULTILINE)
_ALIAS = re.compile(r"@([\w/]+)")
# A .core file: a signature, then OCaml's serialised form of an array of packages, with four counts in its header.
_CORE_HEADER = struct.Struct(">15s4I")


def build_wasm_library(toolchain: Path, folder: Path) -> None:
    """Fills `folder` with the same files as the js library has."""
    interfaces = {
        path.parent.relative_to(toolchain / LIBRARY).as_posix(): path.read_bytes()
        for path in (toolchain / LIBRARY).rglob("*.mi")
    }
    needs = {name: _named_in(data, interfaces.keys() - {name}) for name, data in interfaces.items()}
    order = sorted(needs, key=lambda name: (len(needs[name]), name))
    calls = []
    for name in order:
        (folder / name).mkdir(parents=True, exist_ok=True)
        files = _sources(toolchain / SOURCES, name)
        calls.append({"name": name, "files": files, "imports": _aliases(needs[name], (text for _, text in files))})
    script = Path(__file__).with_suffix(".cjs")
    argv = [locate_node().path, script, toolchain / COMPILER, folder]
    try:
        subprocess.run(
            argv, input=json.dumps(calls), capture_output=True, text=True, check=True, timeout=_BUILD_SECONDS
        )
    except subprocess.SubprocessError as error:
        cause = error.stderr[-2000:] if isinstance(error, subprocess.CalledProcessError) else "it took too long."
        raise ProofmarkError(f"The standard library for wasm could not be built: {cause}") from error
    cores = [next((folder / name).glob("*.core")) for name in order if name != "abort"]
    (folder / "core.core").write_bytes(_bundle([path.read_bytes() for path in cores]))
    for path in cores:
        path.unlink()


def _named_in(interface: bytes, packages: Iterable[str]) -> list[str]:
    """An interface names all that its package imports, directly or not, each after its length."""

    def serialised(name: bytes) -> bytes:
        return bytes([0x20 + len(name)] if len(name) < 0x20 else [0x09, len(name)]) + name

    return sorted(name for name in packages if serialised(f"{STANDARD_LIBRARY}{name}".encode()) in interface)


def _sources(root: Path, package: str) -> list[tuple[str, str]]:
    """The package's files for wasm, with blank lines for their tests, which import packages that are built later."""
    files = []
    for name in sorted(path.name for path in (root / package).glob("*.mbt")):
        path = f"{package}/{name}"
        if path == _DESPITE_ITS_NAME or not (path in _REPLACED or _NOT_FOR_WASM.search(name)):
            text = (root / path).read_text(encoding="utf-8")
            files.append((name, _TEST.sub(lambda test: "\n" * test[0].count("\n"), text)))
    return files


def _aliases(packages: Collection[str], texts: Iterable[str]) -> dict[str, str]:
    """The alias of each package: its own name, unless the sources call it by the end of that, or write `_` for `/`."""
    aliases = {name: name for name in packages}
    for alias in sorted({alias for text in texts for alias in _ALIAS.findall(text)}.difference(packages)):
        ending = f"/{_RENAMED.get(alias, alias)}"
        for name in packages:
            if name.endswith(ending) or name.replace("/", "_", 1) == alias:
                aliases[name] = alias
    return aliases


def _bundle(cores: list[bytes]) -> bytes:
    """Joins files of one package each, as `moonc bundle-core` would. The embedded compiler has no such call.

    A package refers to its own parts by distance, so it can be moved as it is.
    """
    headers = [_CORE_HEADER.unpack_from(core) for core in cores]
    array = struct.pack(">BI", 0x08, len(cores) << 10)
    data = array + b"".join(core[_CORE_HEADER.size + 1 :] for core in cores)
    # Each count includes the array around the package, and one such array is left.
    counts = (sum(header[field] for header in headers) - len(cores) + 1 for field in (2, 3, 4))
    return _CORE_HEADER.pack(headers[0][0], len(data), *counts) + data
