"""The board in Redis: which units are left, who runs which, and which workers are alive.

All of it can be rebuilt from the store. `board.lua` makes every change and lists the keys.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import redis
from pydantic import BaseModel
from redis.backoff import NoBackoff
from redis.retry import Retry

from shapeyard.errors import ShapeyardError
from shapeyard.tasks.environment import REDIS_URL, lease_seconds
from shapeyard.tasks.job import VERSION, Job
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.redis_address import RedisAddress

_WORKERS = "shapeyard:workers"
TIMEOUT_SECONDS = 3


class RedisUnreachableError(ShapeyardError, ConnectionError):
    """Redis does not answer, or refuses us."""


class Worker(BaseModel):
    """A live worker, as it describes itself."""

    name: str
    host: str
    pid: int
    version: str
    concurrency: int
    store: str
    #: None while the worker cannot see the store that it started with.
    store_identity: str | None
    draining: bool = False
    #: Filled in for the reader: the units in hand, and why it takes none of the reader's jobs.
    units: list[str] = []
    problem: str | None = None

    @property
    def id(self) -> str:
        return f"{self.name}:{self.pid}"


class Board:
    """Workers of one version on one store form a group, with a board and a queue of its own."""

    def __init__(self, address: RedisAddress, store_identity: str) -> None:
        self.address = address
        self.group = f"shapeyard:{store_identity}:{VERSION}"
        self.lease = lease_seconds()
        # No retries, which could run a script twice. Whatever a lost call misses, a lease mends.
        self._redis: Any = redis.Redis.from_url(
            address.url,
            decode_responses=True,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
            **address.tls,
        )
        source = (files(__package__) / "board.lua").read_text(encoding="utf-8")
        self._script = self._redis.register_script(source)

    def check(self) -> None:
        """Raise soon if Redis is unreachable, even where looking up its name hangs."""
        outcome: list[Exception | None] = [redis.TimeoutError("no answer")]

        def ping() -> None:
            try:
                self._redis.ping()
                outcome[0] = None
            except Exception as error:
                outcome[0] = error

        thread = threading.Thread(target=ping, daemon=True)
        thread.start()
        thread.join(TIMEOUT_SECONDS)
        if outcome[0] is not None:
            raise self._unreachable(outcome[0])

    def job_ids(self) -> list[str]:
        with self._reaching():
            return list(self._redis.zrange(f"{self.group}:jobs", 0, -1))

    def register(self, job: Job, unfinished: list[Unit]) -> None:
        if unfinished:
            units = [(job.outline.rank(unit.stage), _name(job, unit)) for unit in unfinished]
            self._do("register", job=job.id, units=units)

    def forget(self, job: Job) -> None:
        self._do("forget", job=job.id)

    def offer(self) -> list[tuple[str, Unit]]:
        """The job ids and units for which the caller must now send a message."""
        return [_parse(name) for name in self._do("offer")]

    def claim(self, job: Job, unit: Unit, holder: str) -> int:
        """Which attempt this is, or 0 if the unit is not to be run."""
        return int(self._do("claim", unit=_name(job, unit), holder=holder))

    def renew(self, job: Job, unit: Unit, holder: str) -> None:
        self._do("renew", unit=_name(job, unit), holder=holder)

    def finish(self, job: Job, unit: Unit) -> bool:
        """Whether this was the job's last unit."""
        return bool(self._do("finish", unit=_name(job, unit)))

    def fail(self, job: Job, unit: Unit, holder: str, blamed: Unit) -> int:
        """Put both units back, and give the number of times that the blamed one has failed."""
        rank = job.outline.rank(blamed.stage)
        names = {"unit": _name(job, unit), "blamed": _name(job, blamed)}
        return int(self._do("fail", **names, holder=holder, rank=rank))

    def beat(self, worker: Worker) -> bool:
        """Whether the worker is new to Redis."""
        slots = worker.concurrency if worker.store_identity and not worker.draining else 0
        return bool(self._do("beat", id=worker.id, worker=worker.model_dump_json(), slots=slots))

    def leave(self, worker: Worker) -> None:
        self._do("beat", id=worker.id)

    def workers(self) -> list[Worker]:
        """The live workers of every group."""
        workers = []
        with self._reaching():
            now = self._now()
            beats = [json.loads(beat) for beat in self._redis.hvals(_WORKERS)]
            groups = {beat["group"] for beat in beats}
            holders = {group: self._redis.hgetall(f"{group}:holders") for group in groups}
        for beat in beats:
            if beat["ends"] > now:
                worker = Worker.model_validate_json(beat["worker"])
                held = holders[beat["group"]].items()
                names = sorted(name for name, by in held if by.startswith(f"{worker.id} "))
                worker.units = ["{}/{}/{}".format(job, *unit) for job, unit in map(_parse, names)]
                workers.append(worker)
        return sorted(workers, key=lambda worker: (worker.host, worker.id))

    def rate(self, job: Job) -> float | None:
        """Units a second, over the job's latest units."""
        with self._reaching():
            finished = self._redis.lrange(f"{self.group}:{job.id}:recent", 0, -1)
            if len(finished) < 2:
                return None
            return (len(finished) - 1) / max(self._now() - float(finished[-1]), 1e-3)

    def _now(self) -> float:
        seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)

    def _do(self, operation: str, **given: object) -> Any:
        with self._reaching():
            return self._script([_WORKERS], [self.group, self.lease, operation, json.dumps(given)])

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise self._unreachable(error) from None

    def _unreachable(self, error: Exception) -> RedisUnreachableError:
        refused = isinstance(error, redis.AuthenticationError)
        # A server's own words can repeat the command that carried the password.
        if refused or (isinstance(error, redis.ResponseError) and "unknown command" in str(error)):
            reason = "it refuses the user or password"
        else:
            reason = " ".join(str(error).split()).rstrip(".")
        return RedisUnreachableError(
            f"cannot reach Redis at {self.address.public} ({reason}); "
            f"check the server and {REDIS_URL}"
        )


def _name(job: Job, unit: Unit) -> str:
    # Padded, because Redis sorts the units of a stage as text.
    return f"{job.id}/{unit.stage}/{unit.number:07}"


def _parse(name: str) -> tuple[str, Unit]:
    job_id, stage, number = name.split("/")
    return job_id, Unit(stage, int(number))
