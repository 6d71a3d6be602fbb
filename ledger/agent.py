"""Signing through ssh-agent, by the two requests of its protocol that list keys and sign."""

import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ledger.errors import CannotSign, ProofmarkError
from ledger.openssh import key_blob, pack, unpack

if TYPE_CHECKING:
    from cryptography.utils import Buffer

SOCKET_VARIABLE = "SSH_AUTH_SOCK"

_LIST, _SIGN, _SIGNED = b"\x0b", b"\x0d", b"\x0e"
_NO_FLAGS = bytes(4)
_MAX_REPLY_BYTES = 256 * 1024  # as in OpenSSH
_LIST_SECONDS = 5
_SIGN_SECONDS = 120  # the agent may ask its owner first


class AgentKey(Ed25519PrivateKey):
    """A key that signs as any other does, and whose private half only the agent has. Threads may share it."""

    def __init__(self, public: bytes, agent: Path) -> None:
        self.agent = agent
        self._public = Ed25519PublicKey.from_public_bytes(public)
        self._blob = key_blob(public)

    def public_key(self) -> Ed25519PublicKey:
        return self._public

    def sign(self, data: "Buffer") -> bytes:
        who = f"The ssh-agent at {self.agent}"
        try:
            reply = _ask(self.agent, _SIGN + pack(self._blob, bytes(data)) + _NO_FLAGS, _SIGN_SECONDS)
            if not reply.startswith(_SIGNED):
                raise CannotSign(f"{who} refused to sign. It may be locked, or have dropped or restricted the key.")
            [named_signature], _ = unpack(reply[1:], 1)
            [_, signature], _ = unpack(named_signature, 2)
            self._public.verify(signature, data)  # a wrong one would spoil the whole ledger
        except OSError as error:
            raise CannotSign(f"{who} does not answer: {error.strerror or error}.") from error
        except (ValueError, InvalidSignature):
            raise CannotSign(f"{who} gave a signature that is not this key's.") from None
        return signature

    def private_bytes(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("an agent does not give out its keys")

    def private_bytes_raw(self) -> NoReturn:
        self.private_bytes()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self


def key_in_agent(public: bytes, file: Path) -> AgentKey:
    """The key whose public half was read from `file`."""
    agent, start = _users_agent(), f"{file} is a public key, so ssh-agent must sign, but"
    remedy = "Add the key to an agent with ssh-add, or give --key the private key's file."
    if agent is None:
        raise ProofmarkError(f"{start} {SOCKET_VARIABLE} names no agent's socket. {remedy}")
    try:
        is_held = _holds(agent, public)
    except OSError as error:
        raise ProofmarkError(
            f"{start} the one at {agent} does not answer: {error.strerror or error}. {remedy}"
        ) from error
    if not is_held:
        raise ProofmarkError(f"{start} the one at {agent} is locked or does not hold this key. {remedy}")
    return AgentKey(public, agent)


def agent_holding(key: Ed25519PrivateKey) -> Path | None:
    """The socket through which others could sign with this key. One that was read from a file may be there too."""
    if isinstance(key, AgentKey):
        return key.agent
    agent = _users_agent()
    try:
        return agent if agent and _holds(agent, key.public_key().public_bytes_raw()) else None
    except TimeoutError:  # it may be busy, and answer a command later
        return agent
    except OSError:
        return None


def _users_agent() -> Path | None:
    named = os.environ.get(SOCKET_VARIABLE)
    return Path(named) if named and hasattr(socket, "AF_UNIX") else None


def _holds(agent: Path, public: bytes) -> bool:
    return public in _ask(agent, _LIST, _LIST_SECONDS)  # also within a certificate, which signs as its key does


def _ask(agent: Path, request: bytes, seconds: float) -> bytes:
    """Each request has its own connection, so that none reads the reply to one that Ctrl-C cut short."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        connection.connect(os.fspath(agent))
        connection.sendall(pack(request))
        with connection.makefile("rb") as replies:
            size = int.from_bytes(replies.read(4))
            if not 0 < size <= _MAX_REPLY_BYTES or len(reply := replies.read(size)) < size:
                raise OSError("no whole reply came")
    return reply
