"""The helpers' bytes as a module of their own, with the boundary, model and property tests."""

import json
from collections.abc import Mapping, Sequence
from textwrap import dedent, indent

from profiles.model.settings.mutation import TURTLES_FILE
from profiles.model.settings.reviewed import Property, ReviewedProfile, needs_turtles
from profiles.moonbit.module import STANDARD_LIBRARY, Module
from profiles.moonbit.reviewed.extraction import FoundDeclaration

EXTRACTION = "implementation.mbt"
MODELS = "proofmark_models_wbtest.mbt"

_SEPARATOR = b"\n\n"


def helper_files(profile: ReviewedProfile, fixture: Module, production: Sequence[FoundDeclaration]) -> dict[str, bytes]:
    package = fixture.packages[fixture.name]
    quickcheck = {"quickcheck": f"{STANDARD_LIBRARY}quickcheck"} if profile.properties else {}
    tests = [_test(f"model {model.name}", dedent(model.body)) for model in profile.models]
    tests += [_test(property_test(each), _checking(profile, each)) for each in profile.properties]
    manifest = _imports({**package.whitebox_imports, **quickcheck}, "wbtest") + _imports(
        package.blackbox_imports, "test"
    )
    files = {path: fixture.files[path] for path in ("moon.mod", *package.whitebox, *package.blackbox)}
    files[EXTRACTION] = b"".join(found.text + _SEPARATOR for found in production)
    files[MODELS] = "\n".join(tests).encode()
    files["moon.pkg"] = manifest.encode()
    if needs_turtles(profile):
        settings = f'include = ["{EXTRACTION}"]\noperators = {json.dumps(profile.operators)}\n'
        files[TURTLES_FILE] = settings.encode()
    return files


def extraction_starts(production: Sequence[FoundDeclaration]) -> dict[str, int]:
    starts, offset = {}, 0
    for found in production:
        starts[found.name] = offset
        offset += len(found.text + _SEPARATOR)
    return starts


def property_test(each: Property) -> str:
    return f"property {each.name}"


def regression_test(each: Property, name: str, witness: str) -> bytes:
    return _test(name, f"{_predicate(each)}\nassert_true(holds({witness}))").encode()


def _checking(profile: ReviewedProfile, each: Property) -> str:
    seeds = ", ".join(f"{seed}UL" for seed in profile.seeds)
    return f"{_predicate(each)}\nfor seed in [{seeds}] {{\n  @quickcheck.check(holds, count={profile.cases}, seed~)\n}}"


def _predicate(each: Property) -> str:
    return f"fn holds(input : {each.input}) -> Bool {{\n{_indented(dedent(each.holds))}\n}}\n"


def _test(name: str, body: str) -> str:
    return f'///|\ntest "{name}" {{\n{_indented(body)}\n}}\n'


def _indented(code: str) -> str:
    return indent(code.strip(), "  ")


def _imports(imports: Mapping[str, str], purpose: str) -> str:
    items = [f'  "{name}" @{alias},\n' for alias, name in imports.items() if name.startswith(STANDARD_LIBRARY)]
    return f'import {{\n{"".join(items)}}} for "{purpose}"\n' if items else ""
