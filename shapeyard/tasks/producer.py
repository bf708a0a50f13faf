"""Sending units through Celery. Both the submitter and the workers do it."""

import socket
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from shapeyard.tasks.board import TIMEOUT_SECONDS, Board, RedisUnreachableError

RUN_UNIT = "shapeyard.run_unit"


def celery_settings(board: Board) -> dict[str, Any]:
    """Celery delivers a message at most once here. The board's leases make up for lost ones."""
    # An idle consumer only listens, so nothing else would tell it that its connection is dead.
    probes = {"TCP_KEEPIDLE": 3, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3}
    return {
        # Unlike `broker_url`, these two ignore another project's CELERY_BROKER_URL.
        "broker_read_url": board.address.url,
        "broker_write_url": board.address.url,
        "broker_use_ssl": board.address.tls or False,
        "broker_transport_options": {
            "ack_emulation": False,  # With it, a restart of Redis can crash the worker.
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "socket_keepalive": True,
            "socket_keepalive_options": {
                getattr(socket, name): probes[name] for name in probes if hasattr(socket, name)
            },
            "max_retries": 0,
        },
        "accept_content": ["json"],
        "task_serializer": "json",
        "task_default_queue": f"{board.group}:queue",
        "task_ignore_result": True,
        "task_publish_retry": False,
        "control_exchange": "shapeyard",
    }


def make_producer(board: Board) -> Celery:
    app = Celery("shapeyard", set_as_current=False, backend="disabled", fixups=[])
    app.conf.update(celery_settings(board))
    return app


def dispatch(app: Celery, board: Board) -> None:
    """Send a unit for every free slot of the board's workers."""
    try:
        for job_id, unit in board.offer():
            app.send_task(RUN_UNIT, (job_id, *unit), ignore_result=True)
    except (OperationalError, RedisError) as error:
        raise RedisUnreachableError(f"lost Redis at {board.address.public}") from error
