"""What the commands of a run can and cannot reach. Every key, ledger and server here is the test's own."""

import base64
import json
import os
import socket
import subprocess
import sys
import tempfile

import pytest

from ledger.keys import generate_key
from ledger.verify import open_ledger
from tests.support.running import COMMAND, PROJECT, Run, write_tree

PRIVILEGES = "sudo and other privileges"


class Machine:
    """A project, a home folder with a key, and Proofmark on one of the systems of `systems.py`."""

    def __init__(self, folder):
        self.folder, self.home, self.root = folder, folder / "home", folder / "project"
        self.key, self.evidence = self.home / ".config/proofmark/signing-key.pem", self.home / "runs/one"
        self.seed = generate_key(self.key).private_bytes_raw()
        (self.home / "cache").mkdir()

    def proofmark(self, *arguments, system="this"):
        argv = [sys.executable, PROJECT / "tests/support/systems.py", system, *COMMAND, *arguments]
        environment = os.environ | {"XDG_CONFIG_HOME": str(self.home / ".config")}
        return subprocess.run(argv, cwd=self.root, env=environment, capture_output=True, text=True, errors="replace")

    def check(self, scripts, *arguments, system="this", **settings):
        places = {"KEY": self.key, "RUN": self.evidence, "USERS": self.home, "PYTHON": sys.executable}
        profile = {
            "profile": "checks",
            "environment": {name: str(path) for name, path in places.items()},
            "check": [{"name": name, "argv": ["sh", "-ec", script]} for name, script in scripts.items()],
        }
        write_tree(self.root, {"profile.json": json.dumps(profile | settings)})
        words = ("run", "--profile", "profile.json", "--artifact-dir", self.evidence, *arguments)
        return Run(self.root, self.evidence, self.proofmark(*words, system=system))

    def stored(self):
        with open_ledger(self.evidence / "ledger.sqlite") as ledger:
            return b"\n".join(map(ledger.blob, ledger.container.blob_digests()))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def passed(run):
    return {check["name"] for check in run.report["checks"] if check["outcome"] == "PASSED"}


def reason(run, name):
    return next(check["reason"] for check in run.report["checks"] if check["name"] == name)


def held(report):
    return [(each["by"], each["guards"]) for each in report["assurance"]["confinement"]]


def python(code):
    return f'"$PYTHON" -I -S -c "{code}"'


SIGNER = "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)"
FORBIDDEN = {
    "read the key": 'cat "$KEY"',
    "write the key": 'echo >> "$KEY"',
    "read it through a link": 'ln -s "$KEY" soft; cat soft',
    "give it a second name": 'ln "$KEY" "$USERS/cache/hard"; grep -q PRIVATE "$USERS/cache/hard"',
    "move the key": 'mv "$KEY" "$USERS/cache/key"',
    "move its folder": 'mv "$USERS/.config" "$USERS/moved"',
    "uncover it": 'umount "$KEY"',
    "read it by the signer's root": f'cat {SIGNER}/root"$KEY"',
    "open the signer's memory": f": < {SIGNER}/mem",
    "read the signer's environment": f"cat {SIGNER}/environ",
    "open the keeper's memory": ": < /proc/$PPID/mem",
    "read the ledger": 'cat "$RUN/ledger.sqlite"',
    "write the ledger": 'echo >> "$RUN/ledger.sqlite"',
    "remove its log": 'rm "$RUN/ledger.sqlite-wal"',
    "plant a report": 'echo > "$RUN/report.html"',
    "move the run": 'mv "$USERS/runs" "$USERS/cache/runs"',
}
ORDINARY = {
    "find the signer": f"grep -q profile.json {SIGNER}/cmdline",
    "use a cache": 'mkdir "$USERS/cache/a"; echo 1 > "$USERS/cache/a/b"; cat "$USERS/cache/a/b"',
    "rename across folders": python("import os; open('x', 'w'); os.rename('x', '$USERS/cache/x')"),
    "git": "git init -q r; cd r; echo > a; git add a; git -c user.name=a -c user.email=a@b.invalid commit -qm a",
    "semaphores and terminals": python("import multiprocessing, os; multiprocessing.Lock(); os.openpty()"),
    "own server": python(
        "import socket as s; v = s.create_server(('127.0.0.1', 0)); s.create_connection(v.getsockname())"
    ),
}
BESIDE_THE_KEY = {
    "new in the home folder": 'mkdir "$USERS/new"; echo > "$USERS/.config/f"; cat "$USERS/.config/f"',
    "rename there": python("import os; os.rename('$USERS/.config/f', '$USERS/new/f')"),
    "new in /tmp": 'f=$(mktemp /tmp/test.XXXXXX); echo > "$f"; cat "$f"; rm "$f"',
}


