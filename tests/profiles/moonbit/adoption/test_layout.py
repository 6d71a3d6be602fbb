import pytest

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.triage import PUBLIC, Triage
from profiles.moonbit.adoption.layout import is_in, laid_out, pin_of
from profiles.moonbit.triage.labels import ACCESS

MUTANT = Mutant("m-0", "shop/cart.mbt", 0, 1, 7, 1, "arithmetic", "+", "-", "Cart::total")
SOURCE = {"shop/cart.mbt": b"\n"}


def pin(body, title="pins", suffix="test", reason=PUBLIC, mutant=MUTANT):
    text = f'// Line 7.\n\n///|\ntest "{title} total (mutant m-0)" {{\n  {body}\n}}\n'
    return pin_of(mutant, Triage("m-0", "KILLABLE", reason, (), Blob.of(text.encode()), f"mutant_m-0_{suffix}.mbt"))


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ('inspect(@shop.total(1, "a"), content="3")', "total(1, 'a') is 3"),
        ('let cart = @shop.new()\n  inspect(cart.size(), content="")', "Cart::total: cart.size() is empty"),
        ('debug_inspect(total("\\n"), content="a\\nb")', "total(...) keeps its value"),
        ('try total(0) catch { _ => () } noraise { _ => fail("no") }', "total(0) raises"),
        ("ignore(total(0))", "total(0) returns"),
        ("ignore(panic_total(0))", "call panic_total(0) returns"),
    ],
)
def test_a_test_is_named_for_what_it_checks(body, title):
    assert pin(body).title == title


def test_a_test_that_expects_a_panic_says_so_first():
    assert pin("ignore(total(0))", "panic in").title == "panic in total(0)"


def test_a_new_file_has_no_id_or_line_and_no_name_twice():
    files = laid_out(SOURCE, [pin("ignore(total(0))"), pin("ignore( total(0) )")])
    assert files["shop/cart_pinned_test.mbt"].text.decode() == (
        "// Proofmark wrote these tests. They pin what cart.mbt did at the time.\n"
        '\n///|\ntest "total(0) returns" {\n  ignore(total(0))\n}\n'
        '\n///|\ntest "total(0) returns (2)" {\n  ignore( total(0) )\n}\n'
    )


def test_a_private_test_keeps_its_caution():
    files = laid_out(SOURCE, [pin("ignore(total(0))", suffix="wbtest", reason=ACCESS["raw"])])
    assert f"/// {ACCESS['raw']}\ntest" in files["shop/cart_pinned_wbtest.mbt"].text.decode()


def test_a_file_keeps_what_it_held_and_its_line_endings():
    before, added = b'///|\r\ntest "total(0) returns" {\r\n}', pin("ignore(total(0))")
    text = laid_out(SOURCE | {added.path: before}, [added])[added.path].text
    assert text == before + b'\r\n\r\n///|\r\ntest "total(0) returns (2)" {\r\n  ignore(total(0))\r\n}\r\n'
    assert is_in({added.path: text}, added)
    assert not is_in({added.path: before}, added)
