"""The descriptors of the whole set, as the later stages read them.

Features and paths are nearly all of the bytes, so they stay in the shards: a worker then fetches
only those that its units need, and nobody waits for `shapes.h5`. `gather` joins the other columns.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import batched
from typing import cast

import numpy as np

from shapeyard.learning.descriptors import Descriptors
from shapeyard.ragged import Array, Ragged, take_rows
from shapeyard.storage.records import append_table, read_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import SHAPES
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import Unit

_TABLE = Unit("gather")
_MOST_BYTES_IN_MEMORY = 32 << 20
SHARDS_A_WRITE = 4


class _ShardedColumn:
    """One dataset of every shard, end to end. Like a dataset, it gives rows on request.

    It keeps one shard open, so rows are quickest to read in rising order.
    """

    def __init__(self, job: Job, name: str, starts: Array, empty: Array, stack: ExitStack) -> None:
        self._job, self._name, self._starts, self._empty = job, name, starts, empty
        self._stack, self._shard = stack.enter_context(ExitStack()), -1
        self.shape, self.dtype = (int(starts[-1]), *empty.shape[1:]), empty.dtype
        self.nbytes = int(np.prod(self.shape)) * empty.itemsize

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, rows: slice | int | Array) -> Array:
        if not isinstance(rows, slice) or rows.step:
            picked = np.arange(len(self))[rows]
            taken = take_rows(cast(Array, self), picked.ravel())
            return taken.reshape(*picked.shape, *self.shape[1:])
        start, stop, _ = rows.indices(len(self))
        parts = [self._empty]
        while start < stop:
            shard = int(self._starts.searchsorted(start, "right")) - 1
            first, end = self._starts[shard : shard + 2].tolist()
            parts.append(self._part(shard)[start - first : min(stop, end) - first])
            start = end
        return parts[1] if len(parts) == 2 else np.concatenate(parts)

    def _part(self, shard: int) -> Array:
        if shard != self._shard:
            self._stack.close()
            file = self._stack.enter_context(self._job.reading(Unit("extract", shard)))
            self._shard, self._dataset = shard, file[f"descriptors/{self._name}"]
        return cast(Array, self._dataset)


@contextmanager
def descriptors_of(job: Job) -> Iterator[Descriptors]:
    """Give the set's descriptors. Large columns are read as they are asked for."""
    if not job.plan.units(_TABLE.stage):  # A job that trains nothing has only `shapes.h5`.
        with job.reading(SHAPES) as file:
            yield read_record(file, Descriptors, lazy=True)
        return
    with ExitStack() as stack:
        table, starts = _kept(job) or _gathered(job, stack, lazy=True)
        yield _with_shards(job, table, starts, stack)


@lru_cache(maxsize=1)
def _kept(job: Job) -> tuple[Descriptors, Array] | None:
    """Keep what is small between units: opening the columns takes longer than most units do."""
    with job.reading(_TABLE) as file:
        if file.id.get_filesize() > _MOST_BYTES_IN_MEMORY:
            return None
    with ExitStack() as stack:
        table, starts = _gathered(job, stack, lazy=False)
        whole = _with_shards(job, table, starts, stack)
        if whole.features.nbytes <= _MOST_BYTES_IN_MEMORY:
            table = replace(table, features=whole.features[:])
        if whole.paths.values.nbytes <= _MOST_BYTES_IN_MEMORY:
            table = replace(table, paths=replace(whole.paths, values=whole.paths.values[:]))
    return table, starts


def _gathered(job: Job, stack: ExitStack, *, lazy: bool) -> tuple[Descriptors, Array]:
    """Return the table with no rows of features or paths, and the first row of each shard."""
    file = stack.enter_context(job.reading(_TABLE))
    return read_record(file, Descriptors, lazy=lazy), file["starts"][()]


def _with_shards(job: Job, table: Descriptors, starts: Array, stack: ExitStack) -> Descriptors:
    """Fill in the columns that have no rows."""

    def column(name: str, own: Array, starts: Array) -> Array:
        return own if len(own) else cast(Array, _ShardedColumn(job, name, starts, own[:], stack))

    offsets = table.path_lengths.offsets
    paths = Ragged(column("paths/values", table.paths.values, offsets[starts]), offsets)
    return replace(table, features=column("features", table.features, starts), paths=paths)


def _gather(job: Job, unit: Unit) -> None:
    sizes: list[int] = []
    with job.writing(unit) as file:
        for shards in batched(job.plan.units("extract"), SHARDS_A_WRITE, strict=False):
            parts = [_small_columns(job, shard) for shard in shards]
            append_table(file, Descriptors.concatenate(parts))
            sizes += map(len, parts)
        file["starts"] = np.cumsum([0, *sizes])


def _small_columns(job: Job, shard: Unit) -> Descriptors:
    with job.reading(shard) as file:
        group = file["descriptors"]
        paths = Ragged(group["paths/values"][:0], 0 * group["paths/offsets"][()])
        return read_record(group, Descriptors, features=group["features"][:0], paths=paths)


GATHER = Work.of(_TABLE.stage, "joining the shards for training", [_gather])
