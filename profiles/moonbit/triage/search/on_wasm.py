"""The MoonBit through which the evaluator calls the operations on wasm, where only numbers go in and out.

The program holds the values, each under the constructor of its type, and the evaluator names them by position.
"""

from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.writers import Writers
from profiles.moonbit.typed.types import Type

_TAKEN = ("Int", "UInt", "Int64", "UInt64", "Bool", "Double", "Float")  # an import can give these as they are
_READERS = {name: f"proofmark_take_{name.lower()}()" for name in _TAKEN} | {
    "Int16": "Int16::from_int(proofmark_take_int())",
    "UInt16": "proofmark_take_int().to_uint16()",
    "Byte": "proofmark_take_int().to_byte()",
    "Char": "proofmark_take_int().unsafe_to_char()",
    "Bytes": "proofmark_take_bytes()",
    "String": "proofmark_take_bytes().to_unchecked_string()",
    "BigInt": "BigInt::from_string(proofmark_take_bytes().to_unchecked_string())",
}
# Each call of the test carries out one of the commands of driver/evaluate.cjs.
_SERVER = """fn proofmark_give(unit : Int) = "proofmark_search" "give"
fn proofmark_raised() = "proofmark_search" "raised"
fn proofmark_refused() = "proofmark_search" "refused"
fn proofmark_refuse() -> ProofmarkAny { proofmark_refused(); panic() }
fn proofmark_take_bytes() -> Bytes { Bytes::makei(proofmark_take_int(), _ => proofmark_take_int().to_byte()) }
fn proofmark_give_text(text : String) -> Unit { for at in 0..<text.length() { proofmark_give(text[at].to_int()) } }
let proofmark_held : Array[ProofmarkAny] = []
let proofmark_table : FixedArray[(FixedArray[ProofmarkAny]) -> ProofmarkAny raise] = proofmark_operations()
fn proofmark_take_held() -> ProofmarkAny { proofmark_held[proofmark_take_int()] }
test {
  match proofmark_take_int() {
    -1 => proofmark_held.clear()
    -2 => proofmark_held.push(proofmark_read(proofmark_take_int()))
    -3 => proofmark_give_text(proofmark_written(proofmark_take_held()))
    operation => {
      let given = FixedArray::makei(proofmark_take_int(), _ => proofmark_take_held())
      proofmark_held.push(proofmark_table[operation](given)) catch {
        error => { proofmark_give_text(proofmark_text(error)); proofmark_raised() }
      }
    }
  }
}
"""


def pack(catalogue: Catalogue, type: Type, code: str) -> str:
    holder = _holder(catalogue, type)
    return f"{holder}({code})" if catalogue.name_of(type) else f"{holder}(ignore({code}))"


def unpack(catalogue: Catalogue, type: Type, code: str) -> str:
    return f"match {code} {{ {_holder(catalogue, type)}(proofmark_it) => proofmark_it; _ => panic() }}"


def support(catalogue: Catalogue) -> str:
    types = list(enumerate(catalogue.types))
    holders = "".join(f"  Proofmark{number}({catalogue.name_of(type) or 'Unit'})\n" for number, type in types)
    takers = "".join(f'fn proofmark_take_{name.lower()}() -> {name} = "proofmark_search" "take"\n' for name in _TAKEN)
    read = "".join(
        f"  {number} => {pack(catalogue, type, code)}\n" for number, type in types if (code := _reader(catalogue, type))
    )
    writers = Writers(catalogue, is_for_comparing=True)
    written = "".join(f"  {_holder(catalogue, type)}(it) => {_writer(writers, type)}\n" for _, type in types)
    return f"""priv enum ProofmarkAny {{\n{holders}}}
{takers}fn proofmark_read(number : Int) -> ProofmarkAny {{ match number {{\n{read}  _ => proofmark_refuse()\n}} }}
fn proofmark_written(value : ProofmarkAny) -> String {{
  let proofmark_out = StringBuilder()
  {writers.declared()}match value {{\n{written}  }}
  proofmark_out.to_string()
}}
{_SERVER}"""


def _holder(catalogue: Catalogue, type: Type) -> str:
    return f"ProofmarkAny::Proofmark{catalogue.types.index(type)}"


def _reader(catalogue: Catalogue, type: Type) -> str | None:
    """Code that makes a literal or a list of this type from what the evaluator sends."""
    if type.name == "Array" and catalogue.name_of(type) and type.arguments[0] in catalogue.types:
        return (
            f"Array::makei(proofmark_take_int(), _ => {unpack(catalogue, type.arguments[0], 'proofmark_take_held()')})"
        )
    return _READERS.get(type.name)


def _writer(writers: Writers, type: Type) -> str:
    """Code that writes the value `it`. A text is given as it is, since a test may expect it."""
    return "proofmark_out.write_string(it)" if type.name == "String" else writers.write("it", type)
