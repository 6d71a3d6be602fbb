"""Operations that write a function's arguments and its result as JSON, so that its contract can be evaluated."""

from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.writers import Writers, listed
from profiles.moonbit.typed.types import STRING


def probes_for(catalogue: Catalogue, call: Operation) -> tuple[Operation, Operation]:
    """The first gives `[arguments]`. The second makes the call, and gives `[[before], result, [after]]`."""
    names = [f"proofmark_argument_{position}" for position in range(len(call.parameters))]
    bindings = "".join(f"let {name} = {{{position}}}; " for position, name in enumerate(names))

    def probe(writers: Writers, statements: str) -> Operation:
        code = f"{{ let proofmark_out = StringBuilder(); {writers.declared()}{statements}; proofmark_out.to_string() }}"
        escaped = code.replace("{", "{{").replace("}", "}}")
        return Operation("part", f"{{{{ {bindings}{escaped} }}}}", call.parameters, STRING)

    writers = Writers(catalogue)
    arguments = listed([writers.write(name, type) for name, type in zip(names, call.parameters, strict=True)])
    only_arguments = probe(writers, arguments)
    annotation = f" : {name}" if (name := catalogue.name_of(call.result)) else ""
    result = f"let proofmark_result{annotation} = {call.code.format(*names)}; "
    outcome = listed([arguments, result + writers.write("proofmark_result", call.result), arguments])
    return only_arguments, probe(writers, outcome)
