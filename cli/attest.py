"""`proofmark attest`: what can be shown of a run without its ledger, and what others can say of it."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cyclopts import App, Parameter

from auditor.audit import Audit
from auditor.policy.file import iso
from auditor.policy.trust import ACCEPTED_CLAIM, distrust
from auditor.render.artifacts import statement_of
from auditor.render.marks import passed_on_rewritten
from auditor.render.provenance import has_passed, result_text
from auditor.render.text import harmless, one_line
from cli.wiring.exit_codes import Exit
from cli.wiring.parameters import Key, Run
from cli.wiring.runs import Trust, accepted
from ledger.attestations.checkpoint import checkpoint_key, signed_checkpoint
from ledger.attestations.countersignature import attach_countersignature, countersign
from ledger.attestations.excerpt import MAX_EXCERPT_BYTES, check_excerpt, export_excerpt
from ledger.attestations.storage import MAX_ATTESTATION_BYTES
from ledger.errors import ProofmarkError
from ledger.files import read_bounded
from ledger.keys import default_key_path, fingerprint, load_or_generate_key, load_private_key, public_pem
from ledger.standards.dsse import sign_statement
from profiles.model.facts.checks import CheckVerdict
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import FunctionProof
from profiles.model.reading import nearest
from profiles.release import RELEASE

Output = Annotated[Path | None, Parameter(name=("--output", "-o"), help="A new file to write; by default stdout.")]

attest = App(name="attest", help="In-toto statements, checkpoints, inclusion proofs, countersignatures and timestamps.")


@attest.command
def checkpoint(run: Run = None, /, *, output: Output = None, trust: Trust | None = None) -> None:
    """Export the run's Merkle root as a C2SP signed checkpoint. Its verifier key goes to stderr."""
    with accepted(run, trust) as (_, ledger):
        _write(output, signed_checkpoint(ledger))
        print(f"Verifier key: {checkpoint_key(ledger)}", file=sys.stderr)


@attest.command
def inclusion(
    run: Run = None, /, *, result: str, output: Output = None, with_blobs: bool = False, trust: Trust | None = None
) -> None:
    """Export one result, with a proof that it belongs to the run, and without the source.

    Parameters
    ----------
    result
        A mutant's id, a check's name, a proved function's name or an event's number.
    with_blobs
        Add the files and the output that the event refers to.
    """
    with accepted(run, trust) as (audit, ledger):
        _write(output, export_excerpt(ledger, _event_of(audit, result), with_blobs=with_blobs))


@attest.command
def check_inclusion(file: Path, /, *, trust: Trust | None = None) -> None:
    """Check a result that was handed over with `attest inclusion`, and print it.

    Parameters
    ----------
    file
        The file that `attest inclusion` wrote.
    """
    event = check_excerpt(read_bounded(file, MAX_EXCERPT_BYTES, "excerpt")).event
    if untrusted := distrust(event.signer, (trust or Trust()).terms(), existed_by=None, claimed=event.time):
        raise ProofmarkError(untrusted.message)
    print(f"The sealed run {event.run}, signed by {fingerprint(event.signer)}, holds event {event.seq}, {event.kind}:")
    print(harmless(msgspec.json.format(event.body).decode()))
    print("This is the signer's claim. Only an audit of the whole ledger shows that the evidence supports it.")


@attest.command
def statement(
    run: Run = None,
    /,
    *,
    output: Output = None,
    key: Key = None,
    unsigned: bool = False,
    trust: Trust | None = None,
) -> Exit:
    """Write an in-toto Statement of the run's result about its artifacts, in a DSSE envelope that cosign verifies.

    The public key that verifies it goes to stderr.
    For a run that did not pass, the statement says so, and the exit status is 1.

    Parameters
    ----------
    unsigned
        Write the bare statement, for a keyless signer to sign.
    """
    if key and unsigned:
        raise ProofmarkError("Give --key or --unsigned, and not both.")
    with accepted(run, trust) as (audit, _):
        stated = statement_of(audit.report, has_passed=has_passed(audit))
        if unsigned:
            _write(output, msgspec.json.encode(stated) + b"\n")
        else:
            signing_key = _signing_key(key)
            _write(output, sign_statement(signing_key, stated))
            print(public_pem(signing_key).decode(), end="", file=sys.stderr)
        print(one_line(f"It states: {result_text(audit)}"), file=sys.stderr)
        return Exit.OK if has_passed(audit) else Exit.GATE_MISSED


