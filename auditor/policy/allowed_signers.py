"""A file given with --trust: one PEM key, OpenSSH public keys, or ssh-keygen(1)'s allowed_signers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from auditor.policy.file import iso
from ledger.errors import ProofmarkError
from ledger.keys import key_lines, other_key_type, public_key_in, read_key_file
from ledger.openssh import SshKey, leading_key

NAMESPACE = "proofmark"
MAX_SIGNERS_BYTES = 2**20

_MAX_FIELD_LENGTH = 1000  # from 1,023 on, OpenSSH takes a pattern for no match
_QUOTED = r'"(?:\\"|[^"])*+"'
_PRINCIPALS = re.compile(r'(?:"([^"]*+)"|([^\s"]++))[ \t]+')
_OPTIONS = re.compile(rf'((?:[^\s"]|{_QUOTED})++)[ \t]+')
_OPTION = re.compile(
    rf"(?:cert-authority|(namespaces|valid-after|valid-before)=({_QUOTED}))(?:,(?!\Z)|\Z)", re.I | re.A
)
# What authorized_keys and known_hosts put before a key. Taken for a principal, it would restrict nothing.
_NO_PRINCIPAL = re.compile(
    r"(?:^|,)(?:@?cert-authority|@revoked|restrict|verify-required|no-(?:pty|user-rc|touch-required|\w+-forwarding)"
    r"|(?:namespaces|valid-\w+)=.*)(?:,|\Z)",
    re.I,
)
_OPTION_IN_COMMENT = re.compile(r"(?:namespaces|valid-after|valid-before)=", re.I)
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(Z|UTC)?", re.I | re.A)


@dataclass(frozen=True)
class Line:
    """On what terms one line allows its key."""

    number: int = 1
    principals: str | None = None  # None for a bare key
    is_authority: bool = False
    namespaces: str = "*"
    valid_after: datetime | None = None
    valid_before: datetime | None = None

    def objection(self, times: Sequence[tuple[str, datetime]]) -> tuple[str, str] | None:
        """The finding code and the cause, unless the line holds at each of these named times."""
        if self.is_authority:
            return "untrusted-signer", "may only certify other keys"
        if not _matches(NAMESPACE, self.namespaces):
            return "untrusted-signer", f'may sign only in namespaces="{self.namespaces}", and not in "{NAMESPACE}"'
        if self.principals is not None and not _admits_anyone(self.principals):
            return "untrusted-signer", "is allowed for no principal"
        for what, time in times:
            if self.valid_after and time < self.valid_after:
                return "key-not-valid", f"is valid from {iso(self.valid_after)}, and {what} {iso(time)}"
            if self.valid_before and time > self.valid_before:
                return "key-not-valid", f"was valid until {iso(self.valid_before)}, and {what} {iso(time)}"
        return None


@dataclass(frozen=True)
class Signers:
    """The Ed25519 keys of one file. As in OpenSSH, one line that allows a key is enough."""

    name: str
    lines: Mapping[bytes, Sequence[Line]]
    read_at: datetime

    def objection(self, key: bytes, existed_by: datetime | None, claimed: str | None) -> tuple[str, str] | None:
        """The finding code and the cause, if the file lists this key and does not allow it."""
        lines, times = self.lines.get(key, ()), self._times(existed_by, claimed)
        objections = [(objection, line.number) for line in lines if (objection := line.objection(times))]
        if not lines or len(objections) < len(lines):
            return None
        (code, cause), number = objections[0]
        return code, f"{cause} ({self.name}, line {number})"

    def principals(self, key: bytes, existed_by: datetime | None, claimed: str | None) -> str:
        times = self._times(existed_by, claimed)
        allowed = (line.principals for line in self.lines.get(key, ()) if not line.objection(times))
        return ",".join(dict.fromkeys(filter(None, allowed)))

    def _times(self, existed_by: datetime | None, claimed: str | None) -> list[tuple[str, datetime]]:
        """Evidence without a timestamp is known to exist now. The signer's own date can only count against it."""
        known = ("the run's earliest verified timestamp is", existed_by) if existed_by else None
        times = [known or ("no verified timestamp dates the run, so it is judged at", self.read_at)]
        return [*times, ("the signer's own date is", datetime.fromisoformat(claimed))] if claimed else times


