"""The Celery app: `shapeyard worker` runs it, and so does `celery -A shapeyard.workers.app worker`.

Importing this module reads the cluster's location from the environment. Celery's threads take the
units, and each hands its unit to a child process of the same `Pool` that `shapeyard run` uses.
"""

import os
import socket
import sys
from functools import cache
from typing import Any

from celery import bootsteps, signals
from celery.concurrency import get_implementation
from celery.worker import state
from kombu import Connection

from shapeyard.errors import ShapeyardError
from shapeyard.storage.store import Store, new_token
from shapeyard.tasks.board import Board, JobUnit, WorkerStatus, queue_of
from shapeyard.tasks.environment import REDIS_URL, STORE, file_cache, locate
from shapeyard.tasks.job_records import VERSION
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.producer import CONTROL_EXCHANGE, RUN_UNIT, ShapeyardCelery, worker_queue
from shapeyard.tasks.redis_server import RedisServer
from shapeyard.workers.heartbeat import Heartbeat
from shapeyard.workers.node import WorkerNode
from shapeyard.workers.pool import Pool, usable_cores
from shapeyard.workers.sweeper import Sweeper

_server = RedisServer(locate(REDIS_URL))
_token = new_token()

app = ShapeyardCelery(_server.address)
app.conf.update(
    broker_channel_error_retry=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_acks_late=False,
    task_default_queue=queue_of(_token),
    task_queues=[worker_queue(_token)],
    # This concerns only late acknowledgement, but while it is off, every reconnect logs a warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_concurrency=usable_cores(),
    worker_pool="threads",
    worker_prefetch_multiplier=0,  # No limit: the board sends only as many as there are free slots.
    worker_enable_prefetch_count_reduction=False,
    worker_redirect_stdouts=False,
)


@cache
def _checked_cluster() -> tuple[Store, Board]:
    store = Store.at(locate(STORE), file_cache)
    board = Board(_server, store.prepare())
    board.check()
    return store, board


class EagerConnection(Connection):  # type: ignore[misc]
    """Celery has no setting for this, and backs off until it tries only every 30 seconds."""

    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        pauses = {"interval_start": 0.5, "interval_step": 0.5, "interval_max": 2}
        return super().ensure_connection(*args, **pauses | options)


class JoinCluster(bootsteps.Step):  # type: ignore[misc]
    """Checks Redis and the store as the worker starts, and keeps the worker in the cluster."""

    node: WorkerNode
    heartbeat: Heartbeat

    def __init__(self, controller: Any, idle_exit: float | None = None, **options: Any) -> None:
        try:
            self._join(controller, options)
        except ShapeyardError as error:
            sys.exit(f"error: {error}")
        self._sweeper = Sweeper(self.node)
        JoinCluster.heartbeat = Heartbeat(self.node, self._sweeper, idle_exit)
        signals.worker_ready.connect(self._on_ready, weak=False)
        signals.worker_shutdown.connect(self._on_shutdown, weak=False)

    def _join(self, controller: Any, options: dict[str, Any]) -> None:
        threads = get_implementation("threads")
        if get_implementation(controller.pool_cls) is not threads or options.get("autoscale"):
            raise ShapeyardError(
                "Shapeyard runs its own processes; leave out --pool and --autoscale"
            )
        if queue_of(_token) not in app.amqp.queues.consume_from:
            raise ShapeyardError("each worker has a queue of its own; leave out --queues")
        store, board = _checked_cluster()
        app.conf.worker_enable_remote_control = _server.allows_remote_control(CONTROL_EXCHANGE)
        self._pool = Pool(controller.concurrency)
        self._pool.warm_up(store.location)
        store.add_worker(_token)
        status = WorkerStatus(
            name=controller.hostname,
            host=socket.gethostname(),
            pid=os.getpid(),
            version=VERSION,
            concurrency=controller.concurrency,
            store=store.location,
            store_identity=board.store_identity,
            token=_token,
        )
        JoinCluster.node = WorkerNode(
            store, board, self._pool, status, lambda: state.should_stop is not None
        )

    def _on_ready(self, **_: Any) -> None:
        self._sweeper.start()
        self.heartbeat.start()

    def _on_shutdown(self, **_: Any) -> None:
        self._pool.close()
        if self.heartbeat.is_alive():
            self._sweeper.stop()
            self.heartbeat.stop()


app.amqp.Connection = EagerConnection
app.steps["worker"].add(JoinCluster)


@app.task(name=RUN_UNIT, shared=False)  # type: ignore[untyped-decorator]
def run_unit(job_id: str, stage: str, number: int) -> None:
    """Run one unit of a job."""
    JoinCluster.node.run(JobUnit(job_id, Unit(stage, number)))


def run_worker(name: str, concurrency: int | None, idle_exit: float | None, verbose: bool) -> None:
    """Run a worker until it is stopped, and raise if it did not end well."""
    _checked_cluster()  # Before Celery has printed anything, so that a refusal is one line.
    worker = app.Worker(
        hostname=f"{name}@{socket.gethostname()}",
        concurrency=concurrency,
        loglevel="INFO" if verbose else "WARNING",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
        idle_exit=idle_exit,
    )
    worker.start()
    if trouble := JoinCluster.heartbeat.left_in_trouble:
        raise ShapeyardError(trouble)
    if worker.exitcode or state.should_stop is None:
        raise ShapeyardError("the worker has stopped on an error; its log has the cause")
