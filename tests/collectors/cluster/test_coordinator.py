import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.loopback import running_cluster
from collectors.cluster.coordinator import Cluster
from collectors.cluster.members import connected
from collectors.cluster.worker import Gone
from collectors.process.safeguards import NO_SAFEGUARDS, Safeguards
from collectors.source.snapshot import take_snapshot
from collectors.tools import new_toolbox
from ledger.errors import ProofmarkError
from profiles.model.blob import Blob
from profiles.model.requests import Command, Limits
from profiles.model.source import tree_identity
from profiles.moonbit.module import is_compiler_input
from tests.support.projects import commit, run_checks, sh
from tests.support.running import PROJECT, campaign, proofmark, write_tree
from tests.support.runs.daily import runs_program, verdicts
from tests.support.waiting import eventually

IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}


def test_a_distributed_run_gives_the_verdicts_of_a_plain_one(distributed, plain):
    assert distributed.process.returncode == plain.process.returncode, distributed.process.stderr
    assert verdicts(distributed.report) == verdicts(plain.report)


def test_the_report_tells_the_lost_worker_from_the_refused_one_and_the_good_one(distributed):
    lost, refused, good = distributed.report["workers"]
    assert (lost["commands"] > 0, lost["refused"], lost["rechecked"]) == (True, False, False)
    assert (refused["commands"], refused["refused"]) == (0, True)
    assert (good["commands"] > 0, good["refused"], good["rechecked"]) == (True, False, True)
    assert good["tools"] == {tool["name"]: tool["sha256"] for tool in distributed.report["tools"]}
    assert any(lost["name"] in line for line in distributed.report["assurance"]["not_checked"])
    assert "run on 2 workers of a cluster, 1 refused" in distributed.process.stdout


def test_the_ledger_holds_no_address(distributed):
    assert "127.0.0.1" not in proofmark("log", distributed.folder, "--json").stdout


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def test_a_cluster_without_workers_is_an_error_and_leaves_no_run(cluster, root):
    run = campaign(root, "--scheduler", cluster.address, name="nobody", env=IMPATIENT)
    assert run.process.returncode == 2
    assert "no usable worker for 2 seconds. Start some with `dask worker`" in run.process.stderr
    assert not run.folder.exists()


def test_an_address_without_a_scheduler_is_an_error(root):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        run = campaign(root, "--scheduler", f"127.0.0.1:{reserved.getsockname()[1]}", name="nowhere", env=IMPATIENT)
    assert run.process.returncode == 2
    assert run.process.stderr.startswith("proofmark: There is no Dask scheduler")


def test_without_dask_the_message_names_the_extra(root, tmp_path):
    write_tree(tmp_path, {"distributed.py": "raise ModuleNotFoundError('distributed')"})
    env = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{PROJECT}"}
    assert "proofmark[cluster]" in campaign(root, "--scheduler", "", name="no-dask", env=env).process.stderr


def test_checks_are_refused(tmp_path):
    root = write_tree(tmp_path / "project", {"a": ""})
    run_checks(root, {"check": [{"name": "a", **sh("true")}]})
    done = proofmark("run", root, "--profile", tmp_path / "run.json", "--scheduler", "")
    assert (done.returncode, "Checks share one checkout" in done.stderr) == (2, True)


@pytest.fixture
def worker(cluster):
    process = cluster.add_worker(environment={"GREETING": "the worker's own"})
    yield process
    process.kill()
    process.wait()


@contextmanager
def workers_for(cluster, root, passed=(), safeguards=NO_SAFEGUARDS):
    snapshot = take_snapshot(root, is_compiler_input, salt=b"secret")
    with (
        connected(cluster.address) as members,
        Cluster(members, dict, passed, print, safeguards).open_workers(snapshot, new_toolbox({}), [].extend) as workers,
    ):
        yield workers, members, snapshot.source


def shell(script, **fields):
    return Command(step="step", argv=("sh", "-c", script), limits=Limits(60), checkout="restored", **fields)


