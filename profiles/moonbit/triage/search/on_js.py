"""The MoonBit through which the evaluator calls the operations on JS, where it can hold any value itself."""

from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.typed.types import Type


def pack(catalogue: Catalogue, type: Type, code: str) -> str:
    name = catalogue.name_of(type)
    return f"proofmark_pack(({code} : {name}))" if name else f"proofmark_pack({code})"


def unpack(catalogue: Catalogue, type: Type, code: str) -> str:
    return f"proofmark_unpack({code})"


def support(catalogue: Catalogue) -> str:
    return """#external
priv type ProofmarkAny
fn[T] proofmark_pack(value : T) -> ProofmarkAny = "%identity"
fn[T] proofmark_unpack(value : ProofmarkAny) -> T = "%identity"
extern "js" fn proofmark_raised(text : String) -> ProofmarkAny = "(text) => { throw { how: 'raised', text }; }"
extern "js" fn proofmark_refuse() -> ProofmarkAny = "() => { throw { how: 'refused' }; }"
extern "js" fn proofmark_offer(f : (Int, FixedArray[ProofmarkAny]) -> ProofmarkAny) = "(f) => { $meter.perform = f; }"
test {
  let operations = proofmark_operations()
  proofmark_offer((n, given) => operations[n](given) catch { error => proofmark_raised(proofmark_text(error)) })
}
"""
