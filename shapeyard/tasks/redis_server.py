"""The connection to Redis, whose failures become one line that names the cause."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from shapeyard.errors import ShapeyardError
from shapeyard.tasks.environment import REDIS_URL
from shapeyard.tasks.redis_address import RedisAddress

TIMEOUT_SECONDS = 3

_CLUSTER_MODE = "runs in cluster mode, which Celery cannot use; use a Redis without it"
#: What the words in a server's refusal mean to a user.
_REFUSALS = {
    "maxmemory": "is full; raise its maxmemory, or make room",
    "read only": "is read-only; name the primary, and not a replica",
    "MISCONF": "is read-only, because it cannot save to its disk; see its log",
    "NOREPLICAS": "is read-only, because it has too few replicas",
    "cluster": _CLUSTER_MODE,
    "slot": _CLUSTER_MODE,
    "Moved": _CLUSTER_MODE,
    "permission": "denies its user keys or commands; allow `~shapeyard:* +@all -@dangerous`",
}


class RedisUnavailableError(ShapeyardError, ConnectionError):
    """Redis does not answer, or refuses what Shapeyard needs."""


class RedisServer:
    """The Redis at a URL."""

    def __init__(self, url: str) -> None:
        # A password such as a%41b is tried as it is typed, and then as a URL's quoting of aAb.
        *earlier, last = RedisAddress.readings(url)
        for address in earlier:
            self._connect(address)
            try:
                self.promptly(self.client.ping)
                return
            except RedisUnavailableError as error:
                if not isinstance(error, _LoginRefusedError):
                    raise
        self._connect(last)

    def promptly(self, ask: Callable[[], object]) -> None:
        """Call `ask`, and raise within seconds even where looking up the server's name hangs."""
        outcome: list[Exception | None] = [redis.TimeoutError("no answer")]

        def call() -> None:
            try:
                ask()
                outcome[0] = None
            except Exception as error:
                outcome[0] = error

        thread = threading.Thread(target=call, daemon=True)
        thread.start()
        thread.join(TIMEOUT_SECONDS)
        if outcome[0] is not None:
            with self.explaining():
                raise outcome[0]

    def probe_queues(self, prefix: str) -> None:
        """Send and take a message as Celery does. `PING` passes on servers where that fails."""
        # The tags put the keys into two slots, so that a server in cluster mode always refuses.
        queues = [f"{prefix}{{{tag}}}{secrets.token_hex(8)}" for tag in "ab"]
        self.client.exists(*queues)
        self.client.lpush(queues[0], "probe")
        self.client.brpop(queues, timeout=1)

    def allows_remote_control(self, exchange: str) -> bool:
        """Say whether the user has the channels and keys that `celery inspect` needs."""
        with self.explaining():
            try:
                self.client.scard(f"_kombu.binding.{exchange}.pidbox")
                with self.client.pubsub() as channels:
                    channels.psubscribe(f"/{self.address.database}.{exchange}.pidbox")
                    channels.get_message(timeout=TIMEOUT_SECONDS)
            except NoPermissionError:
                return False
        return True

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the errors of redis-py into one line that holds no password."""
        try:
            yield
        except redis.RedisError as error:
            raise self._explained(error) from None

    def _connect(self, address: RedisAddress) -> None:
        self.address = address
        # No retries, which could run a script twice. Whatever a lost call misses, a lease mends.
        self.client: Any = redis.Redis.from_url(
            address.url,
            decode_responses=True,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
            **address.tls,
        )

    def _explained(self, error: Exception) -> RedisUnavailableError:
        place, words = f"Redis at {self.address.public}", " ".join(str(error).split()).rstrip(".")
        remedy = f"check the server and {REDIS_URL}"
        # A server's own words can repeat the command that carried the password.
        if isinstance(error, redis.AuthenticationError) or "unknown command" in words:
            reason = "it refuses the user, the password or a command"
            return _LoginRefusedError(f"cannot reach {place} ({reason}); {remedy}")
        if not isinstance(error, redis.ResponseError):
            return RedisUnavailableError(f"cannot reach {place} ({words}); {remedy}")
        # Some versions of redis-py keep the server's error code only as the name of a class.
        said = f"{type(error).__name__} {words}".lower().replace("can't access", "permission")
        said = said.replace("can't run this command", "permission")
        meanings = (meaning for word, meaning in _REFUSALS.items() if word.lower() in said)
        return RedisUnavailableError(f"{place} {next(meanings, f'refuses a command ({words})')}")


class _LoginRefusedError(RedisUnavailableError):
    pass