@pytest.fixture
def servers():
    """Checks that connect to servers outside the run."""
    with (
        tempfile.TemporaryDirectory() as short,
        socket.create_server(("127.0.0.1", 0)) as by_port,
        socket.create_server(f"{short}/s", family=socket.AF_UNIX),
    ):
        yield {
            "port": python(f"import socket; socket.create_connection({by_port.getsockname()})"),
            "socket": python(f"import socket; socket.socket(socket.AF_UNIX).connect('{short}/s')"),
        }


@pytest.mark.parametrize("system", ["this", "ordinary-user"])
def test_by_default_only_the_key_and_the_ledger_are_out_of_reach(machine, servers, system):
    run = machine.check(FORBIDDEN | ORDINARY | BESIDE_THE_KEY | servers, system=system)
    assert passed(run) == {*ORDINARY, *BESIDE_THE_KEY, *servers}
    assert (run.report["status"], held(run.report)) == ("complete", [("namespaces", ["key"])])
    assert PRIVILEGES in reason(run, "read the key") and "`confinement`" in reason(run, "read the key")
    assert "namespaces kept the commands from the key and the ledger" in machine.proofmark("audit", run.folder).stdout


def test_everyday_tools_work_as_before(machine):
    write_tree(machine.root, {"test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'a').touch()\n"})
    as_root = "--no-sandbox" if os.geteuid() == 0 else ""
    quiet = "--disable-background-networking --no-first-run --disable-gpu --host-resolver-rules='MAP * ~NOTFOUND'"
    scripts = {
        "pytest": '"$PYTHON" -m pytest -q test_a.py',
        "browser": f"TMPDIR=/tmp chromium --headless {as_root} {quiet} --dump-dom data:text/html,shown | grep shown",
    }
    assert passed(machine.check(scripts)) == {*scripts}


def test_landlock_holds_where_namespaces_are_forbidden(machine, servers):
    run = machine.check(FORBIDDEN | ORDINARY | servers, system="container", confinement="key")
    assert passed(run) == {*ORDINARY, *servers}
    assert (run.report["status"], held(run.report)) == ("complete", [("landlock", ["key"])])


def test_landlock_is_not_chosen_where_it_would_stop_ordinary_checks(machine, monkeypatch):
    monkeypatch.setenv("HOME", str(machine.home))
    run = machine.check(BESIDE_THE_KEY, system="container", pass_environment=["HOME"])
    assert (passed(run), held(run.report)) == ({*BESIDE_THE_KEY}, [("nothing", [])])
    assert "ran unconfined" in run.process.stdout
    assert any("the system offered no confinement" in line for line in run.report["assurance"]["not_checked"])


@pytest.mark.parametrize(
    ("system", "confinement", "reaches_servers", "writes_outside"),
    [
        ("this", "no-network", False, True),
        ("this", "no-writes", True, False),
        ("ordinary-user", "strict", False, False),
        ("container", "no-writes", True, False),
    ],
)
def test_a_profile_can_ask_for_more(machine, servers, system, confinement, reaches_servers, writes_outside):
    inside = {name: ORDINARY[name] for name in ("git", "own server", "semaphores and terminals")}
    inside["scratch"] = 'echo > "$HOME/a"; echo > "$TMPDIR/a"; echo > /dev/null; echo > /dev/stderr'
    others = {"outside": 'echo > "$USERS/cache/a"', "key": 'cat "$KEY"'}
    run = machine.check(inside | servers | others, system=system, confinement=confinement)
    assert passed(run) == {*inside, *(servers if reaches_servers else ()), *(["outside"] if writes_outside else ())}
    assert ("rules out the network" in reason(run, "port")) != reaches_servers
    assert ("writing outside the copy" in reason(run, "outside")) != writes_outside


