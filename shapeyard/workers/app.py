"""The Celery app: `shapeyard worker` runs it, and so does `celery -A shapeyard.workers.app worker`.

Importing this module reads the cluster's location from the environment.
"""

import os
import socket
import sys
from pathlib import Path
from typing import Any

from billiard.exceptions import WorkerLostError
from celery import Celery, bootsteps, signals
from celery.concurrency import get_implementation
from celery.worker import state
from kombu import Connection

from shapeyard.storage.store import Store
from shapeyard.tasks.board import Board, Worker
from shapeyard.tasks.environment import REDIS_URL, STORE, locate, shape_seconds
from shapeyard.tasks.job import VERSION
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.producer import RUN_UNIT, celery_settings, make_producer
from shapeyard.tasks.redis_address import RedisAddress
from shapeyard.workers.attempt import warm_up
from shapeyard.workers.keeper import Keeper
from shapeyard.workers.member import Member
from shapeyard.workers.pool import usable_cores

store = Store(Path(locate(STORE)).absolute())
store_identity = store.create()
board = Board(RedisAddress.parse(locate(REDIS_URL)), store_identity)

app = Celery("shapeyard", backend="disabled", fixups=[])
app.conf.update(
    celery_settings(board),
    broker_channel_error_retry=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_acks_late=False,
    # This concerns only late acknowledgement, but while it is off, every reconnect logs a warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_concurrency=usable_cores(),
    # A busy worker must not take a message that an idle one could run.
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=1,
    worker_enable_prefetch_count_reduction=False,  # With it, a reconnect halves the speed.
    worker_lost_wait=0.2,
    worker_proc_alive_timeout=60,
    worker_redirect_stdouts=False,
)


class EagerConnection(Connection):  # type: ignore[misc]
    """Celery has no setting for this, and backs off until it tries only every 30 seconds."""

    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        pauses = {"interval_start": 0.5, "interval_step": 0.5, "interval_max": 2}
        return super().ensure_connection(*args, **pauses | options)


class Membership(bootsteps.StartStopStep):  # type: ignore[misc]
    """Joins the cluster before the pool is forked, and stays in it until the pool has drained."""

    member: Member

    def __init__(self, controller: Any, **options: Any) -> None:
        if get_implementation(controller.pool_cls) is not get_implementation("prefork"):
            sys.exit("error: Shapeyard needs Celery's prefork pool; leave out --pool")
        shape_seconds()  # Refuse a bad value now, and not at the first shape.
        warm_up(None)
        worker = Worker(
            name=controller.hostname,
            host=socket.gethostname(),
            pid=os.getpid(),
            version=VERSION,
            concurrency=controller.concurrency,
            store=str(store.root),
            store_identity=store_identity,
        )
        Membership.member = Member(make_producer(board), board, store, worker)
        self._keeper = Keeper(self.member, lambda: state.should_stop is not None)
        signals.worker_ready.connect(self._on_ready)
        signals.worker_shutdown.connect(self._on_shutdown)

    def register_with_event_loop(self, controller: Any, hub: Any) -> None:
        # Celery itself takes up to five seconds to free the slot of a process that has died.
        hub.call_repeatedly(0.25, controller.pool.maintain_pool)

    def _on_ready(self, **_: Any) -> None:
        self._keeper.start()

    def _on_shutdown(self, **_: Any) -> None:
        if self._keeper.is_alive():
            self._keeper.stop()


app.amqp.Connection = EagerConnection
app.steps["worker"].add(Membership)


@app.task(name=RUN_UNIT, bind=True, shared=False)  # type: ignore[untyped-decorator]
def run_unit(task: Any, job_id: str, stage: str, number: int) -> None:
    Membership.member.run(job_id, Unit(stage, number), task.request.id)


@signals.task_failure.connect  # type: ignore[untyped-decorator]
def _on_failure(task_id: str, exception: BaseException, args: list[Any], **_: Any) -> None:
    if isinstance(exception, WorkerLostError):
        job_id, stage, number = args
        how = str(exception).removeprefix("Worker exited prematurely: ").partition(" Job:")[0]
        Membership.member.report_death(job_id, Unit(stage, number), task_id, how)
