"""`proofmark setup`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cli.wiring.exit_codes import Exit
from cli.wiring.toolchains import ToolPaths, moonbit_locators
from collectors.moonbit.embedded import toolchain_folder
from collectors.moonbit.install import install, install_wasm_library, is_installed
from collectors.tools import MissingTool

_NEEDED = ("node", "compiler", "library", "z3")
_FOR_CONTRACTS = ("why3",)


def setup(
    *, source: Annotated[Path | None, Parameter(name="--from")] = None, target: Literal["js", "wasm"] = "js"
) -> Exit:
    """Install the embedded MoonBit compiler, check its hashes, and say what else is missing.

    Parameters
    ----------
    source
        Download nothing: take the compiler's two npm packages from this folder, such as an unzipped archive.
    target
        With wasm, also build the standard library for that target, which takes about half a minute.
    """
    locators = moonbit_locators(ToolPaths())
    locators["node"]()
    if source or not is_installed("compiler", "library"):
        install(source)
    if target == "wasm" and not is_installed("wasm_library"):
        print("Building the standard library for wasm.", flush=True)
        install_wasm_library()
    print(f"The embedded toolchain is in {toolchain_folder()}.")
    status = Exit.OK
    for_wasm = ("wasm_library",) if is_installed("wasm_library") else ()
    for name in _NEEDED + for_wasm + _FOR_CONTRACTS:
        try:
            print(f"  {name} {locators[name]().version}")
        except MissingTool as error:
            print(f"  {name} is missing{', which only contracts need' if name in _FOR_CONTRACTS else ''}. {error}")
            status = Exit.OTHER if name in _NEEDED else status
    return status
