"""`moon.mod` and `moon.pkg`, in their own syntax or as lenient JSON, read into one form."""

import re
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import msgspec

from ledger.errors import ProofmarkError

MODULE_NAMES = ("moon.mod", "moon.mod.json")  # where both exist, the first counts
PACKAGE_NAMES = ("moon.pkg", "moon.pkg.json")
WORKSPACE_NAME = "moon.work"
MAX_NESTING = 50
MAX_BYTES = 1 << 20

T = TypeVar("T")
Condition = str | list[Any]

# A comment or string that is never closed is one symbol, so that no later opener is scanned to the end again.
_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\r\n]*|/\*.*?\*/)
      | (?P<literal>"(?:[^"\\\n]|\\[^\n])*+"|-?\d[\d.eE+-]*|(?:true|false|null)\b)
      | (?P<word>@?[A-Za-z_][\w/-]*)
      | (?P<symbol>/\*.*|"[^\n]*|.)""",
    re.VERBOSE | re.DOTALL,
)
_SYNONYMS = {"root-dir": "source", "warnings": "warn-list", "dev-build": "pre-build"}


class ManifestError(ProofmarkError):
    pass


class Import(msgspec.Struct, frozen=True):
    path: str
    alias: str | None = None


Imports = list[str | Import] | dict[str, str | None]


class Dependency(msgspec.Struct, frozen=True):
    path: str | None = None


class ModuleManifest(msgspec.Struct, frozen=True, rename="kebab"):
    name: str
    source: str | None = None
    deps: dict[str, str | Dependency] = {}
    preferred_target: str | None = None
    warn_list: str = ""
    supported_targets: str | list[str] | None = None


class Requirements(msgspec.Struct, frozen=True):
    """The part of a module's manifest that names other modules."""

    name: str
    deps: dict[str, str | Dependency] = {}
    imports: Any = msgspec.field(default=None, name="import")  # in moon.mod, such as "user/module@1.0.0"

    @property
    def paths(self) -> dict[str, str | None]:
        """By module, the path that is given for it, if any."""
        items = self.imports if isinstance(self.imports, list) else []
        imported = (item.get("path") for item in items if isinstance(item, dict))
        versioned = dict.fromkeys(str(each).partition("@")[0] for each in imported)
        return versioned | {name: None if isinstance(item, str) else item.path for name, item in self.deps.items()}


class WorkspaceManifest(msgspec.Struct, frozen=True):
    members: list[str] = []


class Virtual(msgspec.Struct, frozen=True, rename="kebab"):
    has_default: bool = False


class PackageManifest(msgspec.Struct, frozen=True, rename="kebab"):
    imports: Imports = msgspec.field(default_factory=list, name="import")
    test_import: Imports = []
    wbtest_import: Imports = []
    targets: dict[str, Condition] = {}
    warn_list: str = ""
    supported_targets: str | list[str] | None = None
    proof_enabled: bool = False
    pre_build: Any = None
    native_stub: Any = None
    virtual: Virtual | None = None
    implement: str | None = None  # the virtual package that this one implements
    overrides: list[str] = []  # the implementations that its programs are linked with