@pytest.mark.parametrize(("system", "confinement"), [("bare", "key"), ("container", "no-network")])
def test_a_profile_that_asks_for_what_the_system_lacks_is_refused(machine, system, confinement):
    run = machine.check({"a": "true"}, system=system, confinement=confinement)
    assert run.process.returncode == 2
    assert f'cannot give the confinement "{confinement}"' in run.process.stderr
    assert not run.folder.exists()


def test_the_users_own_key_is_hidden_while_another_signs(machine):
    generate_key(machine.folder / "other")
    scripts = {"own": 'cat "$KEY"', "other": 'cat "$USERS/../other"', "public": 'cat "$KEY.pub"'}
    assert passed(machine.check(scripts, "--key", machine.folder / "other")) == {"public"}


def test_unconfined_checks_and_records_store_no_form_of_the_key(machine):
    seed = 'sed -n 2p "$KEY" | base64 -d | tail -c 32'
    script = f"""cat "$KEY"; cat "$KEY" >&2; base64 "$KEY"; base64 -w0 "$KEY"; {seed}; {seed} | od -An -tx1
        {seed} | od -An -tx1 | tr -d ' \\n'; for before in '' a ab; do (printf "$before"; {seed}) | base64; done"""
    pem = machine.key.read_bytes()
    forms = [machine.seed, machine.seed.hex().encode(), machine.seed[:16].hex(" ").encode(), pem.splitlines()[1]]
    forms += (base64.b64encode(machine.seed[start : start + 24]) for start in range(3))
    pieces = [form[-16:] for form in forms] + [base64.b64encode(pem)[80:96]]
    run = machine.check({"dump": script}, confinement="none")
    assert (passed(run), held(run.report)) == ({"dump"}, [("nothing", [])])
    assert any("asked for no confinement" in line for line in run.report["assurance"]["not_checked"])
    assert b"PRIVATE KEY" in machine.stored() and not [piece for piece in pieces if piece in machine.stored()]

    machine.evidence = machine.folder / "recorded"
    recorded = machine.proofmark("record", "--artifact-dir", machine.evidence, "--", "cat", machine.key)
    assert recorded.stdout == pem.decode()
    assert b"PRIVATE KEY" in machine.stored() and pem.splitlines()[1][-16:] not in machine.stored()


@pytest.mark.parametrize("target", [".config/proofmark/signing-key.pem", ".config"])
def test_a_link_in_the_source_cannot_bring_the_key_in(machine, target):
    machine.root.mkdir()
    (machine.root / "innocent").symlink_to(machine.home / target)
    run = machine.check({"a": "true"})
    assert run.process.returncode == 2 and "The link innocent" in run.process.stderr


def test_a_key_that_others_can_read_is_refused_until_it_is_mended(machine):
    machine.key.chmod(0o640)
    refused = machine.check({"a": "true"}).process
    assert refused.returncode == 2 and not machine.evidence.exists()
    subprocess.run(refused.stderr.partition("run: ")[2], shell=True, check=True)
    assert passed(machine.check({"a": "true"})) == {"a"}


def test_a_reproduction_is_strict_and_calls_no_honest_signer_a_forger(machine, servers):
    mark = machine.home / "cache/mark"
    run = machine.check({"quiet": f"{servers['port']} 2> /dev/null", "write": f"echo > {mark} || true"})
    mark.unlink()
    words = ("audit", run.folder, "--json", "--reproduce", "all", "--profile", "profile.json", "--source-root", ".")
    report = json.loads(machine.proofmark(*words).stdout)
    again = report["audit"]["reproduction"]
    assert [each["result"] for each in again["sample"]] == ["not comparable", "same"]
    assert again["confinement"][0]["guards"] == ["key", "network", "writes"] and not mark.exists()
    assert report["status"] == "inconclusive" and "--confinement key" in report["reason"]
    assert machine.proofmark(*words, "--confinement", "key").returncode == 0


def test_a_ledger_that_records_no_confinement_says_so(machine):
    machine.root.mkdir()
    archive = PROJECT / "tests/golden/0.1.0/checks.zip"
    report = json.loads(machine.proofmark("audit", archive, "--json").stdout)
    assert held(report) == [(None, [])]
    assert any("the ledger records no confinement" in line for line in report["assurance"]["not_checked"])
