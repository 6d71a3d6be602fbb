"""The manual's shell blocks, run as written in a small project. Those that need more are only parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cli.main import application
from ledger.keys import default_key_path, public_key_path
from tests.support.running import PROJECT, copy_example, proofmark, write_module, write_tree

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCKS = [(page.name, block) for page in PAGES for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)]

# Each of these has tests of its own, with the cluster, the stand-in or the interrupted run that it needs.
TESTED_ELSEWHERE = (
    "--scheduler",
    "--moon-home",
    "--resume",
    "--unshallow",
    "examples/composition",
    "openssl ts -verify",
)
NOT_FOR_A_TEST = ("bootstrap.py", "benchmarks")
RUNNABLE = [(page, block) for page, block in BLOCKS if not any(w in block for w in TESTED_ELSEWHERE + NOT_FOR_A_TEST)]

# These tell one story: their blocks share a shell, and the output that they quote must be the real one.
STORIES = ("README.md", "tutorial.md", "reviewing.md")

SOURCE = "pub fn next(n : Int) -> Int { n + 1 }\ntest { assert_eq(next(1), 2) }\n"
CHECKS = 'profile = "checks"\n[[check]]\nname = "nothing"\nargv = ["true"]\n'
BUILDING = CHECKS.replace('["true"]', '["install", "-D", "a.mbt", "dist/a.whl"]\nartifacts = ["dist/*.whl"]')
GIT_USER = "export GIT_{AUTHOR,COMMITTER}_{NAME=a,EMAIL=a@example.com};"
RELEASE = """
profile = "checks"
[[check]]
name = "build"
argv = ["git", "archive", "-o", "shop-1.2.tar.gz", "HEAD"]
artifacts = ["*.tar.gz"]
builds = { tarball = "*.tar.gz" }
[[check]]
name = "test"
argv = ["tar", "-tf", "{tarball}"]
"""
AUTHORITY = """
printf '%s\\n' '[tsa]' default_tsa=local '[local]' serial=serial signer_digest=sha256 default_policy=1.2.3.4.1 \\
    digests=sha256 ess_cert_id_alg=sha256 > tsa.cnf
new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
$new -subj /CN=ca -keyout ca.key -out ca.pem
$new -subj /CN=tsa -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \\
    -addext extendedKeyUsage=critical,timeStamping -keyout tsa.key -out tsa.pem
cat tsa.pem ca.pem > authority-chain.pem
curl() { openssl ts -reply -config tsa.cnf -queryfile request.tsq -signer tsa.pem -inkey tsa.key -out reply.tsr; }
"""
# What a reader is taken to have already, and stand-ins for what lies outside Proofmark.
PREPARATION = {
    "archive.md": 'cp -r "$RUN" RUN; proofmark keygen mine.pem;'
    'unzip() { python -m zipfile -e "$1" "$3"; export XDG_DATA_HOME="$PWD/new-machine"; }' + AUTHORITY,
    "artifacts.md": f"cd project; echo '{BUILDING}' > proofmark.toml;"
    "printf 'dist:\\n\\tmkdir dist; touch dist/a.tgz\\n' > Makefile",
    "audit.md": 'mkdir runs; cp -r "$RUN" runs/one; proofmark archive runs/one -o run.zip',
    "checks.md": f"cd project; echo '{CHECKS}' > proofmark.toml; printf 'release:\\n\\ttouch made\\n' > Makefile",
    "ci.md": "cd project; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm all;"
    "git update-ref refs/remotes/origin/main HEAD; cp ../signer.pub .",
    "daily.md": "cd project; echo 'test { ignore(next(1)) }' > b.mbt; sed -i /^test/d a.mbt",
    "history.md": f"cd project; echo '{CHECKS}' > proofmark.toml",
    "init.md": "cd project",
    "keys.md": 'export HOME="$PWD" KEY_PASSPHRASE=; mkdir .ssh; ssh-keygen -qt ed25519 -N "" -f .ssh/id_ed25519;'
    'eval "$(ssh-agent -s)"; trap "ssh-agent -k" EXIT; cd project; echo "test:" > Makefile;'
    'echo "ann@example.org $(cat ~/.ssh/id_ed25519.pub)" > ../allowed_signers',
    "proofs.md": "sudo() { :; }",
    "reports.md": 'mkdir .proofmark; cp -r "$RUN" .proofmark/run',
    "reviewing.md": f"{GIT_USER} mv project shop; cd shop; echo '{RELEASE}' > proofmark.toml;"
    "git init -q; git add .; git commit -qm all; git tag v1.2; cd ..;"
    "proofmark run shop --artifact-dir release > /dev/null; cp release/artifacts/1/*.tar.gz .;"
    'proofmark archive release -o evidence.zip; export XDG_CONFIG_HOME="$PWD/reviewer"',
    "tutorial.md": GIT_USER + "pipx() { :; }; mkdir clone; mv examples clone; cd clone",
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = write_module(tmp_path_factory.mktemp("manual") / "project", {"a.mbt": SOURCE})
    assert proofmark("run", root, "--artifact-dir", root.parent / "run").returncode == 0
    return root.parent / "run"


def assert_is_quoted_from(page, output):
    """The page's `text` blocks are lines of the output, in its order. `...` stands for whatever was left out."""
    [path] = [path for path in PAGES if path.name == page]
    quoted = "".join(re.findall(r"```text\n(.*?)```", path.read_text(), re.DOTALL)).splitlines()
    assert quoted
    printed = iter(output.splitlines())
    for line in quoted:
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert line == "..." or any(re.fullmatch(pattern, each) for each in printed), f"{line}\nis not in\n{output}"


@pytest.mark.parametrize("page", dict.fromkeys(page for page, _ in RUNNABLE))
def test_a_page_works_as_written(page, finished, tmp_path):
    shutil.copytree(finished.parent / "project", tmp_path / "project")
    for name in ("calendar", "contracts", "github"):
        copy_example(name, tmp_path / "examples" / name)
    signer = public_key_path(default_key_path()).read_bytes()
    write_tree(tmp_path, {"signer.pub": signer, "policy.toml": "least_score = 50\n"})
    mutant = proofmark("run", tmp_path / "project", "--list").stdout.split()[0]
    blocks = [re.sub(r"m-[0-9a-f]{16}", mutant, block) for name, block in RUNNABLE if name == page]
    # A command that ends in "# exits 1" must do so.
    blocks = [re.sub(r"(?m)^(.*)# exits 1$", r"status=0; \1 || status=$?; test $status = 1", b) for b in blocks]
    script = "\n".join([PREPARATION.get(page, ""), *(b if page in STORIES else f"(\n{b})" for b in blocks)])
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUN": str(finished),
        "SIGNING_KEY": default_key_path().read_text(),
    }
    argv = ["bash", "-ec", f"exec 2>&1; set -x\n{script}"]
    done = subprocess.run(argv, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    if page in STORIES:
        assert_is_quoted_from(page, done.stdout)


@pytest.mark.parametrize(
    "block", [block for page, block in BLOCKS if (page, block) not in RUNNABLE and "\nproofmark " in f"\n{block}"]
)
def test_the_other_commands_are_valid(block):
    for line in re.findall(r"^proofmark (.*)", block.replace("\\\n", ""), re.MULTILINE):
        command, _, _ = application().parse_args(shlex.split(line, comments=True), exit_on_error=False)
        assert command.__name__ == line.split()[0]
