"""The WhyML modules that ask each question about a function."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.proof.whyml import logic
from profiles.moonbit.proof.whyml.calls import allowed_call, call
from profiles.moonbit.proof.whyml.code import Code, FunctionLowering
from profiles.moonbit.proof.whyml.effects import Write, writes
from profiles.moonbit.proof.whyml.names import official_name, short
from profiles.moonbit.proof.whyml.obligations import ObligationKind, Obligations
from profiles.moonbit.proof.whyml.shapes import Refusal, is_array, may_coincide
from profiles.moonbit.proof.whyml.sorts import conjunction
from profiles.moonbit.proof.whyml.theory import Frame, OutOfReach, Theory
from profiles.moonbit.typed import form
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import Type

_CORRECTNESS: tuple[ObligationKind, ...] = ("postcondition", "safety", "invariant", "assertion")
# Past this many branches, the usual weakest precondition may double in size with each.
_MANY_BRANCHES = 8
_SHORT = 3
_NAME = "\1"  # stands for the name of the function that gives the goal


@dataclass(frozen=True)
class Query:
    """The inside of a WhyML module with exactly one goal."""

    text: str
    name: str  # the function's official one

    @property
    def goal(self) -> str:
        return f"{self.name}'vc"

    def named(self, name: str) -> str:
        return self.text.replace(_NAME, name)


@dataclass(frozen=True)
class Lowered:
    """A function as WhyML, from which each query about it is made."""

    name: str
    text: str  # with the holes of `obligations`
    obligations: Obligations
    correctness: list[int]  # the obligations that make up the proof
    callees: tuple[str, ...]  # the functions and lemmas whose contracts it relies on
    assumptions: tuple[str, ...]
    aliasing: tuple[str, ...]  # an assumption about its callers, which Why3 checks in those that it proves
    writes: set[Write]
    has_loops: bool
    has_objects: bool  # arrays or mutable structs
    contradiction: Query | None  # that the axioms alone prove `false`; None where there are none

    def correct(self) -> Query:
        return self._query(self.correctness, [])

    def part(self, obligation: int) -> Query:
        """One obligation, given the others. If some fail, then the first of them in an execution fails here too."""
        return self._query([obligation], self.correctness)

    def on_short_arrays(self) -> Query:
        """The goal on short arrays, where the solver finds a model sooner. Only SAT means anything."""
        return self._query(self.correctness, self.obligations.of("short"))

    def contract(self) -> Query:
        return self._query(self.obligations.of("postcondition", "safety"), self.obligations.of("invariant"))

    def no_overflow(self) -> Query:
        """That no operation overflows, given the finished proof."""
        return self._query(self.obligations.of("overflow"), self.correctness + self.obligations.of("range"))

    def terminates(self) -> Query:
        return self._query(self.obligations.of("termination"), self.correctness)

    def _query(self, checked: list[int], assumed: list[int]) -> Query:
        return Query(self.obligations.fill(self.text, set(checked), set(assumed)), self.name)


def under_contract(program: Program, package: str) -> list[form.Function]:
    """The functions and lemmas that state something, in source order."""

    def states(node: form.Node) -> bool:
        is_annotated_loop = isinstance(node, form.Loop) and bool(node.invariants or node.yields)
        return is_annotated_loop or isinstance(node, form.Assert | form.Opaque)

    functions = (program.function(signature.name) for signature in program.contracted(package))
    return [f for f in functions if f.requires or f.ensures or (f.body and any(map(states, form.walk(f.body))))]


def lower(program: Program, name: str, edit: Mutant | None = None, lemmas: Sequence[str] | None = None) -> Lowered:
    """A function, pristine or with an edit, in a module of its own. Those of `lemmas` that bear on it are axioms."""
    theory = Theory(program, folded=lemmas is not None)
    subject = FunctionLowering(_frame(theory, name, edit), call)
    with subject.frame.at(subject.frame.function.signature.start):
        text = _definition(subject)
        written = writes(theory.shapes, subject.frame.function, {})
        axioms = [axiom for lemma in lemmas or () for axiom in _axioms(subject, lemma)]
        preamble = "\n".join([theory.preamble(), *axioms])
        return Lowered(
            official_name(subject.frame.function.signature),
            f"{preamble}\n{text}",
            subject.obligations,
            _correctness(subject),
            tuple(subject.callees),
            tuple(theory.assumptions),
            _aliasing(subject.frame, written),
            written,
            subject.has_loops,
            theory.sorts.has_objects,
            _contradiction(subject.frame, preamble),
        )


def lower_package(program: Program, package: str, edit: Mutant | None = None) -> tuple[str, list[str]]:
    """One WhyML file with a goal for each function and lemma under contract, and the names of those goals."""
    signatures = [function.signature for function in under_contract(program, package) if not function.axiomatized]
    edited = program.enclosing(edit.path, edit.offset) if edit else None
    if edit and edited not in signatures:
        raise OutOfReach("the mutant is not in a function whose contract is proved")
    theory, queries = Theory(program), []
    for signature in signatures:
        subject = FunctionLowering(_frame(theory, signature.name, edit if signature == edited else None), call)
        with subject.frame.at(signature.start):
            text = _definition(subject)
            theory.preamble()  # refuses here, where there is a position to name
        queries.append(Query(subject.obligations.fill(text, _correctness(subject), []), official_name(signature)))
    definitions = (query.named(query.name) for query in queries)
    return "\n".join(["module Package", theory.preamble(), *definitions, "end\n"]), [query.goal for query in queries]


def no_input(program: Program, name: str) -> Query:
    """That no input which the machine can hold meets the precondition."""
    frame = _frame(Theory(program), name, None)
    with frame.at(frame.function.signature.start):
        return _given_precondition(frame, lambda: "assert { false }")


def has_input(program: Program, name: str) -> Query:
    """That some input meets the precondition, looking only at recursive values that are empty.

    A solver seldom finds a model of a recursive predicate, but can prove that one exists.
    """
    theory = Theory(program)
    frame = _frame(theory, name, None)
    with frame.at(frame.function.signature.start):
        binders = ""
        for parameter in frame.function.parameters:
            variants = theory.shapes.variants(frame.type(parameter))
            if theory.shapes.is_recursive(frame.type(parameter)) and [] in variants:
                frame.values[parameter] = theory.sorts.construct(frame.type(parameter), variants.index([]), [])
            else:
                binders += f"exists {frame.declare(parameter)}: {frame.sort(parameter)}. "
        formula = _precondition(frame)
        return Query(
            f"{theory.preamble()}\nlet {_NAME} () ensures {{ {binders}{formula} }} = ()",
            official_name(frame.function.signature),
        )


def one_result(program: Program, name: str) -> Query:
    """That two calls which keep the contract, from one state, give the same result and leave the same state."""
    frame = _frame(Theory(program), name, None)
    function, shapes, sorts = frame.function, frame.theory.shapes, frame.theory.sorts

    def twice() -> str:
        # Equal contents say nothing about which object is which, and later assignments would tell.
        stored = (shapes.members(write.owner)[write.field] for write in writes(shapes, function, {}))
        if any(map(shapes.changeable_parts, stored)) or frame.shared_in_result():
            raise Refusal("objects that may be shared")
        same = [sorts.equal("first", "second", frame.result)] + [
            sorts.equal(frame.values[parameter], f"({frame.values[parameter]} at Between)", frame.type(parameter))
            for parameter in function.parameters
            if shapes.changeable_parts(frame.type(parameter))
        ]
        first, second = allowed_call(frame), allowed_call(frame)
        return f"let first = {first} in\nlabel Between in\nlet second = {second} in\nassert {{ {conjunction(same)} }}"

    with frame.at(function.signature.start):
        return _given_precondition(frame, twice)


def _contradiction(frame: Frame, preamble: str) -> Query | None:
    """A goal that holds only if the axioms contradict each other."""
    if "\naxiom " not in preamble:
        return None
    return Query(f"{preamble}\nlet {_NAME} () ensures {{ false }} = ()", official_name(frame.function.signature))


def _aliasing(frame: Frame, written: set[Write]) -> tuple[str, ...]:
    """The assumption that the arguments are separate objects, as Why3 takes them, if one is assigned to."""
    parameters, name = frame.function.parameters, short(frame.function.signature.name)
    objects = [type for parameter in parameters for type in frame.theory.shapes.objects(frame.type(parameter))]
    is_assumed = any(sum(may_coincide(type, write.owner) for type in objects) > 1 for write in written)
    return (f"the arguments of `{name}` share no array or mutable struct",) if is_assumed else ()


def _frame(theory: Theory, name: str, edit: Mutant | None) -> Frame:
    pristine = Frame(theory, theory.program.function(name))
    if edit is None:
        return pristine
    if any(node.start <= edit.offset < node.end for node in _specification(pristine.function)):
        raise OutOfReach("the mutant changes the specification, and proofs use only the pristine one")
    try:
        mutated = theory.program.mutated(edit)
    except form.Unsupported as error:
        raise OutOfReach(pristine.refusal(error.construct, error.offset)) from None
    return Frame(theory, mutated, source=edit.applied_to(theory.program.module.files[edit.path]))


def _specification(function: form.Function) -> Iterator[form.Node]:
    """All but the code that runs. A default argument is included, as the contract says nothing of it."""
    yield from (*function.requires, *function.ensures, *function.decreases, *filter(None, function.defaults))
    if function.body and function.signature.is_logic:
        yield function.body
    for node in form.walk(function.body) if function.body else ():
        if isinstance(node, form.Assert):
            yield node.formula
        elif isinstance(node, form.Loop):
            yield from (*node.invariants, *node.yields, *node.decreases)


def _correctness(subject: FunctionLowering) -> list[int]:
    # A lemma that never ends would prove anything.
    return subject.obligations.of(*_CORRECTNESS, *(("termination",) if subject.is_logic else ()))


def _heading(frame: Frame) -> str:
    parameters = "".join(f" ({parameter})" for parameter in frame.parameters())
    return f"let {_NAME}{parameters or ' ()'}"


def _precondition(frame: Frame) -> str:
    required = [logic.term(frame, clause) for clause in frame.function.requires]
    return conjunction([logic.valid_parameters(frame, on_machine=True), *required])


def _given_precondition(frame: Frame, body: Callable[[], str]) -> Query:
    text = f"{_heading(frame)}\nrequires {{ {_precondition(frame)} }} ensures {{ true }} =\n{body()}"
    return Query(f"{frame.theory.preamble()}\n{text}", official_name(frame.function.signature))


def _definition(subject: FunctionLowering) -> str:
    frame, obligations = subject.frame, subject.obligations
    function, code = frame.function, Code(subject, frame)
    if function.body is None or function.signature.is_async:
        raise Refusal("a function that is asynchronous or has no body")
    text = f"{_heading(frame)} : {frame.theory.sorts.name(frame.result)}\n"
    text += "".join(f"requires {{ {logic.term(frame, clause)} }}\n" for clause in function.requires)
    text += "ensures { true }\n"  # without any, Why3 may make no goal at all
    for clause in function.ensures:
        obligation = obligations.add("postcondition", f"the postcondition at {frame.place(clause.start)}")
        text += obligations.hole(obligation, f"ensures {{ {logic.postcondition(frame, clause, 'result')} }}\n")
    opening = "".join(code.trusted(frame.values[parameter], frame.type(parameter)) for parameter in function.parameters)
    arrays = (parameter for parameter in function.parameters if is_array(frame.type(parameter)))
    lengths = (frame.theory.sorts.length(frame.values[array], frame.type(array)) for array in arrays)
    opening += obligations.statement("short", "", conjunction(f"{length} <= {_SHORT}" for length in lengths))
    if function.signature.name in frame.leads_to():
        for measure in logic.measures(frame):
            subject.measures.append(code.names.lower("measure"))
            value = code.evaluated(logic.term(frame, measure), frame.type(measure), measure)
            opening += f"let {subject.measures[-1]} = {value} in\n"
    body = code.body(function.body)
    style = "[@vc:sp] " if body.count("then ") > _MANY_BRANCHES else ""
    # Each loop's end is an obligation of its own, so Why3 is not to ask for it unbidden.
    return f"{text}= [@vc:divergent] {style}({opening}{body})"


def _axioms(subject: FunctionLowering, lemma: str) -> Iterator[str]:
    """The lemma as a formula, if it speaks of something that the module defines, or of arithmetic alone."""
    theory = subject.frame.theory
    function = theory.program.function(lemma)
    clauses = [*function.requires, *function.ensures]
    mentioned = {node.function for clause in clauses for node in form.walk(clause) if isinstance(node, form.Call)}
    if mentioned and not mentioned & {name for name, _ in theory.defined}:
        return
    available = [Type(name) for name in subject.frame.function.signature.type_parameters]
    wanted = function.signature.type_parameters
    if len(wanted) > len(available):
        return
    frame = Frame(theory, function, dict(zip(wanted, available, strict=False)))
    binders = "".join(f"forall {parameter}. " for parameter in frame.parameters())
    given = conjunction([logic.valid_parameters(frame), *(logic.term(frame, clause) for clause in function.requires)])
    shown = conjunction(logic.postcondition(frame, clause, "()") for clause in function.ensures)
    subject.callees[lemma] = None
    yield f"axiom {theory.names.lower(lemma)} : {binders}{given} -> {shown}"