def load_signers(path: Path) -> Signers:
    content, now = read_key_file(path, MAX_SIGNERS_BYTES), datetime.now(UTC)
    if not (numbered := key_lines(content)) or any(text.startswith("-----BEGIN ") for _, text in numbered):
        return Signers(path.name, {public_key_in(content, path): [Line()]}, now)
    lines: dict[bytes, list[Line]] = {}
    for number, text in numbered:
        try:
            key, line = _parse(number, text)
        except ValueError as error:
            raise ProofmarkError(
                f"{path}, line {number}: {error}. --trust takes an Ed25519 public key, in PEM or OpenSSH form, "
                "or an allowed_signers file."
            ) from None
        if key.public:  # a team's file may have keys of other types, which can sign no ledger
            lines.setdefault(key.public, []).append(line)
    if not lines:
        raise other_key_type(path, key.type)
    return Signers(path.name, lines, now)


def _parse(number: int, text: str) -> tuple[SshKey, Line]:
    if key := _key(text):
        return key, Line(number)  # its comment is no name: the key's owner wrote that
    if not (named := _PRINCIPALS.match(text)):
        raise ValueError("expected principals, any options and a key, with spaces between them")
    principals, rest, options = named[2] or named[1], text[named.end() :], ""
    if not leading_key(rest) and (found := _OPTIONS.match(rest)):
        options, rest = found[1], rest[found.end() :]
    if not (key := _key(rest)):
        raise ValueError("there is no whole key where one should be")
    if max(len(principals), len(options)) > _MAX_FIELD_LENGTH:
        raise ValueError(f"the principals or the options are longer than {_MAX_FIELD_LENGTH:,} characters")
    if _NO_PRINCIPAL.search(principals):
        raise ValueError(f"{principals[:40]!r} is an option, where the principals should be")
    values = _options(options)
    after, before = (_moment(values[name]) if name in values else None for name in ("valid-after", "valid-before"))
    if after and before and before <= after:
        raise ValueError("valid-before is not later than valid-after")
    return key, Line(number, principals, "cert-authority" in values, values.get("namespaces", "*"), after, before)


def _key(text: str) -> SshKey | None:
    key = leading_key(text)
    if key and _OPTION_IN_COMMENT.search("".join(text.split(maxsplit=2)[2:])):
        raise ValueError("an option stands after the key, where it would be a mere comment")
    return key


def _options(text: str) -> dict[str, str]:
    values: dict[str, str] = {}
    while text:
        if not (option := _OPTION.match(text)):
            raise ValueError(f"the option {text[:40]!r} is unknown, or its value is not in double quotes")
        name = (option[1] or "cert-authority").lower()
        if name in values:
            raise ValueError(f"{name} is given twice")
        values[name], text = (option[2] or "")[1:-1].replace('\\"', '"'), text[option.end() :]
    return values


def _moment(text: str) -> datetime:
    try:
        if found := _TIME.fullmatch(text):
            year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:-1])
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC if found[7] else None).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError(f"{text[:40]!r} is not a time such as 20260131, 20260131Z or 202601311200Z")


def _matches(text: str, patterns: str) -> bool:
    """A pattern-list of ssh_config(5): only * and ? are wild, and a match of a pattern after ! overrules the rest."""
    matching = [each for each in patterns.split(",") if fnmatchcase(text, each.removeprefix("!").replace("[", "[[]"))]
    return bool(matching) and not any(each.startswith("!") for each in matching)


def _admits_anyone(principals: str) -> bool:
    return any(each and not each.startswith("!") and _matches(each, principals) for each in principals.split(","))
