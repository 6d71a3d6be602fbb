"""A MoonBit module as `moon` sees it for one target: its packages, their active files and their imports."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from profiles.model.failures import SNAPSHOT_FOLDER
from profiles.model.plan import Inconclusive
from profiles.model.source import BESIDE
from profiles.model.tests import Suite
from profiles.moonbit.manifests import (
    MODULE_NAMES,
    PACKAGE_NAMES,
    WORKSPACE_NAME,
    Dependency,
    ManifestError,
    ModuleManifest,
    PackageManifest,
    WorkspaceManifest,
    aliases,
    holds,
    read_manifest,
    supports,
)
from profiles.moonbit.syntax import ParseError, parse_partly
from profiles.moonbit.syntax.positions import Positions
from profiles.moonbit.syntax.tree import SourceFile

TARGETS = ("js", "wasm", "wasm-gc", "native", "llvm")
STANDARD_LIBRARY = "moonbitlang/core/"
DEPENDENCIES = ".mooncakes"
NO_MODULE = "There is no MoonBit module here: no moon.mod or moon.mod.json."
MAX_IMPORT_DEPTH = 200

_SETTINGS = (WORKSPACE_NAME, "turtles.toml")
_TEST_SUFFIXES = ("_test.mbt", "_wbtest.mbt", ".mbt.md")
_INTERFACE = "pkg.mbti"  # of a virtual package; an older name is the package's own


@dataclass(frozen=True)
class Package:
    name: str
    directory: str  # from the source root; "" for the root itself
    manifest: PackageManifest
    is_dependency: bool
    is_supported: bool  # on the module's target
    warn_list: str
    sources: tuple[str, ...]
    whitebox: tuple[str, ...]
    blackbox: tuple[str, ...]  # with the .mbt.md files
    proofs: tuple[str, ...]
    inactive: tuple[str, ...]  # for other targets
    imports: Mapping[str, str]  # alias -> package name
    whitebox_imports: Mapping[str, str]  # these two hold `imports` as well
    blackbox_imports: Mapping[str, str]
    interface: str | None  # the .mbti file of a virtual package

    @property
    def needs(self) -> set[str]:
        """The packages without which it cannot be built and linked."""
        return {*self.imports.values(), *self.manifest.overrides, *filter(None, [self.manifest.implement])}

    def imports_of(self, suite: Suite) -> Mapping[str, str]:
        return {"internal": self.imports, "whitebox": self.whitebox_imports, "blackbox": self.blackbox_imports}[suite]


@dataclass(frozen=True)
class Without:
    """What is left out of every build of a module."""

    packages: frozenset[str] = frozenset()
    tests: frozenset[str] = frozenset()  # test files, and the source files whose doc tests are meant
    suites: frozenset[tuple[str, Suite]] = frozenset()  # by package: those with no file left, whose imports go too


@dataclass(frozen=True, eq=False)
class Module:
    name: str
    target: str
    platform: str
    files: Mapping[str, bytes]
    packages: Mapping[str, Package]  # its own by name, then those of its dependencies
    without: Without = field(default_factory=Without)

    def with_files(self, files: Mapping[str, bytes]) -> "Module":
        """The module that `files` give in place of its own, with the same things left out."""
        return load_module(files, self.target, self.platform, self.without)

    @property
    def own_packages(self) -> list[Package]:
        """The packages that the module itself declares, without those of its dependencies."""
        return [package for package in self.packages.values() if not package.is_dependency]

    def tree(self, path: str) -> SourceFile:
        """The file's tree.

        Raises `Inconclusive` unless all of the file parses, so that no analysis can overlook a part of it.
        """
        return parse_file(path, self.files[path])

    def partial_tree(self, path: str) -> SourceFile:
        """The file's tree, for a reader that treats `Opaque` declarations as doubt, or needs only the others."""
        return parse_file_partly(path, self.files[path])

    def package_of(self, path: str) -> Package:
        return self._by_directory[posixpath.dirname(path)]

    @cached_property
    def _by_directory(self) -> dict[str, Package]:
        return {package.directory: package for package in self.packages.values()}

    def implementations(self, package: Package) -> dict[str, str]:
        """What the package's test programs link in place of each virtual package. The others keep their defaults."""
        chosen: dict[str, str] = {}
        for name in filter(self.packages.__contains__, package.manifest.overrides):
            if (virtual := self.packages[name].manifest.implement) is None:
                raise ManifestError(f"{package.name} has {name} among its overrides, which implements no package.")
            if virtual != package.name:
                chosen[virtual] = name
        return chosen

    def closure(self, names: Iterable[str], implementations: Mapping[str, str] | None = None) -> list[str]:
        """These packages and all that they import, imports first, without the standard library.

        Each of `implementations` takes the place of its virtual package. Those of the standard library's come first.
        """
        ordered: dict[str, None] = {}
        chosen = implementations or {}

        def visit(name: str, importers: tuple[str, ...]) -> None:
            name = chosen.get(name, name)
            if name in importers:
                raise ManifestError(f"The packages {' -> '.join((*importers, name))} import each other.")
            if len(importers) > MAX_IMPORT_DEPTH:
                raise ManifestError(f"The imports of {importers[0]} go deeper than the limit of {MAX_IMPORT_DEPTH}.")
            if name not in ordered and not name.startswith(STANDARD_LIBRARY):
                for imported in self.packages[name].imports.values() if name in self.packages else ():
                    visit(imported, (*importers, name))
                ordered[name] = None

        for name in (*(virtual for virtual in chosen if virtual.startswith(STANDARD_LIBRARY)), *names):
            visit(name, ())
        return list(ordered)

    def tested_with(self, package: Package) -> list[str]:
        """Everything that the package's tests are linked with, and any implementation of its choice that is missing."""
        imported = (*package.whitebox_imports.values(), *package.blackbox_imports.values())
        missing = (name for name in package.manifest.overrides if name not in self.packages)
        return self.closure([package.name, *imported, *missing], self.implementations(package))

    def linked_by_tests(self, names: Iterable[str]) -> list[Package]:
        """All that these packages' tests are linked with, except what is missing from the source root."""
        linked = dict.fromkeys(each for name in dict.fromkeys(names) for each in self.tested_with(self.packages[name]))
        return [self.packages[name] for name in linked if name in self.packages]

    def links_a_virtual_package(self, tested: str) -> bool:
        """Whether other code than the package's tests are linked with could stand behind some of their calls."""
        return any(each.manifest.virtual for each in self.linked_by_tests([tested]))

    def missing_for(self, package: Package) -> list[str]:
        """The packages that it or its tests import, and that are not here."""
        return [name for name in self.tested_with(package) if name not in self.packages]


