"""Builds the wheel with the five folders inside one package, so that `proofmark` is the only name that it installs.

Their imports of each other get that prefix. Nothing changes `sys.path`, so a project's own `cli` or `profiles` can be
loaded beside ours, also in a Dask worker. An editable install uses the folders as they are.
"""

import re
import shutil
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("cli", "collectors", "auditor", "profiles", "ledger")

_MODULE = rf"(?:{'|'.join(FOLDERS)})(?:\.\w+)*"
_FROM_IMPORT = re.compile(rf"^( *from )({_MODULE} import )", re.MULTILINE)
_PLAIN_IMPORT = re.compile(rf"^ *import {_MODULE}(?: as \w+)? *(?:#.*)?$", re.MULTILINE)


def prefixed(code: str) -> str:
    if found := _PLAIN_IMPORT.search(code):
        raise ValueError(f"`{found[0].strip()}` would not work in the wheel. Write it as `from ... import ...`.")
    return _FROM_IMPORT.sub(r"\1proofmark.\2", code)


class OnePackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version == "editable":
            return
        self._stage = tempfile.TemporaryDirectory()  # it is removed with this hook
        package = Path(self._stage.name)
        for folder in FOLDERS:
            shutil.copytree(Path(self.root, folder), package / folder, ignore=shutil.ignore_patterns("__pycache__"))
        for path in package.rglob("*.py"):
            path.write_text(prefixed(path.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
        (package / "__init__.py").touch()
        build_data["force_include"] |= {
            str(package): "proofmark",
            "docs/format.md": "proofmark/docs/format.md",  # every archive carries it
        }
        scripts = self.metadata.core.scripts
        scripts["proofmark"] = "proofmark." + scripts["proofmark"].removeprefix("proofmark.")
