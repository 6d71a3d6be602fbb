"""OpenSSH keys, and an ssh-agent that is the test's own."""

import subprocess

import pytest

from benchmarks.agent_rate import running_agent


def openssh(*argv, **options):
    return subprocess.run(list(map(str, argv)), capture_output=True, text=True, check=True, **options).stdout


def ssh_key(path, *options, passphrase=""):
    """Makes the key, and gives the path of its public half."""
    path.parent.mkdir(exist_ok=True)
    openssh("ssh-keygen", "-q", "-t", "ed25519", "-a", 1, "-C", "The Boss", "-N", passphrase, "-f", path, *options)
    return path.with_name(f"{path.name}.pub")


def ssh_fingerprint(public):
    return openssh("ssh-keygen", "-l", "-f", public).split()[1]


@pytest.fixture
def agent(monkeypatch):
    with running_agent() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield variables["SSH_AUTH_SOCK"]


@pytest.fixture
def held(agent, tmp_path):
    """The public half of a key that the agent holds. The private half lies beside it."""
    public = ssh_key(tmp_path / "ssh" / "id_ed25519")
    openssh("ssh-add", public.with_suffix(""))
    return public
