"""Spreading work over threads in the calling process."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice

_MAX_THREADS = 4


def thread_pool() -> ThreadPoolExecutor:
    # Decoding and the kernels release the GIL, and threads, unlike forks, suit any caller.
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS))


def in_order[Item, Result](
    pool: ThreadPoolExecutor,
    work: Callable[[Item], Result],
    items: Iterable[Item],
    ahead: int,
    alone: Callable[[Item], Result],
) -> Iterator[Result]:
    """Yield the result for each item, with so many items ``ahead`` in the pool.

    Where the work runs out of memory, the items beside it may have taken that memory. So that item
    goes to ``alone``, once the others are finished.
    """
    started = ((item, pool.submit(work, item)) for item in items)
    pending: deque[tuple[Item, Future[Result]]] = deque(islice(started, ahead))
    while pending:
        item, future = pending.popleft()
        if isinstance(future.exception(), MemoryError):
            wait([other for _, other in pending])
            del future  # Its traceback holds the arrays.
            result = alone(item)
        else:
            result = future.result()
        pending.extend(islice(started, 1))
        yield result