def parse_file(path: str, source: bytes) -> SourceFile:
    """The file's tree. Raises `Inconclusive` unless all of it parses."""
    file, faults = _parsed(path, source)
    if faults:
        raise _unparsed(path, source, faults[0])
    return file


def parse_file_partly(path: str, source: bytes) -> SourceFile:
    """The same tree, with an `Opaque` for each declaration that does not parse."""
    return _parsed(path, source)[0]


@lru_cache(maxsize=4096)
def _parsed(path: str, source: bytes) -> tuple[SourceFile, list[ParseError]]:
    try:
        return parse_partly(source)
    except ParseError as error:
        raise _unparsed(path, source, error) from error


def _unparsed(path: str, source: bytes, error: ParseError) -> Inconclusive:
    line, column = positions(source).locate(error.offset)
    return Inconclusive(f"{path}:{line}:{column} does not parse: {error.message}")


@lru_cache(maxsize=256)
def positions(source: bytes) -> Positions:
    return Positions(source)


def is_compiler_input(path: str) -> bool:
    """Whether a campaign may read this file's bytes, to go by its name alone. `build_inputs` says whether it does."""
    within = next((folder for folder in (f"{DEPENDENCIES}/", f"{BESIDE}/") if path.startswith(folder)), "")
    *folders, name = path.removeprefix(within).split("/")
    if name.startswith(".") or any(_is_skipped(folder) for folder in folders):
        return False
    if within and (name.endswith(_TEST_SUFFIXES) or SNAPSHOT_FOLDER in folders):
        return False
    return (
        name.endswith((".mbt", ".mbt.md", ".mbtp"))
        or (name.endswith(".mbti") and name != "pkg.generated.mbti")
        or name in (*MODULE_NAMES, *PACKAGE_NAMES)
        or SNAPSHOT_FOLDER in folders
        or path in _SETTINGS
    )


