"""Looking at part of a set."""

import time
from collections.abc import Iterable, Iterator, Sequence

SAMPLE_SIZE = 64


def spread[Item](items: Sequence[Item], count: int) -> list[Item]:
    """Return up to ``count`` items from all over a listing, in its order.

    Steps of the golden ratio fall in with no period, such as every second image being inverted.
    """
    if len(items) <= count:
        return list(items)
    positions = {int(step * 0.6180339887498949 % 1 * len(items)) for step in range(count)}
    return [items[position] for position in sorted(positions)]


def for_at_most[Item](seconds: float, items: Iterable[Item]) -> Iterator[Item]:
    """Yield items until the work on them has taken this much processor time.

    Where that happens depends on the machine, so no job's result may depend on it.
    """
    deadline = time.thread_time() + seconds
    for item in items:
        yield item
        if time.thread_time() > deadline:
            return
