"""The same module on JS. Only linked JavaScript can be read, so a run on wasm asks it what leads where."""

from dataclasses import replace

from profiles.moonbit.module import Module, Package, load_module
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.toolchains.bench import Bench


def on_js_instead(bench: Bench) -> Bench:
    return replace(bench, module=_twin(bench.module), ignore_warnings=True)


def is_the_same_on_js(module: Module, package: Package) -> bool:
    """Whether the package and all that it imports have the same declarations there, apart from the standard library."""
    if module.target == "js":
        return True
    twin = _twin(module)
    linked = [module.packages[name] for name in module.closure([package.name]) if name in module.packages]
    conditional = (path for each in linked for path in each.sources if b"#cfg" in module.files[path])
    return all(each.sources == twin.packages[each.name].sources for each in linked) and all(
        is_active(node, module.target, module.platform) == is_active(node, "js", module.platform)
        for path in conditional
        for node in module.tree(path).declarations
    )


def _twin(module: Module) -> Module:
    return load_module(module.files, "js", module.platform, module.without)
