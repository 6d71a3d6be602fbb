"""How the profile that a run had differs from the one in the auditor's checkout. A signer can run any profile."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from profiles.model.body import encode
from profiles.model.phrases import some
from profiles.model.settings.checks import Check, ChecksProfile
from profiles.model.settings.profile import DEFAULT_NAME, Profile, tag_of

_YOURS = f"your checkout's {DEFAULT_NAME}"
_ONLY_WORDS = {"title", "proves", "does_not_prove"}  # keys that change no result
# Shown whole, what both have would hide the difference.
_LONG_LISTS = {"exclude_test", "exclude_mutant", "exclude_package", "exclude_file", "accept_survivor"}


class Difference(NamedTuple):
    not_checked: str
    narrowing: str | None = None  # for a check that was left out or changed


def profile_differences(recorded: Profile, yours: Profile | str | None) -> Iterator[Difference]:
    """How the run's profile differs from the checkout's. `yours` is that, or why it cannot be read, or None."""
    if yours is None:
        return
    if isinstance(yours, str):
        yield Difference(f"Whether the run's profile is {_YOURS}, which cannot be read: {yours}")
    elif type(recorded) is not type(yours):
        yield Difference(f"What {_YOURS} asks for: its profile is {tag_of(yours)}, and the run's {tag_of(recorded)}.")
        if isinstance(yours, ChecksProfile):
            yield from map(_left_out, yours.check)
    elif isinstance(recorded, ChecksProfile) and isinstance(yours, ChecksProfile):
        if keys := [key for key in differing_keys(recorded, yours) if key != "check"]:
            yield _changed("The checks", recorded, yours, keys)
        yield from _check_differences(recorded.check, yours.check)
    elif keys := differing_keys(recorded, yours):
        yield Difference(f"The campaign as {_YOURS} has it. {_how(recorded, yours, keys)}")


def differing_keys(one: Struct, other: Struct) -> list[str]:
    """The keys in which two profiles, or two checks, of one type differ."""
    return [key for key in one.__struct_fields__ if _exact(getattr(one, key)) != _exact(getattr(other, key))]


def _exact(value: object) -> object:
    """A form to compare values in. To Python `equals = true` is `equals = 1`, and to a rule it is not."""
    if isinstance(value, Struct):
        return [_exact(field) for field in asdict(value).values()]
    if isinstance(value, tuple):
        return [_exact(item) for item in value]
    return isinstance(value, bool), value


def _check_differences(recorded: Sequence[Check], yours: Sequence[Check]) -> Iterator[Difference]:
    unmatched = list(recorded)
    for check in yours:
        namesakes = [each for each in unmatched if each.name == check.name]  # several matrices can share a name
        if not namesakes:
            yield _left_out(check)
            continue
        closest = min(namesakes, key=lambda each: len(differing_keys(each, check)))
        unmatched.remove(closest)
        if keys := differing_keys(closest, check):
            yield _changed(f'The check "{check.name}"', closest, check, keys)
    # All checks share one copy of the source, so each can change what a later one finds.
    if unmatched:
        yield Difference(f"The checks of {_YOURS} alone: the run also had {some([each.name for each in unmatched])}.")
    ran, written = ([check.name for check in checks] for checks in (recorded, yours))
    if ran != written and sorted(ran) == sorted(written):
        yield Difference(f"The checks in the order of {_YOURS}: the run had another.")


def _left_out(check: Check) -> Difference:
    return Difference(f'The check "{check.name}" of {_YOURS}: the run left it out.', f'no check "{check.name}"')


def _changed(what: str, recorded: Struct, yours: Struct, keys: Sequence[str]) -> Difference:
    deciding = [key for key in keys if key not in _ONLY_WORDS]
    narrowing = f"{what[0].lower()}{what[1:]} with other {' and '.join(deciding)}" if deciding else None
    return Difference(f"{what} as written in {_YOURS}. {_how(recorded, yours, keys)}", narrowing)


def _how(recorded: Struct, yours: Struct, keys: Sequence[str]) -> str:
    sentences = []
    for key in keys:
        ran, written = getattr(recorded, key), getattr(yours, key)
        if key in _LONG_LISTS and set(ran) != set(written):
            added, dropped = (
                sorted(set(one) - set(other), key=encode) for one, other in ((ran, written), (written, ran))
            )
            sentences.append(f"In `{key}`, only the run has {_shown(added)}, and only yours {_shown(dropped)}.")
        else:
            sentences.append(f"For `{key}`, the run has {_shown(ran)}, and yours {_shown(written)}.")
    return " ".join(sentences)


def _shown(value: object) -> str:
    text = "none" if value in (None, (), [], {}) else encode(value).decode()
    return text if len(text) <= 300 else f"{text[:300]}..."
