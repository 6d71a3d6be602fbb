"""The dependencies that lie outside the source root: path dependencies, and a workspace's members and fetched modules.

Each gets a folder in the recorded source, so that a checkout holds all that a build reads.
"""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from ledger.errors import ProofmarkError
from profiles.model.source import BESIDE, Disk
from profiles.moonbit.manifests import (
    MODULE_NAMES,
    PACKAGE_NAMES,
    WORKSPACE_NAME,
    ManifestError,
    PackageManifest,
    Requirements,
    WorkspaceManifest,
    read_manifest,
)
from profiles.moonbit.module import DEPENDENCIES, STANDARD_LIBRARY, build_inputs, is_compiler_input, joined

_C_SUFFIXES = (".c", ".h")


@dataclass(frozen=True)
class _Module:
    name: str
    folder: str  # from the source root
    manifest: str  # the file's name
    requires: dict[str, str | None]
    place: str | None = None  # its folder in the recorded source, unless a build finds it in the source root


def outside_inputs(disk: Disk) -> dict[str, str]:
    """Each file that the build needs from elsewhere: by its path in the recorded source, where it is."""
    root = None
    with suppress(ProofmarkError):  # the plan reports a fault of the module's own manifest
        root = _module_at(disk, "")
    if root is None or not root.requires:
        return {}
    search, workspace = _Search(disk, {root.name: root}), _workspace(disk)
    if workspace:
        search.add_members(*workspace)
    search.add_path_dependencies()
    if workspace:
        search.add_fetched(workspace[0])
    needed = search.needed_by(root)
    if not any(module.place for module in needed):
        return {}
    above = workspace and workspace[0]
    files = {f"{BESIDE}/{WORKSPACE_NAME}": f"{above}/{WORKSPACE_NAME}"} if above else {}
    # Of the other modules moon needs the manifests, since all members together decide which versions are fetched.
    for module in search.modules.values():
        if module.place:
            names = _inputs(disk, module) if module in needed else [module.manifest]
            files |= {f"{module.place}/{name}": f"{module.folder}/{name}" for name in names}
    return files


def _workspace(disk: Disk) -> tuple[str, list[str]] | None:
    """The folder and the members of the nearest workspace that has the module."""
    for folder in ("", *disk.ancestors()):
        path = posixpath.join(folder, WORKSPACE_NAME)
        if (data := disk.read(path)) is not None:
            members = read_manifest(path, data, WorkspaceManifest).members
            if not folder or any(disk.is_root(joined(folder, member)) for member in members):
                return folder, members
    return None


def _module_at(disk: Disk, folder: str) -> _Module | None:
    for name in MODULE_NAMES:
        path = posixpath.join(folder, name)
        if (data := disk.read(disk.located(path) if folder.startswith("..") else path)) is not None:
            manifest = read_manifest(path, data, Requirements)
            return _Module(manifest.name, folder, name, manifest.paths)
    return None


