"""What the auditor brings to an audit, and what each of the auditor's own checks gives back."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from auditor.assurance import Recheck, Reproduction
from auditor.evidence import Evidence
from auditor.findings import Finding
from auditor.places import Place
from auditor.policy.allowed_signers import Signers
from auditor.policy.file import Policy
from auditor.report import Report
from ledger.history.reading import History
from profiles.model.settings.profile import Profile
from profiles.model.source import Source


@dataclass
class Examination:
    """The results of the auditor's own checks, as they gather."""

    objections: list[Finding] = field(default_factory=list)  # these reject the evidence
    doubts: list[Finding] = field(default_factory=list)  # these leave it inconclusive
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    settled: set[str] = field(default_factory=set)  # lines of the plain audit's `not_checked`
    signer: str | None = None  # the auditor's name for the signer, once its key is found trusted
    recheck: Recheck | None = None
    reproduction: Reproduction | None = None
    place: Place | None = None
    files: dict[str, str] = field(default_factory=dict)  # those of `Terms.files` that the run made

    def require(self, is_met: bool, checked: str, code: str, event: int | None, message: str) -> None:
        if is_met:
            self.checked.append(checked)
        else:
            self.objections.append(Finding(code, event, message))


@dataclass(frozen=True)
class Checkout:
    """The auditor's own copy of the project."""

    source: Source
    profile: Profile | str | None = None  # its proofmark.toml, or why that cannot be read; None without one


@dataclass(frozen=True)
class Terms:
    """What the auditor asks of the evidence.

    The functions touch the world, so the command line supplies them. The auditor decides whether they may run.
    """

    trusted: Collection[bytes]  # public keys; a policy can add to them and overrule them
    policy: Policy | None = None
    profile: Profile | None = None  # the expected one
    fail_under: float | None = None
    signers: Sequence[Signers] = ()  # files that name keys, and may restrict them
    commit: str | None = None  # the expected one in lower case, or its first digits
    checkout: Callable[[Evidence], Checkout] | None = None
    recheck: Callable[[Evidence, Examination], None] | None = None
    reproduce: Callable[[Evidence, Report, Examination], None] | None = None
    history: History | None = None
    files: Mapping[str, str] = field(default_factory=dict)  # that the run must have made: the SHA-256 of each, by name

    @property
    def has_options(self) -> bool:
        given = (self.policy, self.profile, self.fail_under, self.commit, self.checkout, self.history)
        return bool(self.files) or any(option is not None for option in (*given, self.recheck, self.reproduce))
