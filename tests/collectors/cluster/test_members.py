from distributed import Client

from benchmarks.loopback import running_cluster
from collectors.cluster import members


def test_an_answer_arrives_though_fetching_it_takes_longer_than_a_poll(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "_POLL_SECONDS", 0.001)
    with running_cluster(tmp_path) as cluster:
        cluster.add_worker()
        with Client(cluster.address, set_as_default=False, direct_to_workers=False) as client:
            workers = members.Members(client)
            with workers.turn() as worker:
                assert len(workers.call(worker, bytes, 20 << 20)) == 20 << 20
