"""What keeps a package from being built, as far as the source shows it without a compiler."""

from collections.abc import Iterator

from profiles.model.plan import Blocked, Inconclusive
from profiles.moonbit.module import DEPENDENCIES, Module, Package, parse_file_partly
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.survey.draft import Finding, of_file, of_package
from profiles.moonbit.testlist import doc_code
from profiles.moonbit.toolchains.embedded.toolchain import require_buildable


def files_with_tests(module: Module, package: Package) -> list[str]:
    """Those that `exclude_file` can name."""
    return [*package.whitebox, *package.blackbox, *(path for path in package.sources if doc_code(module, path).fences)]


def built_by(campaign: ModuleCampaign) -> list[Package]:
    return [campaign.module.packages[name] for name in dict.fromkeys((*campaign.packages, *campaign.tested_packages))]


def unreadable(module: Module, package: Package) -> Iterator[Finding]:
    for path in (*package.sources, *package.whitebox, *package.blackbox):
        is_source = path in package.sources
        try:
            if not path.endswith(".md"):
                module.partial_tree(path)
        except Inconclusive as error:
            yield of_package(package, str(error)) if is_source else of_file(path, str(error))
            continue
        try:
            if is_source or path.endswith(".md"):
                parse_file_partly(path, doc_code(module, path).text)
        except Inconclusive as error:
            yield of_file(path, str(error))


def lacking(campaign: ModuleCampaign) -> Iterator[Finding]:
    """The packages and suites that import what is not there. Those that need them follow by themselves."""
    module, built = campaign.module, built_by(campaign)
    for package in module.linked_by_tests(package.name for package in built):
        if reason := _missing(module, package.needs):
            yield of_package(package, f"it {reason}")
    for package in built:
        for suite in ("whitebox", "blackbox"):
            if reason := _missing(module, set(package.imports_of(suite).values())):
                paths = files_with_tests(module, package)
                paths = [path for path in paths if (path in package.whitebox) == (suite == "whitebox")]
                yield from (of_file(path, f"its suite {reason}") for path in paths)
                if not paths:
                    yield of_package(package, f"its manifest {reason}")


def _missing(module: Module, imported: set[str]) -> str | None:
    missing = sorted(name for name in module.closure(imported) if name in imported and name not in module.packages)
    if not missing:
        return None
    return f"imports {', '.join(missing)}, which is not in {DEPENDENCIES}; `moon check` fetches a module's dependencies"


def not_embeddable(campaign: ModuleCampaign) -> Iterator[Finding]:
    module = campaign.module
    require_buildable(module, (), ())  # such as the target, which no exclusion would mend
    for package in built_by(campaign):
        try:
            require_buildable(
                module, [package.name], [package.name] if package.name in campaign.tested_packages else []
            )
        except Blocked as error:
            reason = str(error).partition("\n")[0]
            path = next((path for path in package.whitebox + package.blackbox if reason.startswith(f"{path} ")), None)
            yield of_file(path, reason) if path else of_package(package, reason)
