"""The keys of a reviewed profile, and of the composition pilot's JSON profile."""

from typing import Annotated, Literal

from msgspec import Meta, field

from profiles.model.body import Record
from profiles.model.confinement import Strictness
from profiles.model.options import Seconds
from profiles.model.settings.mutation import TURTLES_DEFAULT_GROUPS
from profiles.model.settings.values import Sha256, Text

Name = Annotated[
    str, Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_-]{0,63}\Z", description="up to 64 letters, digits, - and _")
]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Target = Literal["js", "wasm", "wasm-gc", "native", "llvm"]


class Declared(Record, frozen=True):
    """A top-level declaration of the production source."""

    path: Text
    name: Text  # `width`, `TextRange::length` or `TextRange`


class Fixture(Record, frozen=True):
    """A folder with copies of the helpers under contract, their specification and their boundary tests."""

    folder: Text
    module: Annotated[str, Meta(pattern=r"\A[\w-]+(/[\w-]+)+\Z", description="a module's name, such as user/proofs")]
    files: Annotated[dict[str, Sha256], Meta(min_length=1)]  # all that is taken from the folder
    goals: Annotated[tuple[Text, ...], Meta(min_length=1)]


class Control(Record, frozen=True):
    """A broken helper that the fixture must notice."""

    name: Name
    helper: Text
    original: Text
    replacement: Text
    test: Text  # the one test that fails
    message: Text  # a part of what it says


class Model(Record, frozen=True):
    name: Name
    body: Text  # MoonBit statements


class Property(Record, frozen=True):
    name: Name
    helper: Text
    input: Text  # a MoonBit type
    holds: Text  # MoonBit statements about `input`, which end in a Bool


class ReviewedProfile(Record, frozen=True, kw_only=True, tag_field="profile", tag="reviewed"):
    runtime_packages: Annotated[tuple[Text, ...], Meta(min_length=1)]
    target: Target = "js"
    helper_target: Target | None = None  # by default the same
    operators: tuple[str, ...] = TURTLES_DEFAULT_GROUPS
    max_mutants: Annotated[int, Meta(ge=1, le=10_000)]
    timeout_seconds: Seconds
    seeds: Annotated[tuple[Seed, ...], Meta(min_length=1, max_length=100)] = (1,)
    cases: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000  # for each seed
    not_verified: tuple[Text, ...] = ()
    fixture: Fixture
    carriers: tuple[Declared, ...] = field(default=(), name="carrier")
    helpers: Annotated[tuple[Declared, ...], Meta(min_length=1)] = field(name="helper")
    controls: Annotated[tuple[Control, ...], Meta(min_length=1)] = field(name="control")
    models: tuple[Model, ...] = field(default=(), name="model")
    properties: tuple[Property, ...] = field(default=(), name="property")
    pins: dict[str, Sha256] = {}  # by tool; pinning turtles makes it the helpers' oracle
    confinement: Strictness | None = None


class PilotProfile(Record, frozen=True, tag_field="profile", tag="moonbit-composition-helpers-v1"):
    schema: Literal[1]
    pilot_revision: str
    target: str
    runtime_packages: tuple[str, ...]
    max_mutants: Annotated[int, Meta(ge=1, le=64)]
    timeout_seconds: Annotated[int, Meta(ge=1, le=300)]
    turtles_sha256: Sha256


AnyReviewed = ReviewedProfile | PilotProfile


def needs_turtles(profile: object) -> bool:
    return isinstance(profile, PilotProfile) or (isinstance(profile, ReviewedProfile) and "turtles" in profile.pins)
