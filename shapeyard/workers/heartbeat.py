"""The thread in every worker that keeps the cluster going with no client attached.

It never touches the store, so leases are renewed even while the store is slow.
"""

import logging
import os
import signal
import threading
import time
from contextlib import suppress

from shapeyard.tasks.redis_server import RedisUnavailableError
from shapeyard.workers.node import BEATS_PER_LEASE, WorkerNode
from shapeyard.workers.sweeper import Sweeper

log = logging.getLogger(__name__)


class Heartbeat(threading.Thread):
    """Beats for a worker, and stops it after `idle_exit` seconds with no job to work on."""

    def __init__(self, node: WorkerNode, sweeper: Sweeper, idle_exit: float | None) -> None:
        super().__init__(daemon=True)
        self._node = node
        self._sweeper = sweeper
        self._idle_exit = idle_exit
        self._over = threading.Event()
        self._last_needed = time.monotonic()
        self._is_leaving = False
        #: What kept the worker from any work, if that is why it was idle when it left.
        self.left_in_trouble: str | None = None

    def run(self) -> None:
        node, self._last_needed = self._node, time.monotonic()
        while not self._over.wait(node.board.lease / BEATS_PER_LEASE):
            began = self._sweeper.busy_since
            if began and time.monotonic() - began > max(node.patience, 30):
                node.sweep_error = f"the store at {node.store.location} does not answer"
                node.warn(f"{node.sweep_error}; taking no unit")
            trouble = node.sweep_error
            try:
                node.beat()
            except RedisUnavailableError as error:
                trouble = str(error)
                node.warn(f"{error}; trying again")
            except Exception:
                log.exception("the worker's heartbeat went wrong; trying again")
            self._leave_if_idle(trouble)

    def stop(self) -> None:
        """End the beating, and tell Redis that the worker has gone."""
        self._over.set()
        self.join()
        with suppress(RedisUnavailableError):
            self._node.board.leave(self._node.status.token)

    def _leave_if_idle(self, trouble: str | None) -> None:
        node = self._node
        has_work = node.jobs_on_board - set(node.status.unseen_jobs) or not self._sweeper.completed
        if node.jobs_in_hand() or (has_work and not trouble):
            self._last_needed = time.monotonic()
        elif self._idle_exit is not None and not self._is_leaving:
            self._is_leaving = time.monotonic() - self._last_needed >= self._idle_exit
            if self._is_leaving:
                self.left_in_trouble = trouble
                log.warning("no work for %g s; leaving", self._idle_exit)
                os.kill(os.getpid(), signal.SIGTERM)  # Celery's own way to a clean stop.
