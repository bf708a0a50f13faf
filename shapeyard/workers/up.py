"""A private cluster on this machine: one Redis and some workers, as child processes."""

import fcntl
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
from pathlib import Path

from celery.platforms import set_pdeathsig

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import replacing
from shapeyard.tasks.board import RedisUnreachableError
from shapeyard.tasks.client import Client
from shapeyard.tasks.environment import REDIS_URL, STORE, up_file, up_store


@dataclass
class PrivateCluster:
    client: Client
    store: Path
    port: int
    redis: subprocess.Popen[bytes]
    workers: list[subprocess.Popen[bytes]]

    def check(self) -> None:
        if self.redis.poll() is not None:
            raise ShapeyardError("Redis has stopped; `shapeyard up` goes on with the same jobs")
        if self.workers and all(worker.poll() is not None for worker in self.workers):
            raise ShapeyardError("every worker has stopped; `shapeyard up` starts them again")

    def wait_until_ready(self) -> None:
        while True:
            self.check()
            try:
                if len(self.client.workers()) >= sum(w.poll() is None for w in self.workers):
                    return
            except RedisUnreachableError:
                pass
            time.sleep(0.1)


@contextmanager
def private_cluster(workers: int) -> Iterator[PrivateCluster]:
    """Run a cluster that other commands find through `up_file`. Leaving drains its workers."""
    server = shutil.which("redis-server") or shutil.which("valkey-server")
    if server is None:
        raise ShapeyardError("redis-server is not on PATH; install Redis, or use `shapeyard run`")
    home = up_file().parent
    store = Path(os.environ.get(STORE) or up_store()).absolute()
    port, password = free_port(), secrets.token_hex(24)
    variables = {REDIS_URL: f"redis://:{password}@127.0.0.1:{port}/0", STORE: str(store)}

    with _only_one(home), ExitStack() as stack:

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
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def _only_one(home: Path) -> Iterator[None]:
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock = (home / "up.lock").open("w")
    except OSError as error:
        raise ShapeyardError(f"cannot write to {home}; set XDG_STATE_HOME") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ShapeyardError("`shapeyard up` is already running; use that cluster") from None
        yield
