"""The manifests that lead moon to the module's local dependencies, at the places that they have in a checkout."""

import posixpath
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from profiles.model.blob import Blob, blobs_of
from profiles.model.requests import FOLDER_MARK
from profiles.moonbit.manifests import MODULE_NAMES, WORKSPACE_NAME, Requirements, read_manifest
from profiles.moonbit.module import DEPENDENCIES, Module, joined, manifest_in, modules_by_folder


@lru_cache(maxsize=8)
def scaffolding(module: Module) -> dict[str, Blob]:
    """The files to write into a checkout for moon.

    There are none for a module that has only fetched dependencies, or whose paths all lead inside the source root.
    """
    files, manifests = module.files, modules_by_folder(module.files)
    if len(manifests) == 1:
        return {}
    paths = {folder: path for folder in manifests if (path := manifest_in(files, folder, MODULE_NAMES))}
    requires = {folder: read_manifest(path, files[path], Requirements).paths for folder, path in paths.items()}
    local = {each.name: folder for folder, each in manifests.items() if not folder.startswith(f"{DEPENDENCIES}/")}
    written: dict[str, bytes] = {}
    for folder in local.values():
        if paths[folder].endswith(".json") and (moved := _moved(folder, requires[folder], local)):
            fields = read_manifest(paths[folder], files[paths[folder]], dict[str, Any])
            fields["deps"] |= {name: fields["deps"][name] | {"path": path} for name, path in moved.items()}
            written[paths[folder]] = msgspec.json.encode(fields)
    # What is named only by its path stays a path dependency, since moon spares those all warnings.
    named = [
        (name, bool(path) and folder in local.values())
        for folder in requires
        for name, path in requires[folder].items()
    ]
    by_path = {name for name, has_path in named if has_path and (name, False) not in named}
    if members := [f"./{folder}" for name, folder in local.items() if folder and name not in by_path]:
        written[WORKSPACE_NAME] = b"members = %b\n" % msgspec.json.encode([".", *members])
    # moon looks into the source folder also of a module that nothing imports, of which only the manifest is stored.
    for folder, manifest in manifests.items():
        source = joined(folder, manifest.source)
        if folder and source.startswith(f"{folder}/") and not any(path.startswith(f"{source}/") for path in files):
            written[f"{source}/{FOLDER_MARK}"] = b""
    return blobs_of(written)


def _moved(folder: str, requires: Mapping[str, str | None], local: Mapping[str, str]) -> dict[str, str]:
    """The new paths of a module's dependencies that are not where its manifest says."""
    return {
        name: posixpath.relpath(f"/{local[name]}", f"/{folder}")
        for name, path in requires.items()
        if path and name in local and joined(folder, path) != local[name]
    }