def test_a_worker_gets_all_that_a_checkout_holds_and_each_blob_once(cluster, worker, tmp_path, monkeypatch):
    outside = write_tree(tmp_path / "outside", {"file": "outer file\n", "folder/file": "outer folder\n"})
    files = {".gitignore": "*.local\nnode_modules\n", "a.local": "ignored\n", "node_modules/m/index.js": "installed\n"}
    root = commit(tmp_path / "module", files | {"tool.sh": "echo executable\n", "naïve name": "odd\n"})
    (root / "tool.sh").chmod(0o775)
    for name, target in {"f": outside / "file", "d": outside / "folder", "i": root / "a.local"}.items():
        (root / name).symlink_to(target)
    given = {"given": Blob.of(b"input\n")}
    script = 'cat a.local node_modules/m/index.js na* f d/file i {tmp}/given; ./tool.sh; echo "$GREETING" | tr a-z A-Z'
    expected = "ignored\ninstalled\nodd\nouter file\nouter folder\nignored\ninput\nexecutable\nTHE WORKER'S OWN\n"
    monkeypatch.setenv("GREETING", "never sent")
    with workers_for(cluster, root, ["GREETING"]) as (workers, members, source):
        results = [workers.run(shell(script, inputs=given, passed=("GREETING",)))]
        root.rename(tmp_path / "gone")
        outside.rename(tmp_path / "gone too")
        unreadable = {"given": Blob(given["given"].digest, lambda: pytest.fail("it was sent again"))}
        results.append(workers.run(shell(script, inputs=unreadable, passed=("GREETING",))))
    for result in results:
        assert (result.stdout.text, result.stderr.text, result.changes) == (expected, "", {})
        assert (result.input_tree, result.worker) == (tree_identity(source, {}), members.all[0].name)


def test_a_worker_gets_a_commands_scaffolding(cluster, worker, tmp_path):
    with workers_for(cluster, write_tree(tmp_path / "module", {"a": ""})) as (workers, members, source):
        members.patience = 2
        result = workers.run(shell("cat moon.work", scaffolding={"moon.work": Blob.of(b"members = []\n")}))
    assert (result.stdout.text, result.changes, result.input_tree) == ("members = []\n", {}, tree_identity(source, {}))


def test_a_workers_commands_are_confined_and_their_output_is_masked_here(cluster, worker, tmp_path):
    keys = write_tree(tmp_path / "keys", {"key": "the-whole-secret", "copy": "the-whole-secret"})
    safeguards = Safeguards(hidden=(keys / "key",), secrets={"the seed": "the-whole-secret"})
    with workers_for(cluster, write_tree(tmp_path / "module", {"a": ""}), (), safeguards) as (workers, _, _):
        result = workers.run(shell(f"cat {keys}/key {keys}/copy"))
    assert (result.stdout.text, result.confinement.guards) == ("{the seed}", ("key",))
    assert "key: Permission denied" in result.stderr.text


def test_a_worker_that_lacks_a_passed_variable_is_refused(cluster, worker, tmp_path, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "1")
    with workers_for(cluster, tmp_path, ["ONLY_HERE"]) as (workers, members, _):
        members.patience = 2
        with pytest.raises(ProofmarkError, match="were refused: ONLY_HERE must be set"):
            workers.run(shell("true"))


def test_a_worker_without_proofmark_is_refused(cluster, tmp_path):
    write_tree(tmp_path, {"collectors.py": ""})  # it hides the installed package
    process = cluster.add_worker(environment={"PYTHONPATH": str(tmp_path)})
    with workers_for(cluster, tmp_path) as (workers, members, _):
        members.patience = 2
        with pytest.raises(ProofmarkError, match="were refused: this Proofmark is not installed there"):
            workers.run(shell("true"))
    process.kill()


def test_a_worker_keeps_nothing_of_a_run_that_was_cancelled(cluster, worker, tmp_path):
    with pytest.raises(Gone), workers_for(cluster, tmp_path) as (workers, _, _), ThreadPoolExecutor() as pool:
        waiting = pool.submit(workers.run, shell("sleep 59"))
        eventually(lambda: runs_program(worker, "sleep 59"))
        workers.cancel()
        waiting.result()
    eventually(lambda: not worker.children() and not any(Path(worker.cwd()).glob("proofmark-*")))
