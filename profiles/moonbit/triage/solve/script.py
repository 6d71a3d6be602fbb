"""Writes formulas as a script for Z3, and reads what it prints."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from profiles.moonbit.triage.solve.formulas import BOOLEAN, CONSTANT, OBJECT, SYMBOL, SmtTerm, Sort, subterms

# What the solver turns into large circuits.
_COSTLY = frozenset({"bvmul", "bvsdiv", "bvudiv", "bvsrem", "bvurem", "*", "div", "mod"})
_TOKEN = re.compile(r"[()]|[^\s()]+")
# Z3's default strategy spends most of a small budget before it starts to search.
_STRATEGY = "(then simplify propagate-values solve-eqs simplify smt)"
# Flattening nested sums undoes their sharing: on a hash function that takes gigabytes, which `rlimit` does not count.
_KEEP_SHARING = "(set-option :rewriter.flat false)"
_ANSWERS = ("sat", "unsat", "unknown")


@dataclass(frozen=True)
class SatCheck:
    """One `check-sat` of a script."""

    formula: SmtTerm
    rlimit: int  # Z3's budget, which unlike the clock gives the same answer on every machine
    is_coarse: bool = False  # costly operators are uninterpreted, so only "unsat" means anything
    fixed: Mapping[SmtTerm, SmtTerm] = field(default_factory=dict)  # inputs, and the constants that they are to be


Model = dict[str, int]


def is_costly(formula: SmtTerm) -> bool:
    return any(term.kind in _COSTLY for term in subterms(formula))


def name_of(input: SmtTerm) -> str:
    """What a model calls a symbol that has no arguments."""
    return f"t{input.number}"


def write(checks: Sequence[SatCheck], with_models: bool = False) -> str:
    """One script that makes these checks in order. None of the user's text enters it: every name is a number."""
    return "(reset)\n".join(_check(check, with_models) for check in checks)


def _sort(sort: Sort) -> str:
    return f"(_ BitVec {sort})" if isinstance(sort, int) else sort


def _constant(term: SmtTerm) -> str:
    if isinstance(term.sort, int):
        return f"(_ bv{term.value} {term.sort})"
    if term.sort == BOOLEAN:
        return "true" if term.value else "false"
    return f"(- {-term.value})" if term.value < 0 else str(term.value)


def _check(check: SatCheck, with_models: bool) -> str:
    declarations = [f"(declare-sort {OBJECT} 0)"]
    bindings: list[str] = []
    functions: dict[Hashable, str] = {}
    names: dict[SmtTerm, str] = {}
    for term in subterms(check.formula):
        names[term] = _constant(term) if term.kind == CONSTANT else name_of(term)
        head = term.kind
        if term.kind == SYMBOL or (check.is_coarse and term.kind in _COSTLY):
            sorts = tuple(argument.sort for argument in term.arguments)
            key = term.kind, term.value, sorts, term.sort
            if key not in functions:
                functions[key] = f"f{len(functions)}" if sorts else names[term]
                declarations.append(
                    f"(declare-fun {functions[key]} ({' '.join(map(_sort, sorts))}) {_sort(term.sort)})"
                )
            head = functions[key]
        if term in check.fixed:
            names[term] = _constant(check.fixed[term])
            declarations.append(f"(assert (= {head} {names[term]}))")
        if term.arguments:
            bindings.append(f"(let (({names[term]} ({head} {' '.join(names[each] for each in term.arguments)})))")
    return "\n".join(
        [
            *(["(set-option :dump_models true)"] if with_models else []),
            f'(set-option :tactic.default_tactic "{_STRATEGY}")',
            _KEEP_SHARING,
            *declarations,
            "(assert",
            *bindings,
            names[check.formula] + ")" * (len(bindings) + 1),
            f"(set-option :rlimit {check.rlimit})",
            "(check-sat)",
            "(set-option :rlimit 0)\n",
        ]
    )


def read(output: str, script: str) -> list[tuple[str, Model]]:
    """Z3's answer and model for each check of the script. Any other output, such as an error, voids them all."""
    answers: list[tuple[str, Model]] = []
    groups: list[list[str]] = []
    depth = 0
    for token in _TOKEN.findall(re.sub(r"^\s*;;.*", "", output, flags=re.MULTILINE)):
        depth += (token == "(") - (token == ")")
        if depth == 0 and token in _ANSWERS:
            answers.append((token, {}))
        elif not answers or answers[-1][0] != "sat" or depth < 0 or (depth < 2 and token not in "()"):
            return []
        elif depth == 2 and token == "(":
            groups.append([])
        elif depth == 1 and token == ")":
            answers[-1][1].update(_definition(groups[-1]))
        elif depth >= 2 and token not in "()":
            groups[-1].append(token)
    return answers if depth == 0 and len(answers) == script.count("(check-sat)") else []


def _definition(words: list[str]) -> Model:
    """One entry of a model, without its brackets. Only numbers and truth values are of use."""
    match words:
        case ["define-fun", name, "Bool", "true" | "false" as truth]:
            return {name: truth == "true"}
        case ["define-fun", name, "_", "BitVec", _, bits] if re.fullmatch(r"#x[0-9a-f]+|#b[01]+", bits):
            return {name: int("0" + bits[1:], 0)}
        case ["define-fun", name, "Int", *digits] if re.fullmatch(r"-?[0-9]{1,4000}", "".join(digits)):
            return {name: int("".join(digits))}
    return {}