@dataclass
class _Reader:
    path: str
    text: str
    tokens: list[re.Match[str]]
    position: int = 0

    def peek(self) -> str:
        return self.tokens[self.position].group() if self.position < len(self.tokens) else ""

    def accept(self, text: str) -> bool:
        found = self.peek() == text
        if found:
            self.position += 1
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.fail(f"`{text}`")

    def take(self, kind: str, wanted: str) -> str:
        if not self.peek() or self.tokens[self.position].lastgroup != kind:
            self.fail(wanted)
        self.position += 1
        return self.tokens[self.position - 1].group()

    def fail(self, wanted: str) -> NoReturn:
        found = self.peek()[:40].partition("\n")[0]
        line = self.text.count("\n", 0, self.tokens[self.position].start() if found else None) + 1
        raise ManifestError(f"{self.path}:{line}: expected {wanted}, found {f'`{found}`' if found else 'the end'}.")

    def until(self, closer: str, first: bool) -> bool:
        """Whether another item of a comma-separated list follows."""
        if not first and self.peek() != closer:
            self.expect(",")
        return not self.accept(closer)

    def literal(self, shape: Any = Any) -> Any:
        text = self.take("literal", "a value")
        try:
            return msgspec.json.decode(text, type=shape)
        except msgspec.DecodeError:
            self.position -= 1
            self.fail("a string" if shape is str else "a value")

    def value(self, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            self.fail(f"at most {MAX_NESTING} levels of nesting")
        if self.accept("{"):
            return self.entries("}", depth)
        if not self.accept("["):
            return self.literal()
        items: list[Any] = []
        while self.until("]", not items):
            items.append(self.value(depth + 1))
        return items

    def entries(self, closer: str, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while self.until(closer, not entries):
            key = self.literal(str) if self.peek().startswith('"') else self.take("word", "a key")
            self.expect(":")
            entries[key] = self.value(depth + 1)
        return entries

    def import_block(self) -> tuple[str, list[dict[str, str]]]:
        purpose = self.literal(str) if self.peek() != "{" else ""
        self.expect("{")
        items: list[dict[str, str]] = []
        while self.until("}", not items):
            items.append({"path": self.literal(str)})
            if self.accept("as") or self.peek().startswith("@"):
                items[-1]["alias"] = self.take("word", "an alias").removeprefix("@")
        if self.accept("for"):
            purpose = self.literal(str)
        return f"{purpose}-import".removeprefix("-"), items

    def statements(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while self.peek():
            name = self.take("word", "a name")
            if name == "import":
                key, items = self.import_block()
                if not isinstance(found.setdefault(key, []), list):
                    self.fail(f"`{key}` in one form only")
                found[key] += items
            elif self.accept("("):
                entries = self.entries(")", 0)
                found |= entries if name == "options" else {name: entries}
            else:
                self.expect("=")
                found[name] = self.value()
            self.accept(";")
        return found


def read_manifest(path: str, data: bytes, shape: type[T]) -> T:
    if len(data) > MAX_BYTES:
        raise ManifestError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a manifest.")
    try:
        text = data.decode("utf-8-sig")
        reader = _Reader(path, text, [token for token in _TOKEN.finditer(text) if token.lastgroup != "skip"])
        if path.endswith(".json"):
            reader.expect("{")
            fields = reader.entries("}", 0)
            if reader.peek():
                reader.fail("the end")
        else:
            fields = reader.statements()
        return msgspec.convert(_normalized(fields), shape)
    except UnicodeDecodeError as error:
        raise ManifestError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from error
    except msgspec.ValidationError as error:
        raise ManifestError(f"{path}: {error}.") from error


def _normalized(fields: dict[str, Any]) -> dict[str, Any]:
    """Each setting under one name. As for moon, `null` is no setting, and `warnings` goes before `warn-list`."""
    given = {key.replace("_", "-"): value for key, value in fields.items() if value is not None}
    if isinstance(given.get("warnings"), str) and isinstance(given.get("warn-list"), str):
        given["warn-list"] = given.pop("warnings") + given["warn-list"]
    if isinstance(virtual := given.get("virtual"), dict):
        given["virtual"] = {key.replace("_", "-"): value for key, value in virtual.items()}
    return {_SYNONYMS.get(key, key): value for key, value in given.items()}


def aliases(imports: Imports) -> dict[str, str]:
    """The imported packages' names, by the alias that code uses for each."""
    if isinstance(imports, dict):
        imports = [Import(path, alias) for path, alias in imports.items()]
    spelled_out = [Import(item) if isinstance(item, str) else item for item in imports]
    return {item.alias or item.path.rpartition("/")[2]: item.path for item in spelled_out}


def supports(targets: str | list[str] | None, target: str) -> bool:
    """Whether a manifest's `supported-targets` admits `target`."""
    if not isinstance(targets, str):
        return targets is None or target in targets
    supported = False
    for sign, name in re.findall(r"(?:([+-])\s*+)?(all|wasm-gc|wasm|js|native|llvm)", targets):
        if name in ("all", target):
            supported = sign != "-"
    return supported


def holds(condition: Condition, target: str) -> bool:
    """Whether a `targets` entry selects its file in a test build, which is a debug build."""
    if not isinstance(condition, list):
        return condition in (target, "debug")
    match condition:
        case ["and", *rest]:
            return all(holds(item, target) for item in rest)
        case ["not", *rest]:
            return not any(holds(item, target) for item in rest)
    return any(holds(item, target) for item in condition)