@dataclass
class _Search:
    """Finds modules in moon's order: the first of a name counts. A fault matters only if the module is needed."""

    disk: Disk
    modules: dict[str, _Module]
    faults: dict[str | None, str] = field(default_factory=dict)  # by module; None where its name is not known

    def add_members(self, workspace: str, members: list[str]) -> None:
        for member in members:
            if not self.disk.is_root(path := joined(workspace, member)):
                with self._noting(None, f"The member {member} of {posixpath.join(workspace, WORKSPACE_NAME)}"):
                    module = self._local(path, is_named_inside=not workspace)
                    self.modules.setdefault(module.name, module)

    def add_path_dependencies(self) -> None:
        pending = list(self.modules.values())
        for module in pending:  # it grows
            for name, path in module.requires.items():
                if path and name not in self.modules:
                    with self._noting(name, f"The dependency {name} of {module.name}"):
                        found = self._local(joined(module.folder, path), is_named_inside=not module.place)
                        if found.place and found.name != name:
                            raise ProofmarkError(f"{found.folder} holds the module {found.name}. Correct the path.")
                        self.modules[name] = found
                        pending.append(found)

    def add_fetched(self, workspace: str) -> None:
        """Adds the fetched modules: those in the workspace's folder or, if that has none, the module's own."""
        shared = posixpath.join(workspace, DEPENDENCIES)
        top = shared if self.disk.names(shared) else DEPENDENCIES
        for name in (f"{user}/{each}" for user in self.disk.names(top) for each in self.disk.names(f"{top}/{user}")):
            with self._noting(name, f"The fetched module {name}"):
                module = _module_at(self.disk, self.disk.located(f"{top}/{name}"))
                if module and is_compiler_input(f"{DEPENDENCIES}/{name}/{module.manifest}"):
                    place = None if top == DEPENDENCIES else f"{DEPENDENCIES}/{name}"
                    self.modules.setdefault(module.name, replace(module, place=place))

    def needed_by(self, root: _Module) -> list[_Module]:
        names = [root.name]
        for name in names:  # it grows
            if name in self.modules:
                names += [each for each in self.modules[name].requires if each not in names]
            elif f"{name}/" != STANDARD_LIBRARY and (fault := self.faults.get(name) or self.faults.get(None)):
                raise ProofmarkError(fault if name in self.faults else f"The dependency {name} is missing. {fault}")
        return [self.modules[name] for name in names if name in self.modules]

    def _local(self, path: str, *, is_named_inside: bool) -> _Module:
        folder = self.disk.located(path)
        if (module := _module_at(self.disk, folder)) is None:
            raise ProofmarkError(f"{folder} has no {' or '.join(MODULE_NAMES)}. Check it out, or correct the path.")
        if is_named_inside and folder == path and is_compiler_input(f"{folder}/{module.manifest}"):
            return module
        place = f"{BESIDE}/{quote(module.name).replace('/', '+')}"
        if not (module.name and is_compiler_input(f"{place}/{module.manifest}")):
            raise ProofmarkError(f"{folder}/{module.manifest} gives it the name {module.name!r}. Rename it.")
        return replace(module, place=place)

    @contextmanager
    def _noting(self, name: str | None, subject: str) -> Iterator[None]:
        try:
            yield
        except ProofmarkError as error:
            self.faults.setdefault(name, f"{subject} cannot be used: {error}")


def _inputs(disk: Disk, module: _Module) -> set[str]:
    """The files of a module's packages that a build reads, without their tests. Paths start at the module."""

    def read(path: str) -> bytes:
        return disk.read(f"{module.folder}/{path}") or b""

    def is_named_as_input(path: str) -> bool:
        return is_compiler_input(f"{module.place}/{path}")

    def is_entered(folder: str) -> bool:
        """Whether to look into a folder. Not into another module's, and the source root may be such a one."""
        is_module = not set(MODULE_NAMES).isdisjoint(disk.names(f"{module.folder}/{folder}"))
        return is_named_as_input(f"{folder}/{PACKAGE_NAMES[0]}") and not is_module

    paths = set(disk.files(module.folder, is_entered))
    inputs = build_inputs(set(filter(is_named_as_input, paths)), read)
    for path in [path for path in inputs if posixpath.basename(path) in PACKAGE_NAMES]:
        with suppress(ManifestError):  # the plan reports it
            inputs.update(_for_moon(posixpath.dirname(path), read_manifest(path, read(path), PackageManifest), paths))
    return inputs


def _for_moon(folder: str, package: PackageManifest, paths: set[str]) -> Iterator[str]:
    """What only moon reads of a package: its C stubs with their headers, and the inputs of its pre-build commands."""
    if package.native_stub:
        yield from (path for path in paths if path.endswith(_C_SUFFIXES) and path.startswith(f"{folder}/".lstrip("/")))
    for step in package.pre_build if isinstance(package.pre_build, list) else [package.pre_build]:
        named = step.get("input") if isinstance(step, dict) else None
        names = named if isinstance(named, list) else [named]
        yield from paths.intersection(joined(folder, name) for name in names if isinstance(name, str))
