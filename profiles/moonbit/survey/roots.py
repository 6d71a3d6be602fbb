"""Where a project's MoonBit modules are."""

import posixpath
from collections.abc import Iterable

from profiles.moonbit.manifests import MODULE_NAMES, WORKSPACE_NAME


def module_folders(paths: Iterable[str]) -> list[str]:
    """Those of the manifests among `paths`. The source root is ""."""
    manifests = (path for path in paths if posixpath.basename(path) in MODULE_NAMES and "/." not in f"/{path}")
    return sorted(set(map(posixpath.dirname, manifests)))


def is_workspace(paths: Iterable[str]) -> bool:
    return WORKSPACE_NAME in paths
