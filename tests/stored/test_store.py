"""A store's finished job, as release 0.1.0 left it."""

from contextlib import closing

from shapeyard import Client
from tests.cluster.servers import Server


def test_a_finished_job_works_with_every_command(released, answers, tmp_path):
    job, store = answers["job"], released / "store"
    stored = {path.name: path.read_bytes() for path in (store / "jobs" / job / "result").iterdir()}
    with closing(Server(tmp_path / "redis")) as server:
        server.start()
        client = Client(server.url, store)
        for call in (client.status, client.wait, client.retry, client.cancel):
            status = call(job)
            assert (status.state, status.name, status.shapes) == ("done", "figures", 12)
            assert (status.done, status.total, status.skipped) == (62, 62, 0)
        assert client.jobs() == [status]

        out = client.fetch(job, released / "regularity", overwrite=True)
        assert {path.name: path.read_bytes() for path in out.iterdir()} == stored
        assert client.clean([job]) == [job]
        assert client.jobs() == []
    assert not list((store / "jobs").iterdir())
