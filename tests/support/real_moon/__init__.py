"""A moon home around a real `moon` executable, with the embedded compiler as its moonc and Node as its moonrun."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from collectors.moonbit.embedded import COMPILER, LIBRARY, WASM_LIBRARY, locate_node, toolchain_folder
from profiles.moonbit.toolchains.embedded.known import COMPILER_VERSION

_NODE_OPTIONS = {
    # Each moonc lives for a second or two, too short to repay eager optimisation or frequent collection.
    "moonc": "--stack-size=7000 --single-threaded-gc --min-semi-space-size=32 --always-sparkplug",
    "moonrun": "",
}


def install(moon, home):
    """Lays out a folder for --moon-home, with each target whose standard library `proofmark setup` has installed."""
    adapter = home / "lib/adapter"
    shutil.copytree(Path(__file__).parent, adapter, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    shutil.copy(toolchain_folder() / COMPILER, adapter)
    (adapter / "version").write_text(f"v{COMPILER_VERSION} (embedded)")
    (home / "include").mkdir()
    (home / "bin").mkdir()
    shutil.copy(moon, home / "bin/moon")
    node = locate_node()
    for name, options in _NODE_OPTIONS.items():
        if name == "moonc" and node.version.startswith("20."):  # later versions have no such option
            options += " --interrupt-budget=1500000"
        script = f'exec {shlex.quote(str(node.path))} {options} "${{0%/*}}/../lib/adapter/{name}.cjs" "$@"'
        (home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (home / "bin" / name).chmod(0o755)
    _install_core(home / "lib/core")
    _cache_compiled_code(home)
    return home


def environment(home):
    """What moon needs to use this home, and nothing of the user's."""
    return {"PATH": os.environ["PATH"], "NO_COLOR": "1"} | dict.fromkeys(
        ("MOON_HOME", "MOON_TOOLCHAIN_ROOT"), str(home)
    )


def register_dependencies(module, home):
    """Lists the module's .mooncakes in the home's registry index, where moon looks them up even with --frozen."""
    for folder in (module / ".mooncakes").glob("*/*/"):
        manifest = "".join(path.read_text() for path in folder.glob("moon.mod*"))
        version = re.search(r'version"?\s*[=:]\s*"(.*?)"', manifest)[1]
        index = home / "registry/index/user" / folder.parent.name / f"{folder.name.replace('+', '/')}.index"
        index.parent.mkdir(parents=True, exist_ok=True)
        with index.open("a") as versions:
            print(json.dumps({"version": version}), file=versions)


def _install_core(core):
    """moon reads the library's manifests only to learn its packages' names."""
    libraries = {"js": toolchain_folder() / LIBRARY, "wasm": toolchain_folder() / WASM_LIBRARY}
    for target, library in libraries.items():
        if library.exists():
            shutil.copytree(library, core / "_build" / target / "release/bundle")
    (core / "moon.mod").write_text('name = "moonbitlang/core"\nversion = "0.1.0"\n')
    for interface in libraries["js"].rglob("*.mi"):
        package = core / interface.parent.relative_to(libraries["js"])
        package.mkdir(parents=True, exist_ok=True)
        (package / "moon.pkg").write_text("")
    (core / "abort/moon.pkg").write_text('options("virtual": { "has-default": true })\n')
    (core / "abort/pkg.mbti").write_text('package "moonbitlang/core/abort"\n\npub fn[T] abort(String) -> T\n')


def _cache_compiled_code(home):
    """Has V8 keep the compiler's bytecode. Each moonc adds the functions that it used to those before it."""
    with tempfile.TemporaryDirectory() as module:
        files = {"moon.mod": 'name = "u/m"', "moon.pkg": "", "a.mbt": 'test { inspect([1, 2][1], content="2") }'}
        for name, text in files.items():
            Path(module, name).write_text(text)
        argv = [home / "bin/moon", "test", "--frozen", "--target", "js", "-j", "1"]
        subprocess.run(argv, cwd=module, env=environment(home) | {"MOONC_WRITE_CACHE": "1"}, check=True)
