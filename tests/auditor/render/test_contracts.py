"""A contract is cut out of the stored source, and `show` puts its goals in words."""

from auditor.render.contracts import contract_text
from profiles.model.blob import Blob
from profiles.model.facts.proof import FunctionProof
from tests.support.rendering import command, golden

CONTRACT = """pub fn f(c : Char, s : String, p~ : P = { x: 1 }) -> Int where { // or }
  proof_require: c != '}' && s != "\\"}",
  proof_ensure: result => outer(result),
}"""
OUTER, INNER = "predicate outer(n : Int) { inner(n) && outer(n - 1) }", "fn inner(n : Int) -> Bool {\n  n > 0\n}"


def test_a_contract_comes_with_the_definitions_that_it_uses_and_no_body():
    files = {
        "p/a.mbt": f"///|\n{CONTRACT} {{ unused(1) }}\n".replace("\n", "\r\n"),
        "p/a.mbtp": f"{INNER}\n\npredicate unused(n : Int) {{ true }}\n\n{OUTER}\n",
        "q/a.mbtp": "predicate outer(n : Int) { false }",
    }
    proof = FunctionProof(
        function="m/p.f", proof="PROVED", reason="", integer_model="unbounded", path="p/a.mbt", line=2
    )
    blobs = {path: Blob.of(text.encode()) for path, text in files.items()}
    assert contract_text(proof, blobs) == f"{CONTRACT}\n\n{OUTER}\n\n{INNER}"
    assert contract_text(proof, {}) == ""


def test_show_gives_the_contract_and_what_each_answer_means():
    path, *trust = golden("contracts")
    text = command("show", path, "example/contracts.room", *trust).out
    assert "    |   proof_require: 0 <= stocked && 0 <= capacity,\n" in text
    assert "  Can some input meet the precondition? Yes (no_input " in text