@attest.command(name="countersign")
def countersign_run(run: Run = None, /, *, key: Key = None, output: Output = None, trust: Trust | None = None) -> Exit:
    """Audit a run and sign whether it passed, as a DSSE envelope with an in-toto Statement.

    For a run that did not pass, the envelope says so, and the exit status is 1.

    Parameters
    ----------
    output
        A new file for the envelope, to send to whoever keeps the run; by default it is attached to the run's folder.
    """
    with accepted(run, trust) as (audit, ledger):
        report = audit.report
        if audit.under_terms is None or report.assurance is None:
            raise ProofmarkError(f"This run cannot be countersigned. {report.reason}")
        passed, result = has_passed(audit), result_text(audit)
        claims = {
            ACCEPTED_CLAIM: passed,
            "result": result,
            "release": RELEASE,
            "status": report.status,
            "gate_met": audit.gate_met,
        }
        details = {
            "summary": report.summary,
            "checked": audit.under_terms.checked,
            "not_checked": audit.under_terms.not_checked,
        }
        if rewritten := passed_on_rewritten(report):
            details["passed_on_rewritten_source"] = {check.name: check.rewritten for check in rewritten}
        envelope = countersign(ledger, _signing_key(key), claims | msgspec.json.decode(msgspec.json.encode(details)))
        if output:
            _write(output, envelope)
        print(harmless(f"Wrote {output or attach_countersignature(ledger, envelope)}."))
        print(one_line(f"It states: {result}"))
    return Exit.OK if passed else Exit.GATE_MISSED


@attest.command(name="attach-countersignature")
def attach_envelope(run: Run = None, /, *, envelope: Path, trust: Trust | None = None) -> None:
    """Keep someone's countersignature with the run that it is about.

    Parameters
    ----------
    envelope
        The file that they wrote with `attest countersign -o`.
    """
    content = read_bounded(envelope, MAX_ATTESTATION_BYTES, "countersignature")
    with accepted(run, trust) as (_, ledger):
        print(harmless(f"Wrote {attach_countersignature(ledger, content)}."))


@attest.command
def request_timestamp(
    run: Run = None, /, *, output: Annotated[Path, Parameter(name=("--output", "-o"))], trust: Trust | None = None
) -> None:
    """Write an RFC 3161 request for the run's checkpoint, for you to send to a timestamp authority."""
    from ledger.attestations.timestamp import timestamp_request

    with accepted(run, trust) as (_, ledger):
        _write(output, timestamp_request(ledger))


@attest.command(name="attach-timestamp")
def attach_reply(run: Run = None, /, *, reply: Path, chain: Path, trust: Trust | None = None) -> None:
    """Keep a timestamp authority's reply with the run, if it verifies.

    Parameters
    ----------
    reply
        The authority's RFC 3161 reply, in DER form.
    chain
        The authority's certificates up to its root, in PEM form.
    """
    from ledger.attestations.timestamp import attach_timestamp

    token = read_bounded(reply, MAX_ATTESTATION_BYTES, "timestamp reply")
    certificates = read_bounded(chain, MAX_ATTESTATION_BYTES, "certificate chain")
    with accepted(run, trust) as (_, ledger):
        stamp, path = attach_timestamp(ledger, token, certificates)
    print(harmless(f"Wrote {path}. {stamp.authority} says that the run existed by {iso(stamp.time)}."))


def _signing_key(file: Path | None) -> Ed25519PrivateKey:
    return load_private_key(file) if file else load_or_generate_key(default_key_path())


def _event_of(audit: Audit, name: str) -> int:
    claims = audit.evidence.claims.values() if audit.evidence else ()
    results = {
        claim.body.subject: claim.seq
        for claim in claims
        if isinstance(claim.body, Verdict | CheckVerdict | FunctionProof)
    }
    if name in results:
        return results[name]
    if name.isascii() and name.isdigit() and len(name) < 19:
        return int(name)
    raise ProofmarkError(f"The run has no result named {name!r}. {nearest(name, results)}")


def _write(path: Path | None, content: bytes) -> None:
    if path is None:
        sys.stdout.buffer.write(content)
        return
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise ProofmarkError(f"{path} already exists. Choose another name; nothing is overwritten.") from None
