"""Installs the embedded compiler and standard library from their makers' npm packages."""

import base64
import gzip
import re
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from collectors.moonbit.embedded import COMPILER, LIBRARY, LOCATORS, PACKAGES, SOURCES, WASM_LIBRARY, toolchain_folder
from collectors.moonbit.wasm_library import build_wasm_library
from collectors.process.programs import file_digest
from collectors.tools import Located, MissingTool, on_path, tool_digest
from ledger.errors import ProofmarkError
from profiles.moonbit.toolchains.embedded.known import COMPILER_VERSION, KNOWN_DIGESTS, LIBRARY_VERSION

_COMPILER_TARBALL = f"moonbit-moonc-worker-{COMPILER_VERSION}.tgz"
_LIBRARY_TARBALL = f"moonbit-moonpad-monaco-{LIBRARY_VERSION}.tgz"
_TARBALL_DIGESTS = {
    _COMPILER_TARBALL: "ad7bdd37dec7fd8741ee49539719f0facf61f939517d9a3edb06016f16433c31",
    _LIBRARY_TARBALL: "8398e3d1ff83d7daa2726acc7dfa7cce7f22cd7717eee4ac176dd1347b189c4b",
}
_NPM_PACKAGES = (f"@moonbit/moonc-worker@{COMPILER_VERSION}", f"@moonbit/moonpad-monaco@{LIBRARY_VERSION}")
_BUNDLE = "_build/js/release/bundle/"
_DOWNLOAD_SECONDS = 900


def is_installed(*tools: str) -> bool:
    try:
        return all(tool_digest(LOCATORS[name]()) in KNOWN_DIGESTS[name] for name in tools)
    except MissingTool:
        return False


def install(tarballs: Path | None) -> None:
    """Install the compiler and its library.

    Takes the two packages from the folder `tarballs`, or else from the user's npm registry.
    """
    target = toolchain_folder()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, "new")
        packages = staged / PACKAGES
        packages.mkdir(parents=True)
        if tarballs is None:
            _download(packages)
        else:
            _copy(tarballs, packages)
        for name, expected in _TARBALL_DIGESTS.items():
            if file_digest(packages / name) != expected:
                raise ProofmarkError(f"{name} does not have the SHA-256 {expected}. Nothing was installed.")
        (staged / COMPILER).write_bytes(_member(packages / _COMPILER_TARBALL, f"package/{COMPILER}"))
        _unpack_library(_member(packages / _LIBRARY_TARBALL, "package/dist/moonpad-monaco.js"), staged)
        if (target / WASM_LIBRARY).exists():
            shutil.copytree(target / WASM_LIBRARY, staged / WASM_LIBRARY)
        _replace(target, staged)


def install_wasm_library() -> None:
    """Build the standard library for wasm with the installed compiler."""
    toolchain = toolchain_folder()
    with TemporaryDirectory(dir=toolchain.parent) as scratch:
        staged = Path(scratch, "new")
        build_wasm_library(toolchain, staged)
        if tool_digest(Located(staged, LIBRARY_VERSION)) not in KNOWN_DIGESTS["wasm_library"]:
            raise ProofmarkError(
                "The standard library for wasm came out with an unknown hash, and was not installed. "
                f"Its sources may have been changed: delete {toolchain} and set up again."
            )
        _replace(toolchain / WASM_LIBRARY, staged)


def _replace(target: Path, staged: Path) -> None:
    """What was at `target` is left beside `staged`, in its temporary folder."""
    if target.exists():
        target.rename(staged.with_name("old"))
    staged.rename(target)


def _download(folder: Path) -> None:
    npm = on_path("npm", "It comes with Node. Or give the two packages with `proofmark setup --from DIR`.")
    argv = [str(npm), "pack", "--ignore-scripts", "--loglevel=error", *_NPM_PACKAGES]
    try:
        subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True, timeout=_DOWNLOAD_SECONDS)
    except subprocess.SubprocessError as error:
        cause = error.stderr if isinstance(error, subprocess.CalledProcessError) else "it did not finish in time."
        raise ProofmarkError(f"`npm pack` could not fetch the compiler: {cause}") from error


def _copy(source: Path, folder: Path) -> None:
    for name in _TARBALL_DIGESTS:
        found = next(source.rglob(name), None)
        if found is None:
            raise ProofmarkError(f"{source} holds no {name}. Make it with `npm pack {' '.join(_NPM_PACKAGES)}`.")
        shutil.copyfile(found, folder / name)


def _member(tarball: Path, name: str) -> bytes:
    with tarfile.open(tarball) as archive:
        file = archive.extractfile(name)
        assert file is not None, "the tarball's hash was checked"
        return file.read()


def _unpack_library(script: bytes, folder: Path) -> None:
    """Write out the standard library's files.

    The package is a browser bundle that holds each of the library's files as a base64 string.
    """
    values = dict(re.findall(rb'(?:^|[ ,])([\w$]+) = I\("([^"]*)"\)', script, re.MULTILINE))
    for raw_name, variable in re.findall(rb'g\["/lib/core/([^"]+)"\] = ([\w$]+);', script):
        name, data = raw_name.decode(), base64.b64decode(values[variable])
        if name.endswith(".gz"):
            name, data = name.removesuffix(".gz"), gzip.decompress(data)
        path = folder / LIBRARY / name.removeprefix(_BUNDLE) if name.startswith(_BUNDLE) else folder / SOURCES / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