def build_inputs(paths: Collection[str], read: Callable[[str], bytes]) -> set[str]:
    """Which of the files that `is_compiler_input` accepts belong to a package of the module or of a dependency.

    The manifests that say so are among them. If one is faulty there is no build, and they are all that is needed.
    """
    files, folders, virtual = _OpenedFiles(paths, read), set(), set()
    with suppress(ManifestError):
        folders = {directory for directory, _, _ in _package_folders(files)}
    interfaces = {path for path in paths if path.endswith(".mbti")}
    for folder in folders.intersection(map(posixpath.dirname, interfaces)):
        with suppress(ManifestError):
            if _package_manifest(files, folder).virtual:
                virtual.add(folder)
    owners = {
        path: f"/{path}".partition(f"/{SNAPSHOT_FOLDER}/")[0][1:]
        for path in paths
        if f"/{SNAPSHOT_FOLDER}/" in f"/{path}"
    }
    in_packages = {path for path in paths if posixpath.dirname(path) in folders or owners.get(path) in folders}
    in_packages -= {path for path in interfaces if posixpath.dirname(path) not in virtual and path not in owners}
    return in_packages | files.opened | {path for path in _SETTINGS if path in paths}


class _OpenedFiles(Mapping[str, bytes]):
    """Files that are read only when asked for, with a note of which were."""

    def __init__(self, paths: Collection[str], read: Callable[[str], bytes]) -> None:
        self.opened: set[str] = set()
        self._paths, self._read = paths, read

    def __getitem__(self, path: str) -> bytes:
        if path not in self._paths:
            raise KeyError(path)
        self.opened.add(path)
        return self._read(path)

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def module_manifest(files: Mapping[str, bytes], root: str = "") -> ModuleManifest:
    path = manifest_in(files, root, MODULE_NAMES)
    if path is None:
        raise ManifestError(NO_MODULE)
    return read_manifest(path, files[path], ModuleManifest)


def load_module(files: Mapping[str, bytes], target: str, platform: str, without: Without | None = None) -> Module:
    """Reads the manifests among `files`, and sorts each package's files by their part in a build for `target`."""
    by_directory: dict[str, list[str]] = defaultdict(list)
    for path in sorted(files):
        by_directory[posixpath.dirname(path)].append(path)
    packages: list[Package] = []
    for directory, root, module in _package_folders(files):
        manifest = _package_manifest(files, directory)
        packages.append(_package(root, module, directory, manifest, by_directory[directory], target))
    packages.sort(key=lambda package: (package.is_dependency, package.name))
    by_name: dict[str, Package] = {}
    for package in packages:
        by_name.setdefault(package.name, package)  # the module `a/b/c` may clash with the package `c` of `a/b`
    without = without or Without()
    kept = {name: _narrowed(package, without) for name, package in by_name.items() if name not in without.packages}
    return Module(module_manifest(files).name, target, platform, files, kept, without)


def _package_manifest(files: Mapping[str, bytes], directory: str) -> PackageManifest:
    path = manifest_in(files, directory, PACKAGE_NAMES)
    assert path
    return read_manifest(path, files[path], PackageManifest)


def _narrowed(package: Package, without: Without) -> Package:
    if (package.name, "whitebox") in without.suites:
        package = replace(package, whitebox_imports=package.imports)
    if (package.name, "blackbox") in without.suites:
        package = replace(package, blackbox_imports=_with_itself(package.name, package.imports))
    return replace(
        package,
        whitebox=tuple(path for path in package.whitebox if path not in without.tests),
        blackbox=tuple(path for path in package.blackbox if path not in without.tests),
    )


def _with_itself(name: str, imports: Mapping[str, str]) -> dict[str, str]:
    """The imports of black-box tests. As under moon, one with the tested package's alias gets its full name instead."""
    if name in imports.values():
        return dict(imports)
    own = aliases([name])
    return own | {imported if alias in own else alias: imported for alias, imported in imports.items()}


def _package_folders(files: Mapping[str, bytes]) -> Iterator[tuple[str, str, ModuleManifest]]:
    """The folder of each package of the module and its dependencies, with its module's folder and manifest."""
    directories = dict.fromkeys(map(posixpath.dirname, sorted(files)))
    roots, manifests = _module_roots(files), modules_by_folder(files)
    for directory in directories:
        root = _nearest_root(directory, roots)
        is_package = root in manifests and manifest_in(files, directory, PACKAGE_NAMES)
        if is_package and _is_within(directory, joined(root, manifests[root].source)):
            yield directory, root, manifests[root]


