"""What the compiler is given for a package: its files and imports, and a generated entry point for its tests."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass

from profiles.model.results import Overlay
from profiles.model.tests import Suite
from profiles.moonbit.module import STANDARD_LIBRARY, Module, Package
from profiles.moonbit.testlist import doc_code, is_documentation
from profiles.moonbit.toolchains.embedded.entry import ENTRY_PREFIX, entry_point
from profiles.moonbit.toolchains.embedded.interface import declarations

_MAIN = re.compile(rb"^([ \t]*)((?:async )?fn) main\b", re.MULTILINE)


@dataclass(frozen=True)
class CompilationUnit:
    """The input of one call of the compiler: a package, with the tests of one suite."""

    package: Package
    name: str  # the package's name as the compiler knows it
    paths: tuple[str, ...]  # read from the checkout
    generated: Mapping[str, bytes]  # by file name
    imports: Mapping[str, str]  # alias -> package, without the standard library
    library: Mapping[str, str]  # standard-library package -> alias, where that is not its own name


def unit(
    module: Module, package: Package, suite: Suite, overlay: Overlay, then: Suite | None = None
) -> CompilationUnit:
    """What to compile for one suite of a package. The internal unit is also what other packages link to.

    The entry point passes the tests of other suites on to that of `then`.
    """
    paths = package.sources + {"internal": (), "whitebox": package.whitebox, "blackbox": package.blackbox}[suite]
    imports = package.imports_of(suite)
    library = _library_aliases(imports)
    generated: dict[str, bytes] = {}
    from_checkout = []
    for path in sorted(paths):
        if is_documentation(package, suite, path):
            generated[posixpath.basename(path)] = doc_code(module, path).text
        elif b"fn main" in (source := overlay.get(path, module.files[path])) and _MAIN.search(source):
            # A test program has no `main` of the user's, as under moon.
            generated[posixpath.basename(path)] = _MAIN.sub(rb"\1pub \2 proofmark_main() -> Unit", source)
        else:
            from_checkout.append(path)
    if is_interface_only(package):
        interface = module.files[package.interface] if package.interface else b""
        from_checkout, generated = [], {f"{ENTRY_PREFIX}interface.mbt": declarations(interface)}
    elif not package.is_dependency:
        generated[f"{ENTRY_PREFIX}{suite}.mbt"] = entry_point(module, package, suite, library, then)
    return CompilationUnit(
        package,
        f"{package.name}_blackbox_test" if suite == "blackbox" else package.name,
        tuple(from_checkout),
        {name: code for name, code in generated.items() if code},
        {alias: name for alias, name in imports.items() if not name.startswith(STANDARD_LIBRARY)},
        library,
    )


def is_interface_only(package: Package) -> bool:
    """Whether it is a virtual package with no default."""
    return package.manifest.virtual is not None and not package.manifest.virtual.has_default


def _library_aliases(imports: Mapping[str, str]) -> dict[str, str]:
    # An import's alias hides the standard-library package of that name.
    hidden = {alias: f"{STANDARD_LIBRARY}{alias}" for alias in imports}
    return hidden | {
        name.removeprefix(STANDARD_LIBRARY): alias
        for alias, name in imports.items()
        if name.startswith(STANDARD_LIBRARY)
    }
