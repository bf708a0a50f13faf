"""Sending units through Celery. Both the submitter and the workers do it."""

import socket
from typing import Any

from celery import Celery
from kombu import Queue
from kombu.exceptions import OperationalError

from shapeyard.tasks.board import Board, queue_of
from shapeyard.tasks.redis_address import RedisAddress
from shapeyard.tasks.redis_server import TIMEOUT_SECONDS, RedisUnavailableError

RUN_UNIT = "shapeyard.run_unit"
CONTROL_EXCHANGE = "shapeyard"


class ShapeyardCelery(Celery):  # type: ignore[misc]
    """A Celery app that another project's `CELERY_*` variables do not reach.

    It delivers a message at most once. The board's leases make up for lost ones.
    """

    # In Celery, variables in the environment beat the settings for the backend and the broker.
    backend_cls = "disabled"

    def __init__(self, address: RedisAddress, **options: Any) -> None:
        super().__init__("shapeyard", loader="app", fixups=[], **options)
        self._broker_url = address.url
        # An idle consumer only listens, so nothing else would tell it that its connection is dead.
        probes = {"TCP_KEEPIDLE": 3, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3}
        self.conf.update(
            broker_use_ssl=address.tls or False,
            broker_transport_options={
                "ack_emulation": False,  # With it, a restart of Redis can crash the worker.
                "socket_timeout": TIMEOUT_SECONDS,
                "socket_connect_timeout": TIMEOUT_SECONDS,
                "socket_keepalive": True,
                "socket_keepalive_options": {
                    getattr(socket, name): probes[name] for name in probes if hasattr(socket, name)
                },
                "max_retries": 0,
            },
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_publish_retry=False,
            control_exchange=CONTROL_EXCHANGE,
        )

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._broker_url, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self._broker_url, **options)


def worker_queue(token: str) -> Any:
    """Return one worker's queue. Declaring it would leave a key in Redis for good."""
    return Queue(queue_of(token), no_declare=True)


def make_producer(address: RedisAddress) -> ShapeyardCelery:
    """Return an app that only sends, and leaves alone the caller's own Celery app."""
    return ShapeyardCelery(address, set_as_current=False)


def send_due_units(app: ShapeyardCelery, board: Board) -> None:
    """Send a unit for every free slot of the board's workers."""
    for (job_id, unit), token in board.offer():
        try:
            with board.server.explaining():
                app.send_task(
                    RUN_UNIT, (job_id, *unit), queue=worker_queue(token), ignore_result=True
                )
        except OperationalError:
            raise RedisUnavailableError(f"lost Redis at {board.server.address.public}") from None
