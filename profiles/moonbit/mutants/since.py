"""The mutants that `--since` selects, and those that its gate looks at apart."""

from collections.abc import Container, Sequence

from ledger.errors import ProofmarkError
from profiles.model.facts.mutation import ChangedLines, Mutant, Omission
from profiles.model.options import Options
from profiles.model.settings.mutation import ExcludedMutant, MutationProfile
from profiles.model.source import Base
from profiles.moonbit.module import Module
from profiles.moonbit.mutants.affected import files_at
from profiles.moonbit.mutants.changes import Changes, is_on_changed_line
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.mutants.narrowing import narrowed, on_target
from profiles.moonbit.mutants.scope import allowed_scope, discovered
from profiles.moonbit.mutants.unread import unparsed_in
from profiles.mutation.inventory import Omissions, exclusions_in, without_excluded


def selected_mutants(
    module: Module,
    changes: Changes,
    whole: Container[str],
    paths: Sequence[str],
    operators: Sequence[str],
    exclusions: Sequence[ExcludedMutant],
    omissions: Omissions,
) -> list[Mutant]:
    """The mutants that `--since` selects. Unchanged files are not parsed, so they count as files left out."""
    touched = [path for path in paths if path in whole or path in changes.lines]
    found = discovered(module, touched, operators, omissions)
    found = without_excluded(found, "mutants", exclusions_in(set(touched), exclusions), omissions)
    mutants = [mutant for mutant in found if mutant.path in whole or is_on_changed_line(module, changes, mutant)]
    untouched = Omission("files", len(paths) - len(touched), "unchanged")
    elsewhere = Omission("mutants", len(found) - len(mutants), "on unchanged lines of changed files")
    omissions.left_out += (omission for omission in (untouched, elsewhere) if omission.count)
    return mutants


def changed_lines(
    module: Module,
    base: Base,
    changes: Changes,
    whole: Container[str],
    options: Options,
    mutants: Sequence[Mutant],
    default_groups: Sequence[str] | None,
) -> ChangedLines | None:
    """Selects once more, with the settings and skip markers of the merge base, to see what the change leaves out."""
    if base.profile is None:
        return None
    try:
        module = narrowed(on_target(module.files, options, base.profile), base.profile, Omissions())
        earlier = files_at(module, base)
        _, paths, operators = allowed_scope(module, base.profile, options, earlier, default_groups, Omissions())
    except ProofmarkError:  # those settings do not fit this source, as when a package was renamed
        module = on_target(module.files, options, MutationProfile(target=module.target))
        _, paths, operators = allowed_scope(module, MutationProfile(), options, {}, default_groups, Omissions())
    found: list[Mutant] = []
    unread = 0  # their mutants are not known, so each changed line of what does not parse counts as one
    for path in paths:
        if (lines := set(changes.lines.get(path, ()))) or path in whole:
            text, tree = module.files[path], module.partial_tree(path)
            found += discover(path, text, tree, operators, module.target, module.platform, lines).mutants
            unread += sum(each.first <= line <= each.last for each in unparsed_in(module, path) for line in lines)
    lost = set(without_excluded(found, "mutants", base.profile.exclude_mutant, Omissions())).difference(mutants)
    lost_here = {mutant for mutant in lost if is_on_changed_line(module, changes, mutant)}
    return ChangedLines(
        mutants=tuple(mutant.id for mutant in mutants if is_on_changed_line(module, changes, mutant)),
        newly_left_out=len(lost_here) + unread,
        newly_left_out_elsewhere=sum(mutant.path in whole for mutant in lost - lost_here),
    )
