"""The reviewed composition pilots of gpui.mbt, as data. Changing anything here calls for a new review."""

from dataclasses import dataclass

import msgspec

from profiles.model.plan import Blocked
from profiles.model.reading import nearest
from profiles.model.settings.reviewed import Control, Declared, Fixture, Model, PilotProfile, Property, ReviewedProfile

PRODUCER = "infra/linux-desktop/composition-proof.py"
LOCK = "proof-toolchain.lock.json"


@dataclass(frozen=True)
class Pilot:
    producer_sha256: str
    lock_sha256: str
    procedure: ReviewedProfile  # with the widest bounds, and no tool pinned yet

    @property
    def lock_path(self) -> str:
        return f"{self.procedure.fixture.folder}/{LOCK}"


_BOUNDARIES = "range length machine limits and source-exact Unicode partitions"

_WIDTHS = """
    for scalar in 0..=0x10FFFF {
      guard scalar < 0xD800 || scalar > 0xDFFF else { continue }
      let bits = 32 - scalar.clz()
      assert_eq(utf8_scalar_width(scalar), if bits <= 7 { 1 } else { (bits + 3) / 5 })
      assert_eq(utf16_scalar_width(scalar), if bits <= 16 { 1 } else { 2 })
    }
"""
_RECONSTRUCTION = """
    let (first, second) = (input.0 & 0x7FFFFFFF, input.1 & 0x7FFFFFFF)
    let (start, end) = if first <= second { (first, second) } else { (second, first) }
    let length = TextRange::{ start, end }.length()
    length >= 0 && start + length == end
"""


def _composition(folder: str) -> ReviewedProfile:
    return ReviewedProfile(
        runtime_packages=("text", "controls/text_field"),
        target="wasm",
        helper_target="native",
        max_mutants=64,
        timeout_seconds=300,
        seeds=(1, 1777, 4242, 65535),
        cases=1000,
        not_verified=(
            "composition transactions",
            "the lowering of imported Result types",
            "the GUI, foreign functions and input methods",
            "the rest of the MoonBit language",
        ),
        fixture=Fixture(
            folder,
            "f4ah6o/composition_proof",
            {
                "implementation.mbt": "d5800067064e5131865c88a96591586fe729deb7f0849e80b5841b505f3164ed",
                "spec.mbtp": "f25112ca6066b1f2b43220a6f00dffa82ec38646cf93df82d4b40991cf4a781b",
                "boundary_wbtest.mbt": "0cfd9ddc59cb42a370e7536084ab63274dc9cc498d2c99f8af4c8781bc09a30e",
                "moon.pkg": "14f61a444631b7cfc3a27f71868b2610b09c9144ca6e8a2e3d4e20705cb4e4eb",
            },
            (
                "preconditions_are_inhabited'vc",
                "range_preconditions_are_inhabited'vc",
                "mbtp___40f4ah6o_2fcomposition_proof_2eTextRange_3a_3alength'vc",
                "utf8_scalar_width'vc",
                "utf16_scalar_width'vc",
            ),
        ),
        carriers=(Declared("text/range.mbt", "TextRange"),),
        helpers=(
            Declared("text/range.mbt", "TextRange::length"),
            Declared("text/document.mbt", "utf8_scalar_width"),
            Declared("text/document.mbt", "utf16_scalar_width"),
        ),
        controls=(
            Control(
                "negative-range",
                "TextRange::length",
                "self.end - self.start",
                "self.start - self.end",
                _BOUNDARIES,
                "boundary_wbtest.mbt:3:3-3:79@f4ah6o/composition_proof FAILED: `-2147483647 != 2147483647`",
            ),
            Control(
                "negative-utf8",
                "utf8_scalar_width",
                "scalar <= 0x7F {",
                "scalar < 0x7F {",
                _BOUNDARIES,
                "boundary_wbtest.mbt:19:5-19:49@f4ah6o/composition_proof FAILED: `2 != 1`",
            ),
        ),
        models=(Model("scalar-widths", _WIDTHS),),
        properties=(Property("range-reconstruction", "TextRange::length", "(Int, Int)", _RECONSTRUCTION),),
    )


_LOCK_SHA256 = "493e83579177583ef993a098afcb102ee529dc01afd807719ce88c3b138041f2"

PILOTS = {
    "e58e2e2": Pilot(
        "78ba554319eba17e50034fc59f14c531c539d2929d53bb012497363360b6975a",
        _LOCK_SHA256,
        _composition("proofs/composition"),
    ),
    "packaging-39b1275": Pilot(
        "41ca263e8dd0c99ec8fd120c19ed0043c2068feb8ade9928a7311dd209f90122",
        _LOCK_SHA256,
        _composition("testing/composition_proof"),
    ),
}


def is_lock(path: str) -> bool:
    return any(path == pilot.lock_path for pilot in PILOTS.values())


def chosen_pilot(profile: PilotProfile) -> Pilot:
    pilot = PILOTS.get(profile.pilot_revision)
    if pilot is None:
        raise Blocked(
            f"No pilot {profile.pilot_revision!r} has been reviewed. {nearest(profile.pilot_revision, PILOTS)}"
        )
    for key in ("target", "runtime_packages"):
        if getattr(profile, key) != (reviewed := getattr(pilot.procedure, key)):
            raise Blocked(f"The pilot was reviewed only with {key} = {msgspec.json.encode(reviewed).decode()}.")
    return pilot
