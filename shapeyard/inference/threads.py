"""Spreading work over threads in the calling process."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any
from weakref import WeakSet

_MAX_THREADS = 4


class Threads(ThreadPoolExecutor):
    """Decoding and the kernels release the GIL, and threads, unlike forks, suit any caller."""

    def __init__(self) -> None:
        super().__init__(min(os.process_cpu_count() or 1, _MAX_THREADS))
        self._started: WeakSet[Future[Any]] = WeakSet()

    def in_order[Item, Result](
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        ahead: int,
        alone: Callable[[Item], Result],
    ) -> Iterator[Result]:
        """Yield the result for each item, with so many items ``ahead`` in the pool.

        Where the work runs out of memory, other work may have taken that memory. So that item goes
        to ``alone``, once all that any `in_order` of this pool has started is finished.
        """
        started = ((item, self._start(work, item)) for item in items)
        pending: deque[tuple[Item, Future[Result]]] = deque(islice(started, ahead))
        while pending:
            item, future = pending.popleft()
            if isinstance(future.exception(), MemoryError):
                del future  # Its traceback holds the arrays.
                wait(self._started)
                result = alone(item)
            else:
                result = future.result()
            pending.extend(islice(started, 1))
            yield result

    def _start[Item, Result](self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        future = self.submit(work, item)
        self._started.add(future)
        return future
