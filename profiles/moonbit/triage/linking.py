"""An edit that changes which top-level values are linked is no equivalence, whatever its function returns.

The linker drops a value that no code names, and with it all that computing the value does. So the function is linked
alone, with and without the edit, and what the two programs do as they start is compared.
"""

from collections.abc import Sequence

from profiles.model.plan import Inconclusive, Plan, together
from profiles.model.results import Build, Built, Overlay
from profiles.moonbit.effects.linked import MANGLED, read_program
from profiles.moonbit.effects.other_targets import has_a_twin_on_js, may_compute_at_start
from profiles.moonbit.module import Module, Package
from profiles.moonbit.switched.sites import Site
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search.harness import Harness, link_alone
from profiles.moonbit.triage.search.reach import run_at_the_start
from profiles.moonbit.typed.program import Program

_CHANGES = "the edit changes which top-level values a program computes as it starts"
_MAY_CHANGE = "the edit may change which top-level values are linked, and no build could show that it does not"


def linking_doubts(
    harness: Harness | None, program: Program, package: Package, proved: Sequence[Site]
) -> Plan[dict[str, str]]:
    """By mutant id, why it cannot be called equivalent although it is proved so."""
    if not proved:
        return {}
    seen = [site for site in proved if harness and _shows_all_it_links(harness, site)]
    unseen = [site for site in proved if site not in seen]
    doubts = {site.mutant.id: _MAY_CHANGE for site in unseen if _may_compute_values(program.module, package)}
    if harness is None:
        return doubts
    sites = [site for site in seen if harness.reach.may_link_a_value(harness.place_of(site))]

    def compare(declaration: tree.Declaration) -> Plan[dict[str, str]]:
        mutants = [site.mutant for site in sites if site.declaration is declaration]
        overlays: dict[str, Overlay] = {f"triage/{mutants[0].id}/link/pristine": {}}
        overlays |= {
            f"triage/{each.id}/link/mutant": {each.path: each.applied_to(program.module.files[each.path])}
            for each in mutants
        }
        builds = yield from together(link_alone(harness, *each, declaration) for each in overlays.items())
        pristine, *mutated = map(_start_of, builds)
        return {
            mutant.id: _MAY_CHANGE if None in (pristine, start) else _CHANGES
            for mutant, start in zip(mutants, mutated, strict=True)
            if start is None or start != pristine
        }

    found = yield from together(map(compare, dict.fromkeys(site.declaration for site in sites)))
    return doubts | {mutant: doubt for each in found for mutant, doubt in each.items()}


def _shows_all_it_links(harness: Harness, site: Site) -> bool:
    """Whether the search's program holds the site, and no other program could have other code behind its calls."""
    program, tested = harness.catalogue.program, harness.catalogue.package.name
    is_switched = harness.switch_of(site.mutant.id) is not None
    if not (is_switched and has_a_twin_on_js(program.module, tested) and harness.place_of(site)):
        return False
    signature = program.enclosing(site.mutant.path, site.mutant.offset)
    has_bounds = signature is None or any(signature.type_parameters.values())
    return not (site.may_unlink and (has_bounds or program.module.links_a_virtual_package(tested)))


def _may_compute_values(module: Module, package: Package) -> bool:
    """Whether the package's programs may compute a top-level value, where no linked program can tell."""
    if module.missing_for(package) or any(each.manifest.pre_build for each in module.linked_by_tests([package.name])):
        return True  # moon may link code that is not in the source
    try:
        return may_compute_at_start(module, package.name) or module.links_a_virtual_package(package.name)
    except Inconclusive:  # some code does not parse
        return True


def _start_of(build: Build | None) -> list[list[str]] | None:
    """The names in each statement that a program runs as it starts."""
    if not isinstance(build, Built):
        return None
    [program] = build.programs.values()
    acting = run_at_the_start(read_program(program))
    return [sorted(name for name in (each.name, *each.names) if name.startswith(MANGLED)) for each in acting]
