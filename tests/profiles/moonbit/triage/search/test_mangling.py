import pytest

from profiles.moonbit.triage.search.mangling import demangle
from profiles.moonbit.typed.types import INT, STRING, TUPLE, Type


@pytest.mark.parametrize(
    ("symbol", "name", "types"),
    [
        ("_M0FP24test6module7to__hex", "to_hex", ()),
        ("_M0MP24test6module5Stack4pushGUisEE", "push", (Type(TUPLE, (INT, STRING)),)),
        ("_M0FP24test6module4bothGRP24test6module5StoneE", "both", (Type("test/module.Stone"),)),
        ("_M0FP24test6module11pad_2einnerGOiE", "pad", (Type("Option", (INT,)),)),
    ],
)
def test_a_name_gives_its_package_function_and_types(symbol, name, types):
    found = demangle(symbol)
    assert (found.packages, found.name, found.types) == ({"test/module"}, name, types)


@pytest.mark.parametrize("symbol", ["$panic", "_M0FP24test6module1fGQE", "_M0FP24test6module1fGi", "_M0FPx"])
def test_what_cannot_be_read_gives_nothing(symbol):
    assert demangle(symbol) is None
