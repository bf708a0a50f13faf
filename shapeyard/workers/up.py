"""A private cluster on this machine: one Redis and some workers, as child processes."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from celery.platforms import set_pdeathsig

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import replacing
from shapeyard.storage.locks import exclusively
from shapeyard.storage.store import Store
from shapeyard.tasks.client import Client
from shapeyard.tasks.environment import REDIS_URL, STORE, up_file, up_store
from shapeyard.tasks.redis_server import RedisUnavailableError


@dataclass
class PrivateCluster:
    """The running processes of `private_cluster`."""

    client: Client
    store: str
    port: int
    redis: subprocess.Popen[bytes]
    workers: list[subprocess.Popen[bytes]]

    def check(self) -> None:
        """Raise if the cluster can do no more work."""
        if self.redis.poll() is not None:
            raise ShapeyardError("Redis has stopped; `shapeyard up` goes on with the same jobs")
        if self.workers and all(worker.poll() is not None for worker in self.workers):
            raise ShapeyardError("every worker has stopped; `shapeyard up` starts them again")

    def wait_until_ready(self) -> None:
        """Block until Redis answers and every worker has joined."""
        while True:
            self.check()
            try:
                if len(self.client.workers()) >= sum(w.poll() is None for w in self.workers):
                    return
            except RedisUnavailableError:
                pass
            time.sleep(0.1)


@contextmanager
def private_cluster(workers: int) -> Iterator[PrivateCluster]:
    """Run a cluster that other commands find through `up_file`. Leaving drains its workers."""
    server = shutil.which("redis-server") or shutil.which("valkey-server")
    if server is None:
        raise ShapeyardError("redis-server is not on PATH; install Redis, or use `shapeyard run`")
    home = up_file().parent
    store = Store.at(os.environ.get(STORE) or str(up_store())).location
    port, password = free_port(), secrets.token_hex(24)
    variables = {REDIS_URL: f"redis://:{password}@127.0.0.1:{port}/0", STORE: store}

    with ExitStack() as stack:
        try:
            home.mkdir(parents=True, exist_ok=True)
            running = "`shapeyard up` is already running; use that cluster"
            stack.enter_context(exclusively(home / "up.lock", running))
        except OSError as error:
            raise ShapeyardError(f"cannot write to {home}; set XDG_STATE_HOME") from error

        def start(*command: str, stdin: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
            # In a session of its own, so that Ctrl-C reaches only us and Redis can be stopped last.
            process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                env=os.environ | variables,
                start_new_session=True,
                preexec_fn=lambda: set_pdeathsig("SIGTERM"),  # Ends with us, if we are killed.
            )
            stack.callback(process.wait)
            return process

        # Configured through stdin, which keeps the password out of the process list.
        redis = start(server, "-", stdin=subprocess.PIPE)
        stack.callback(redis.terminate)
        assert redis.stdin is not None
        with redis.stdin:
            redis.stdin.write(
                f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\n'.encode()
            )

        cluster = PrivateCluster(Client(variables[REDIS_URL], store), store, port, redis, [])
        cluster.wait_until_ready()
        with replacing(up_file()) as temporary:
            temporary.touch(mode=0o600)
            temporary.write_text(json.dumps(variables), encoding="utf-8")
        stack.callback(up_file().unlink, missing_ok=True)
        for _ in range(workers):
            command = ("-P", "-m", "shapeyard", "worker", "--concurrency", "1")
            cluster.workers.append(start(sys.executable, *command))
        for worker in cluster.workers:
            stack.callback(worker.terminate)
        cluster.wait_until_ready()
        yield cluster


def free_port() -> int:
    """Return a port of this machine on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
