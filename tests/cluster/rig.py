"""A private cluster to do harm to: a real Redis, real worker processes, and a store."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import time
from collections import namedtuple
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

import h5py
import numpy as np
import psutil
import redis

from shapeyard import Client
from shapeyard.storage.store import Store
from shapeyard.tasks.board import Board
from shapeyard.tasks.job import Job
from shapeyard.tasks.redis_address import RedisAddress
from shapeyard.workers.up import free_port

ROOT = Path(__file__).parents[2]
#: With every character that can derail a URL parser.
PASSWORD = "s3cr/et@pa#ss?w:ord"
#: Generous, for a loaded machine with a cold kernel cache.
PATIENCE = 120

#: Most faults strike a job of one method, to keep the tests short.
QUICK = ("--methods", "skeleton-paths")

_LAUNCHER = "tests.cluster.launcher"
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([_LAUNCHER])

Event = namedtuple("Event", "kind job stage number pid")


def until(condition, seconds=PATIENCE):
    """Wait for `condition()` to be true, and give its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.03)
    return value


def program(name):
    tools = os.pathsep.join(map(str, ROOT.glob(".tools/*/bin")))
    found = shutil.which(name) or shutil.which(name, path=tools)
    assert found, f"{name} is not on PATH; run scripts/ensure-tools.sh"
    return found


def assert_same_result(found, expected):
    """The same files, with the same text in the tables and the same bits in every array."""
    assert sorted(os.listdir(found)) == sorted(os.listdir(expected))  # noqa: PTH208
    for path in [*expected.glob("*.csv"), *expected.glob("*.json")]:
        assert (found / path.name).read_bytes() == path.read_bytes(), path.name
    for path in expected.glob("*.h5"):
        ours, theirs = _arrays(found / path.name), _arrays(path)
        assert ours.keys() == theirs.keys()
        assert theirs
        for name in theirs:
            np.testing.assert_array_equal(ours[name], theirs[name], f"{path.name}: {name}")


def _arrays(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _launch(*arguments):
    import_module(_LAUNCHER).launch(*arguments)


class Server:
    """A Redis of our own, which keeps its data on disk."""

    def __init__(self, folder, host="127.0.0.1"):
        self.folder, self.host, self.port = folder, host, free_port()
        self.url = f"redis://:{quote(PASSWORD, safe='')}@{host}:{self.port}/0"

    def start(self, *, empty=False, settings=""):
        if empty:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "redis.conf").write_text(
            f'bind {self.host}\nport {self.port}\nrequirepass "{PASSWORD}"\n'
            f"appendonly yes\nlogfile redis.log\n{settings}"
        )
        command = [program("redis-server"), "./redis.conf"]
        self.process = subprocess.Popen(command, cwd=self.folder)
        until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    close = kill

    def connect(self):
        return redis.Redis.from_url(self.url, decode_responses=True, retry=None)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "redis.log").read_text()
        with suppress(redis.ConnectionError), self.connect() as connection:
            return connection.ping()
        return False


class Command:
    """A running `shapeyard` command, in a process group of its own."""

    def __init__(self, process, output):
        self._process, self._output = process, output
        self.pid = process.pid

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


class Rig:
    def __init__(self, folder, lease=2, server=None):
        self.folder, self.store, self.control = folder, folder / "store", folder / "control"
        self.lease = lease
        self.control.mkdir()
        (self.control / "events").touch()
        self.server = server or Server(folder / "redis")
        self.server.start()
        self.client = Client(self.server.url, self.store)
        self.commands = []

    @property
    def environment(self):
        return {
            "SHAPEYARD_REDIS_URL": self.server.url,
            "SHAPEYARD_STORE": str(self.store),
            "SHAPEYARD_LEASE_SECONDS": str(self.lease or ""),
            "XDG_STATE_HOME": str(self.folder / "state"),
        }

    def close(self):
        for command in self.commands:
            command.kill()
        self.server.kill()

    def start(self, *arguments, prelude=None, **environment):
        """Start a command. `prelude` is called in its process first."""
        output = self.folder / f"{len(self.commands)}-{arguments[0]}"
        for suffix in (".out", ".err"):
            output.with_suffix(suffix).touch()
        given = (arguments, self.environment | environment, self.control, output, prelude)
        process = _FORKS.Process(target=_launch, args=given)
        process.start()
        self.commands.append(Command(process, output))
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
        return Board(RedisAddress.parse(self.server.url), Store(self.store).identity())

    def job(self, job_id):
        return Job(self.store / "jobs" / job_id)

    def result(self, job_id):
        status = self.client.wait(job_id, PATIENCE)
        assert status.state == "done", status
        return self.client.fetch(job_id, self.folder / f"result-{job_id}")

    def events(self, kind, **wanted):
        lines = (self.control / "events").read_text().split("\n")[:-1]
        events = (Event(*json.loads(line)) for line in lines)
        return [e for e in events if (wanted | {"kind": kind}).items() <= e._asdict().items()]

    def started(self, **wanted):
        return self.events("start", **wanted)

    @contextmanager
    def holding(self, name):
        """Keep a stage's units, or one unit `STAGE-NUMBER`, from getting past their start."""
        (self.control / f"hold-{name}").touch()
        try:
            yield
        finally:
            (self.control / f"hold-{name}").unlink()

    def inject(self, name, faults):
        """Make `STAGE-NUMBER` or `shape-POSITION` suffer faults, one at each attempt."""
        (self.control / f"fault-{name}").write_text(faults)
