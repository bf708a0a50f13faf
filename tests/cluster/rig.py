"""A private cluster to do harm to: a real Redis, real worker processes, and a store."""

import multiprocessing
import os
import secrets
import signal
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from shapeyard import Client
from shapeyard.storage.store import Store
from shapeyard.tasks import retrying
from shapeyard.tasks.board import Board
from shapeyard.tasks.job import Job
from shapeyard.tasks.redis_server import RedisServer
from tests.cluster.servers import BUCKET, ROOT, S3Proxy, Server, program
from tests.faulty_child import CONTROL, Control
from tests.results import PATIENCE, assert_same_result, is_running, until

__all__ = [
    "PATIENCE",
    "QUICK",
    "ROOT",
    "Rig",
    "assert_same_result",
    "is_running",
    "program",
    "until",
]

#: Most faults strike a job of one method, to keep the tests short.
QUICK = ("--methods", "skeleton-paths")
ONE_PROCESS = ("--processes", 1)

on_a_folder = pytest.mark.parametrize("store_kind", ["folder"])
on_a_bucket = pytest.mark.parametrize("store_kind", ["bucket"])
on_both_stores = pytest.mark.parametrize("store_kind", ["folder", "bucket"])

LAUNCHER = "tests.cluster.launcher"
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([LAUNCHER])


def forgive_nothing():
    """A prelude after which any failure that counts against a unit fails its job."""
    retrying.MAX_FAILURES = 1


def forked(target, *arguments):
    """Start a fork of the process that has done the commands' imports."""
    # The fork server does not inherit `sys.path`.
    with patch.dict(os.environ, PYTHONPATH=str(ROOT)):
        process = _FORKS.Process(target=target, args=arguments)
        process.start()
    return process


def _launch(arguments, environment, output, prelude):
    for name in [name for name in os.environ if name.startswith("SHAPEYARD_")]:
        del os.environ[name]  # The fork server has those of the test that started it.
    paths = map(output.with_suffix, (".out", ".err"))
    streams = [os.open(path, os.O_WRONLY | os.O_APPEND) for path in paths]
    import_module(LAUNCHER).launch(arguments, environment, streams, prelude)


class Command:
    """A running `shapeyard` command, in a process group of its own."""

    def __init__(self, arguments, environment, output, prelude=None):
        for suffix in (".out", ".err"):
            output.with_suffix(suffix).touch()
        self._process = forked(_launch, arguments, environment, output, prelude)
        self.pid, self._output = self._process.pid, output

    @property
    def stdout(self):
        return self._output.with_suffix(".out").read_text()

    @property
    def stderr(self):
        return self._output.with_suffix(".err").read_text()

    @property
    def exit_code(self):
        return self._process.exitcode

    def wait(self, seconds=PATIENCE):
        until(lambda: self.exit_code is not None, seconds)
        return self

    def children(self):
        with suppress(psutil.NoSuchProcess):
            return list(filter(is_running, psutil.Process(self.pid).children(recursive=True)))
        return []

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def kill(self):
        if self.exit_code is None:
            self._process.kill()
            self.signal_group(signal.SIGKILL)
        self.wait()


class Rig(Control):
    """Its store is a folder, or a prefix of its own behind a proxy of the server `s3`."""

    def __init__(self, folder, lease=2, server=None, s3=None):
        super().__init__(folder / "control")
        self.folder, self.lease = folder, lease
        self.server = server or Server(folder / "redis")
        self.server.start()
        self.proxy = s3 and S3Proxy(s3, self.server.host)
        self.location = f"s3://{BUCKET}/{secrets.token_hex(4)}" if s3 else str(folder / "store")
        with patch.dict(os.environ, self.environment):
            self.store = Store.at(self.location)
        self.client = self.client_of(self.server.url)
        self.commands = []

    @property
    def environment(self):
        return {
            "SHAPEYARD_REDIS_URL": self.server.url,
            "SHAPEYARD_STORE": self.location,
            "SHAPEYARD_LEASE_SECONDS": str(self.lease or ""),
            "SHAPEYARD_CACHE_DIR": str(self.folder / "cache"),
            "XDG_STATE_HOME": str(self.folder / "state"),
            CONTROL: str(self.control),
            **(self.proxy.variables if self.proxy else {}),
        }

    def client_of(self, redis_url):
        with patch.dict(os.environ, self.environment):
            return Client(redis_url, self.location)

    def close(self):
        for command in self.commands:
            command.kill()
        self.server.kill()
        if self.proxy:
            self.proxy.close()

    def start(self, *arguments, prelude=None, **environment):
        """Start a command. `prelude` is called in its process first."""
        output = self.folder / f"{len(self.commands)}-{arguments[0]}"
        self.commands.append(Command(arguments, self.environment | environment, output, prelude))
        return self.commands[-1]

    def shapeyard(self, *arguments, exit_code=0, seconds=PATIENCE, **options):
        command = self.start(*arguments, **options).wait(seconds)
        assert command.exit_code == exit_code, command.stderr
        return command

    def worker(self, concurrency=1, **options):
        """Start a worker, and wait until it has joined."""
        worker = self.start("worker", "--concurrency", concurrency, **options)

        def joined():
            assert worker.exit_code is None, worker.stderr
            return worker.pid in [each.pid for each in self.client.workers()]

        until(joined)
        return worker

    def submit(self, dataset):
        return self.client.submit(dataset, methods=QUICK[1])

    def board(self):
        return Board(RedisServer(self.server.url), self.store.identity())

    def job(self, job_id):
        return Job(self.store, job_id)

    def read(self, key):
        return self.store.backend.read(key)

    def write(self, key, content):
        """Replace a key's content behind the workers' backs, and empty their cache."""
        self.store.backend.delete(key)
        self.store.backend.create(key, content)
        for copy in Path(self.folder, "cache").glob("*" + key.replace("/", "+")):
            copy.unlink()

    def result(self, job_id):
        status = self.client.wait(job_id, PATIENCE)
        assert status.state == "done", status
        return self.client.fetch(job_id, self.folder / f"result-{job_id}")
