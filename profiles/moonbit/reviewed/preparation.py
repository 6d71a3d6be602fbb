"""All that follows from the profile and the source alone: the three modules, and each edit's place in them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from ledger.chain import digest
from profiles.model.blob import Blob
from profiles.model.facts.mutation import Inventory, Mutant, Omission
from profiles.model.facts.reviewed import EditMapping
from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.reading import nearest
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.reviewed import Control, Property, ReviewedProfile
from profiles.model.source import Source
from profiles.moonbit.module import positions
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.discovery import mutant_id
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.proof.whyml.names import official_name
from profiles.moonbit.reviewed.extraction import FoundDeclaration, find_reviewed, require_self_contained
from profiles.moonbit.reviewed.fixture import copy_in, fixture_files, regenerated
from profiles.moonbit.reviewed.helper_module import extraction_starts, helper_files
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.program import Program


@dataclass(frozen=True)
class Edit:
    """One mutant, at its offsets in each module."""

    production: Mutant
    extracted: Mutant
    in_fixture: Mutant  # with the production id
    goal: str


@dataclass(frozen=True)
class Preparation:
    """The production, helper and fixture modules of a reviewed campaign, and the edits to try in them."""

    profile: ReviewedProfile
    production: ModuleCampaign
    helpers: ModuleCampaign  # its mutants are all that were discovered
    fixture: ModuleCampaign
    program: Program  # the fixture's
    goals: Mapping[str, str]  # by helper
    edits: tuple[Edit, ...]
    controls: Mapping[Control, Mutant]  # in the fixture
    inventory: Inventory

    def mapping(self, edit: Edit) -> EditMapping:
        mutant = edit.production
        source = self.production.module.files[mutant.path]
        offsets = edit.extracted.offset, edit.in_fixture.offset
        hashes = digest(source), digest(mutant.applied_to(source))
        return EditMapping(mutant.id, edit.extracted.id, *offsets, edit.goal, *hashes)


def prepare_review(profile: ReviewedProfile, options: Options, source: Source) -> Preparation:
    _require_consistent(profile)
    reviewed = fixture_files(profile.fixture, source)
    settings = MutationProfile(operators=profile.operators, timeout_seconds=profile.timeout_seconds)
    whole = Options(platform=options.platform, toolchain=options.toolchain, exact=options.exact, target=profile.target)
    production, surroundings = take_inventory(
        structs.replace(settings, packages=profile.runtime_packages), whole, source
    )
    found = [
        find_reviewed(production.module, production.packages, declared, is_carrier=declared in profile.carriers)
        for declared in profile.carriers + profile.helpers
    ]
    require_self_contained(production.module, found)
    helper_target = profile.helper_target or profile.target

    def standing_alone(files: Mapping[str, bytes]) -> ModuleCampaign:
        contents = Source(Blob.of(b"{}"), {path: Blob.of(data) for path, data in files.items()}, None, None)
        return take_inventory(settings, structs.replace(whole, target=helper_target), contents)[0]

    fixture = standing_alone(regenerated(reviewed, helper_target, found))
    helpers = standing_alone(helper_files(profile, fixture.module, found))
    if not helpers.tests:  # every mutant would survive them
        raise Blocked("The helpers have no tests. Put the fixture's in a _wbtest.mbt file, or add a model.")
    program = Program(fixture.module)
    copies = {helper.name: copy_in(fixture.module, helper.name) for helper in profile.helpers}
    goals = {name: _goal(profile, program, copy) for name, copy in copies.items()}
    edits = [_edit(mutant, found, copies, goals) for mutant in helpers.mutants]
    drawn = tuple(edit for edit in edits if options.only is None or edit.production.id in options.only)
    for unknown in sorted({*(options.only or ())} - {edit.production.id for edit in edits}):
        raise Blocked(f"The helpers have no mutant {unknown}. `--list` shows their ids.")
    controls = {control: _control_edit(control, copies[control.helper], fixture) for control in profile.controls}

    mutants = tuple(edit.production for edit in drawn)
    tests = tuple(test for test in production.tests if test.package in production.packages)
    others = {mutant.id for mutant in production.mutants} - {edit.production.id for edit in edits}
    omissions = (
        Omission("mutants", len(others), "outside the reviewed helpers"),
        Omission("mutants", len(edits) - len(drawn), "not drawn"),
        Omission("tests", len(production.tests) - len(tests), "outside the runtime packages"),
    )
    left_out = tuple(omission for omission in surroundings.left_out + omissions if omission.count)
    inventory = structs.replace(surroundings, mutants=mutants, left_out=left_out)
    production = replace(production, mutants=mutants, tests=tests)
    return Preparation(profile, production, helpers, fixture, program, goals, drawn, controls, inventory)


def goal_name(signature: Signature) -> str:
    return f"{official_name(signature)}'vc"


def _require_consistent(profile: ReviewedProfile) -> None:
    lists: dict[str, Iterable[str]] = {
        "declaration": (declared.name for declared in profile.carriers + profile.helpers),
        "goal": profile.fixture.goals,
        "control": (control.name for control in profile.controls),
        "model": (model.name for model in profile.models),
        "property": (each.name for each in profile.properties),
    }
    for what, names in lists.items():
        for name in (name for name, count in Counter(names).items() if count > 1):
            raise Blocked(f"The profile lists the {what} {name} twice.")
    helpers = [helper.name for helper in profile.helpers]
    about_helpers: tuple[Control | Property, ...] = profile.controls + profile.properties
    for each in about_helpers:
        if each.helper not in helpers:
            raise Blocked(f"{each.name} is about {each.helper}, which is no helper. {nearest(each.helper, helpers)}")


def _goal(profile: ReviewedProfile, program: Program, copy: FoundDeclaration) -> str:
    signature = program.enclosing(copy.path, copy.body.start)
    assert signature is not None
    if (goal := goal_name(signature)) not in profile.fixture.goals:
        raise Blocked(f"fixture.goals lacks {goal}, the goal of {copy.name}.")
    return goal


def _edit(
    mutant: Mutant, found: Sequence[FoundDeclaration], copies: Mapping[str, FoundDeclaration], goals: Mapping[str, str]
) -> Edit:
    helper = next(each for each in found if each.name == mutant.function)
    in_body = mutant.offset - extraction_starts(found)[helper.name] - (helper.body.start - helper.node.start)
    production = _placed(helper, in_body, mutant.original, mutant.replacement, mutant.group)
    in_fixture = _placed(copies[helper.name], in_body, mutant.original, mutant.replacement, mutant.group)
    return Edit(production, mutant, structs.replace(in_fixture, id=production.id), goals[helper.name])


def _control_edit(control: Control, copy: FoundDeclaration, fixture: ModuleCampaign) -> Mutant:
    body, original = copy.body_text, control.original.encode()
    if (count := body.count(original)) != 1:
        raise Blocked(f"The control {control.name} needs its text once in the body of {copy.name}, and finds {count}.")
    if (count := sum(test.name == control.test for test in fixture.tests)) != 1:
        raise Blocked(f"The control {control.name} needs one test named {control.test!r}, and the fixture has {count}.")
    return _placed(copy, body.index(original), control.original, control.replacement, "control")


def _placed(helper: FoundDeclaration, in_body: int, original: str, replacement: str, group: str) -> Mutant:
    offset = helper.body.start + in_body
    end = offset + len(original.encode())
    if not helper.body.start < offset < end < helper.body.end or helper.source[offset:end] != original.encode():
        helper.refuse(f"has no `{original}` inside its body where the edit belongs")
    identity = mutant_id(helper.path, offset, end, original, replacement, group)
    line, column = positions(helper.source).locate(offset)
    return Mutant(identity, helper.path, offset, end, line, column, group, original, replacement, helper.name)
