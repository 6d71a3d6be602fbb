"""Which code can act outside its program: on files, the environment or JavaScript's globals."""

import re
from functools import lru_cache

from profiles.model.plan import Inconclusive
from profiles.moonbit.module import STANDARD_LIBRARY, Module
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.testlist import code_of

HOST_PACKAGES = ("env", "argparse")  # of the standard library

_HOST_ALIAS = re.compile(rf"@(?:{STANDARD_LIBRARY})?(?:{'|'.join(HOST_PACKAGES)})\b".encode())
_PLAIN_TYPES = ("Bool", "Char", "Int", "UInt", "Double", "String")

_FUNCTION = re.compile(r"\s*(?:function\s*\(([\w$, ]*)\)|\(([\w$, ]*)\)\s*=>)(.*)", re.DOTALL)
_INERT_TEXT = re.compile(  # a comment, a string or a regular expression
    r"""//[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:(?<=return )|(?<=\())/(?:[^/\\\n]|\\.)+/\w*"""
)
# Names, and operators that neither call nor assign.
_ONLY_READS = re.compile(r"(?:(?!new\b|delete\b)[\w$]++|[=!]==?|[<>]=?(?![<>=])|&&|\|\||[\s.!?:;{}\[\]])++")
_PURE_CALL = re.compile(r"\b(?:String|Number|Math|parseInt|parseFloat|isNaN)(?:\.(?!random)\w+)?\(")
_FREE_NAME = re.compile(
    r"(?<![\w$])(?:(?<![\w$)\]]\.)[A-Za-z_$][\w$]*|constructor|prototype|__proto__)|[^\0-\x7f]|`|=>"
)
_KEYWORDS = frozenset({"const", "let", "var", "return", "if", "else", "for", "of", "while", "true", "false", "typeof"})


def acts_on_the_host(function: tree.Function) -> bool:
    """Whether a function's foreign body may act outside the program.

    An `extern` does, unless its JavaScript plainly only reads a plain value, or computes one from its arguments.
    """
    if not isinstance(function.body, tree.Stub):
        return function.body is None
    code = "\n".join(function.body.strings)
    if function.language != "js":
        return not code.startswith("%")
    found = _FUNCTION.fullmatch(code)
    if found is None or not _is_plain(function.result):
        return True
    parameters, body = found[1] or found[2] or "", _INERT_TEXT.sub("0", found[3])
    takes_plain_values = all(_is_plain(parameter.type) for parameter in function.parameters or ())
    return not (_ONLY_READS.fullmatch(body) or (takes_plain_values and _is_self_contained(parameters, body)))


def _is_plain(written: tree.Type | None) -> bool:
    return isinstance(written, tree.NamedType) and written.name in _PLAIN_TYPES


def _is_self_contained(parameters: str, body: str) -> bool:
    local_names = {*re.findall(r"[\w$]+", parameters), *re.findall(r"\b(?:const|let|var) ([\w$]+)", body)}
    return (local_names | _KEYWORDS).issuperset(_FREE_NAME.findall(_PURE_CALL.sub("(", body)))


def reaches_the_host(module: Module, package_name: str) -> bool:
    """Whether any code that the package's tests are linked with could act outside the program."""
    try:
        return any(_has_host_code(module, linked.name) for linked in module.linked_by_tests([package_name]))
    except Inconclusive:  # a dependency that does not parse may do anything
        return True


@lru_cache(maxsize=1024)
def _has_host_code(module: Module, package_name: str) -> bool:
    package = module.packages[package_name]
    imported = {*package.whitebox_imports.values(), *package.blackbox_imports.values()}
    paths = package.sources + package.whitebox + package.blackbox
    if any(STANDARD_LIBRARY + name in imported for name in HOST_PACKAGES):
        return True
    if any(_HOST_ALIAS.search(module.files[path]) for path in paths):
        return True
    declarations = (node for file in code_of(module, package) for node in file.declarations)
    active = (node for node in declarations if is_active(node, module.target, module.platform))
    return any(acts_on_the_host(function) for function in map(tree.function_of, active) if function)
