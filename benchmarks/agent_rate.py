"""The append rate through a new ssh-agent, and with the same key in a file: python -m benchmarks.agent_rate"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.ledger_rates import ROUNDS, write
from ledger.keys import load_private_key, public_key_path


@contextmanager
def running_agent() -> Iterator[dict[str, str]]:
    """A new ssh-agent with no key. Gives the variables that name it."""
    with tempfile.TemporaryDirectory(prefix="agent-") as folder:
        socket = f"{folder}/socket"
        with subprocess.Popen(["ssh-agent", "-D", "-s", "-a", socket], stdout=subprocess.PIPE) as agent:
            try:
                assert agent.stdout and agent.stdout.readline(), "ssh-agent did not start"  # it listens by then
                yield {"SSH_AUTH_SOCK": socket, "SSH_AGENT_PID": str(agent.pid)}
            finally:
                agent.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=1000, help=f"events in each of {ROUNDS} timed rounds")
    count = parser.parse_args().sample
    with tempfile.TemporaryDirectory() as folder, running_agent() as variables:
        os.environ.update(variables)
        file = Path(folder, "id_ed25519")
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file], check=True)
        subprocess.run(["ssh-add", "-q", file], check=True)
        for batch in (1000, 1):
            options = argparse.Namespace(batch=batch, blob_every=0)
            for name, path in (("file", file), ("ssh-agent", public_key_path(file))):
                ledgers = (Path(folder, f"{name}-{batch}-{number}") for number in range(ROUNDS))
                best = min(write(ledger, load_private_key(path), count, options).wall for ledger in ledgers)
                print(f"{name}, {batch} to a commit: {count / best:,.0f} events/s")


if __name__ == "__main__":
    main()
