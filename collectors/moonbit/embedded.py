"""Where the embedded toolchain's parts are: Node, the compiler, the standard library and our driver."""

import platform
import re
import sys
from pathlib import Path

from platformdirs import user_data_path

from collectors.process.programs import probe
from collectors.tools import Located, Locator, MissingTool, on_path
from profiles.moonbit.toolchains.embedded.known import COMPILER_VERSION, LIBRARY_VERSION
from profiles.release import RELEASE

OLDEST_NODE = 20
COMPILER, LIBRARY, SOURCES, PACKAGES = "moonc-web.cjs", "library", "sources", "packages"
WASM_LIBRARY = "wasm_library"

_SEARCH_JOB = "../../../profiles/moonbit/triage/search/job.py"  # the one file that the searcher imports from elsewhere
_SET_UP = "The embedded MoonBit compiler is not installed. Run `proofmark setup`."
_SET_UP_WASM = "The standard library for wasm is not built. Run `proofmark setup --target wasm`."
_INSTALL_NODE = f"Install Node {OLDEST_NODE} or later, for example with `conda install nodejs` or `brew install node`."


def toolchain_folder() -> Path:
    return user_data_path("proofmark", appauthor=False) / "toolchains" / COMPILER_VERSION


def locate_node() -> Located:
    # A version manager puts a script on the PATH, and that is not the program to hash.
    asked, answer = probe((str(on_path("node", _INSTALL_NODE)), "-p", "process.version + ' ' + process.execPath"))
    found = re.fullmatch(r"v((\d+)\S*) (.+)", answer.decode().strip())
    if found is None or int(found[2]) < OLDEST_NODE:
        raise MissingTool(f"The node on the PATH is {found[1] if found else 'not working'}. {_INSTALL_NODE}")
    return Located(Path(found[3]), found[1], (asked,))


def _installed(part: str, version: str, remedy: str = _SET_UP) -> Located:
    path = toolchain_folder() / part
    if not path.exists():
        raise MissingTool(remedy)
    return Located(path, version)


LOCATORS: dict[str, Locator] = {
    "node": locate_node,
    "compiler": lambda: _installed(COMPILER, COMPILER_VERSION),
    "library": lambda: _installed(LIBRARY, LIBRARY_VERSION),
    "wasm_library": lambda: _installed(WASM_LIBRARY, LIBRARY_VERSION, _SET_UP_WASM),
    "driver": lambda: Located(Path(__file__).parent / "driver", RELEASE),
    "python": lambda: Located(Path(sys.executable), platform.python_version()),
    "searcher": lambda: Located(Path(__file__).parent / "searcher", RELEASE, parts=(".", _SEARCH_JOB)),
}
