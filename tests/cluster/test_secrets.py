"""Passwords, TLS, pickles, and a Redis that is not there."""

import os
import signal
import subprocess
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kombu import Connection
from redis.connection import parse_url

from shapeyard.errors import ShapeyardError
from shapeyard.tasks.producer import RUN_UNIT, make_producer, worker_queue
from shapeyard.tasks.redis_address import RedisAddress
from shapeyard.workers.up import free_port
from tests.cluster.rig import PATIENCE, QUICK, program, until
from tests.cluster.servers import PASSWORD
from tests.faulty_child import SPAWN

FRAGMENTS = ("s3cr", "w:ord", "w%3Aord")


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("%41"), min_size=1), st.booleans())
def test_both_libraries_read_any_password_as_it_was_typed(password, quoted):
    typed = quote(password, safe="") if quoted else password
    address = RedisAddress.readings(f"redis://:{typed}@127.0.0.1:7000/2")[-quoted]
    assert address.public == "redis://127.0.0.1:7000/2"
    assert parse_url(address.url)["password"] == Connection(address.url).password == password


@pytest.mark.parametrize(
    "url",
    ["s3cr", "http://:s3cr@host", "redis://:s3cr", "redis://host/s3cr", "redis://h?password=s3cr"],
)
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(ShapeyardError, match="must look like") as caught:
        RedisAddress.readings(url)
    assert "s3cr" not in str(caught.value)


def test_no_password_reaches_a_log_the_process_list_or_the_store(rig, dataset):
    raw = {"SHAPEYARD_REDIS_URL": f"redis://:{PASSWORD}@127.0.0.1:{rig.server.port}"}
    worker = rig.start("worker", "--verbose", "--concurrency", 1, **raw, **{SPAWN: "yes"})
    job = rig.shapeyard("submit", dataset, *QUICK, **raw).stdout.strip()
    rig.result(job)
    rig.server.kill()
    until(lambda: "Cannot connect" in worker.stderr and "cannot reach" in worker.stderr)

    written = [
        *rig.folder.glob("*.err"),
        *rig.folder.glob("*.out"),
        *rig.folder.glob("store/**/*.*"),
    ]
    seen = b"".join(path.read_bytes() for path in written if path.is_file())
    seen += str([child.cmdline() for child in worker.children()]).encode()
    assert not [fragment for fragment in FRAGMENTS if fragment.encode() in seen]


@pytest.mark.parametrize("trouble", ["down", "silent", "wrong password"])
def test_an_unreachable_redis_gives_one_line(rig, dataset, trouble):
    job, url = rig.submit(dataset), rig.server.url
    if trouble == "down":
        rig.server.kill()
    elif trouble == "silent":
        rig.server.process.send_signal(signal.SIGSTOP)
    else:
        url = url.replace("@127", "x@127")
    commands = [["status"], ["submit", dataset], ["worker"], ["workers"]]
    commands += [[name, job] for name in ("status", "wait", "cancel", "retry")]
    for command in [rig.start(*each, SHAPEYARD_REDIS_URL=url) for each in commands]:
        assert command.wait().exit_code == 1
        (line,) = command.stderr.splitlines()
        assert line.startswith(f"error: cannot reach Redis at redis://127.0.0.1:{rig.server.port}")
        assert not [fragment for fragment in FRAGMENTS if fragment in line]
    assert rig.store.job_ids() == [job]


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickled_message_is_refused(rig, dataset):
    worker = rig.worker()
    queue = worker_queue(rig.client.workers()[0].token)
    with make_producer(rig.board().server.address) as app:
        trap = MakesAFolder(rig.folder / "unpickled")
        app.send_task(RUN_UNIT, (trap,), serializer="pickle", queue=queue)
    until(lambda: "Refusing to deserialize" in worker.stderr)
    rig.result(rig.submit(dataset))
    assert not (rig.folder / "unpickled").exists()


def test_rediss_works_and_checks_the_certificate(rig, dataset):
    key, certificate, port = rig.folder / "key.pem", rig.folder / "certificate.pem", free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    rig.server.kill()
    tls = f"tls-port {port}\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-auth-clients no"
    rig.server.start(settings=tls)

    url = f"rediss://:{PASSWORD}@127.0.0.1:{port}/0"
    with pytest.raises(ShapeyardError, match="certificate verify failed"):
        rig.client_of(url).workers()
    untrusting = make_producer(RedisAddress.readings(url)[0])
    with pytest.raises(Exception, match="certificate verify failed"):
        untrusting.connection_for_write().connect()

    trusted = f"{url}?ssl_ca_certs={certificate}"
    rig.worker(SHAPEYARD_REDIS_URL=trusted)
    client = rig.client_of(trusted)
    assert client.wait(client.submit(dataset, methods="skeleton-paths"), PATIENCE).state == "done"