def _module_roots(files: Mapping[str, bytes]) -> set[str]:
    return {posixpath.dirname(path) for path in files if posixpath.basename(path) in MODULE_NAMES}


def modules_by_folder(files: Mapping[str, bytes]) -> dict[str, ModuleManifest]:
    """The manifests of the module and of its dependencies, by folder.

    A workspace's other members count as dependencies, and come before fetched modules of their name.
    One that was brought in from outside the source root comes before all others.
    """
    roots = _module_roots(files)
    beside = sorted(root for root in roots if posixpath.dirname(root) == BESIDE)
    workspace = read_manifest(WORKSPACE_NAME, files.get(WORKSPACE_NAME, b""), WorkspaceManifest)
    members = [root for member in workspace.members if (root := joined("", member)) in roots]
    fetched = [root for root in roots if root.startswith(f"{DEPENDENCIES}/") and root.count("/") == 2]
    fetched.sort(key=lambda root: f"{root}/")
    by_name = {(manifest := module_manifest(files, root)).name: (root, manifest) for root in beside}
    by_name.pop(module_manifest(files).name, None)
    pending = ["", *members, *fetched]
    while pending:
        root = pending.pop(0)
        manifest = module_manifest(files, root)
        if manifest.name not in by_name:
            by_name[manifest.name] = root, manifest
            paths = [item.path for item in manifest.deps.values() if isinstance(item, Dependency) and item.path]
            pending[:0] = [local for path in paths if (local := joined(root, path)) in roots]
    return dict(by_name.values())


def _package(
    root: str, module: ModuleManifest, directory: str, manifest: PackageManifest, paths: list[str], target: str
) -> Package:
    roles: dict[str, list[str]] = defaultdict(list)
    has_code = manifest.virtual is None or manifest.virtual.has_default
    for path in paths if has_code else ():
        roles[_role(posixpath.basename(path), manifest, target)].append(path)
    relative = directory.removeprefix(joined(root, module.source)).strip("/")
    name = f"{module.name}/{relative}".rstrip("/")
    imports = aliases(manifest.imports)
    interfaces = (posixpath.join(directory, each) for each in (_INTERFACE, f"{posixpath.basename(name)}.mbti"))
    return Package(
        name=name,
        directory=directory,
        manifest=manifest,
        is_dependency=root != "",
        is_supported=supports(module.supported_targets, target) and supports(manifest.supported_targets, target),
        warn_list=module.warn_list + manifest.warn_list,
        sources=tuple(roles["source"]),
        whitebox=tuple(roles["whitebox"]),
        blackbox=tuple(roles["blackbox"]),
        proofs=tuple(roles["proof"]),
        inactive=tuple(roles["inactive"]),
        imports=imports,
        whitebox_imports=imports | aliases(manifest.wbtest_import),
        blackbox_imports=_with_itself(name, imports | aliases(manifest.test_import)),
        interface=next((path for path in interfaces if path in paths), None) if manifest.virtual else None,
    )


def _role(name: str, manifest: PackageManifest, target: str) -> str:
    if name.endswith(".mbtp"):
        return "proof"
    if not name.endswith((".mbt", ".mbt.md")):
        return "other"
    stem = name.removesuffix(".mbt")
    if name in manifest.targets:
        if not holds(manifest.targets[name], target):
            return "inactive"
    elif "." in stem and (backend := stem.rpartition(".")[2]) in TARGETS:
        if backend != target:
            return "inactive"
        stem = stem.rpartition(".")[0]
    return "whitebox" if stem.endswith("_wbtest") else "blackbox" if stem.endswith(("_test", ".mbt.md")) else "source"


def manifest_in(files: Mapping[str, bytes], directory: str, names: tuple[str, ...]) -> str | None:
    return next((path for name in names if (path := posixpath.join(directory, name)) in files), None)


def joined(root: str, relative: str | None) -> str:
    """A path as a manifest in `root` gives it, from the source root."""
    path = posixpath.normpath(posixpath.join(root, (relative or ".").replace("\\", "/")))
    return "" if path == "." else path


def _nearest_root(directory: str, roots: Container[str]) -> str:
    while directory.strip("/") and directory not in roots:
        directory = posixpath.dirname(directory)
    return directory


def _is_within(directory: str, root: str) -> bool:
    return not root or f"{directory}/".startswith(f"{root}/")


def _is_skipped(folder: str) -> bool:
    return folder.startswith(".") or folder in ("_build", "node_modules")
