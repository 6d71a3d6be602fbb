"""An edit that changes which top-level values are linked is no equivalence, whatever its function returns.

The linker drops a value that no code names, and with it all that computing the value does. So the function is linked
alone, with and without the edit, and what the two programs do as they start is compared.
"""

import re
from collections.abc import Collection, Sequence

from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Inconclusive, Plan, together
from profiles.model.results import Build, Built, Overlay
from profiles.moonbit.effects.callgraph import CallGraph, call_graph
from profiles.moonbit.effects.linked import MANGLED, read_program
from profiles.moonbit.module import Package
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.syntax import tree
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.harness import link_alone
from profiles.moonbit.typed.program import Program
from profiles.mutation.toolchain import Toolchain

_CHANGES = "the edit changes which top-level values a program computes as it starts"
_MAY_CHANGE = "the edit may change which top-level values are linked, and no build could show that it does not"

_LITERAL = tree.Value | tree.Attribute | tree.Type | tree.Constant | tree.Array | tree.Tuple | tree.Constructor
_ONLY_DECLARING = ("function", "lambda", "class", "prototype", "import", "export")


def linking_doubts(
    toolchain: Toolchain, program: Program, package: Package, proved: Sequence[Mutant]
) -> Plan[dict[str, str]]:
    """By mutant id, why it cannot be called equivalent although it is proved so."""
    try:
        graph = call_graph(program.module, package.name)
    except Inconclusive:  # a dependency that does not parse may do anything
        return {mutant.id: _MAY_CHANGE for mutant in proved}
    near = _near_computed_values(graph)
    sites = [site for mutant in proved if (site := find_site(program.module, mutant)).declaration in near]
    if not sites or not isinstance(toolchain, Embedded):
        return {site.mutant.id: _MAY_CHANGE for site in sites}
    bench, declarations = toolchain.bench, dict.fromkeys(site.declaration for site in sites)
    catalogue = Catalogue(program, package, graph, declarations)

    def compare(declaration: tree.Declaration) -> Plan[dict[str, str]]:
        mutants = [site.mutant for site in sites if site.declaration is declaration]
        overlays: dict[str, Overlay] = {f"triage/{mutants[0].id}/link/pristine": {}}
        overlays |= {
            f"triage/{each.id}/link/mutant": {each.path: each.applied_to(program.module.files[each.path])}
            for each in mutants
        }
        builds = yield from together(link_alone(bench, *each, catalogue, declaration) for each in overlays.items())
        pristine, *mutated = map(_start_of, builds)
        return {
            mutant.id: _MAY_CHANGE if None in (pristine, start) else _CHANGES
            for mutant, start in zip(mutants, mutated, strict=True)
            if start is None or start != pristine
        }

    found = yield from together(map(compare, declarations))
    return {mutant: doubt for each in found for mutant, doubt in each.items()}


def _near_computed_values(graph: CallGraph) -> Collection[tree.Declaration]:
    """All that may name a value which is more than a literal, at any remove. No other code needs these builds."""
    values = (each for each in graph.declarations if isinstance(each, tree.Value) and not each.is_const)
    computed = [each for each in values if not all(isinstance(node, _LITERAL) for node in tree.walk(each))]
    aliases = (word for each in computed for said in each.attributes for word in re.findall(r"\w+", said.payload))
    return graph.leading_to([*(each.name for each in computed), *aliases])


def _start_of(build: Build | None) -> list[list[str]] | None:
    """The names in each statement that a program runs as it starts."""
    if not isinstance(build, Built):
        return None
    [program] = build.programs.values()
    running = (each for each in read_program(program).statements if each.kind not in _ONLY_DECLARING)
    acting = (each for each in running if not each.is_value or "(" in each.code)  # any other is a literal
    return [sorted(name for name in (each.name, *each.names) if name.startswith(MANGLED)) for each in acting]
