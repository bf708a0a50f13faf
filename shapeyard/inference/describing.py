"""Describing shapes in this process, for callers that run no job."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from numpy.typing import ArrayLike

from shapeyard.datasets.dataset import Dataset, Entry, open_dataset
from shapeyard.datasets.decode import decode_all
from shapeyard.datasets.files.listing import input_name
from shapeyard.datasets.in_memory import decoding_of, silhouette_of
from shapeyard.datasets.objects.cutting import CutShape
from shapeyard.datasets.objects.naming import entries_of
from shapeyard.datasets.options import Decoding
from shapeyard.errors import UnusableShapeError
from shapeyard.learning.descriptors import Descriptor, Descriptors, Extracted, extract
from shapeyard.parameters import Extraction

Needs = Collection[Descriptor]
ShapeInput = ArrayLike | str | os.PathLike[str]

#: So many shapes are in hand at a time, or that many images of many objects.
_BATCH, _SHEETS = 256, 2
_MAX_THREADS, _A_THREAD = 4, 32
_OUT_OF_MEMORY = "there is not enough memory to read and describe it"


def describe_dataset(
    dataset: Dataset, extraction: Extraction, needs: Needs
) -> Iterator[tuple[list[Entry], list[str | None], Descriptors]]:
    """Yield batches of shapes' entries, each one's fault or None, and the others' descriptors.

    An image that is cut into objects has an entry for each.
    """

    def describe(shape: CutShape) -> Extracted:
        return extract(shape.silhouette, extraction, needs)

    def read(source: tuple[Entry, bytes]) -> list[tuple[Entry, CutShape | Extracted | str]]:
        shapes = decode_all(source[1], dataset.decoding).shapes
        # A lone shape's mask is as large as its image, so it is described at once.
        parts = shapes if len(shapes) > 1 else [describe(shapes[0])]
        return list(zip(entries_of(source[0], shapes), parts, strict=True))

    def finish(part: CutShape | Extracted | str) -> Extracted:
        if isinstance(part, str):
            raise UnusableShapeError(part)
        return describe(part) if isinstance(part, CutShape) else part

    size = _SHEETS if dataset.decoding.splits_images else _BATCH
    for start in range(0, len(dataset.entries), size):
        listed = dataset.entries[start : start + size]
        outcomes = _attempts(read, list(zip(listed, dataset.payloads(listed), strict=True)))
        found: list[tuple[Entry, CutShape | Extracted | str]] = []
        for entry, outcome in zip(listed, outcomes, strict=True):
            found += [(entry, outcome)] if isinstance(outcome, str) else outcome
        for first in range(0, len(found), _BATCH):
            entries, parts = zip(*found[first : first + _BATCH], strict=True)
            yield list(entries), *_batch(finish, parts, extraction, needs)


def describe_all(
    shapes: Sequence[ShapeInput],
    extraction: Extraction,
    needs: Needs,
    decoding: Decoding | None = None,
) -> tuple[Descriptors, Decoding]:
    """Return a row for each array or file. A shape that cannot be used raises its error."""
    files = [os.fspath(shape) for shape in shapes if isinstance(shape, str | os.PathLike)]
    arrays = [shape for shape in shapes if not isinstance(shape, str | os.PathLike)]
    if files and arrays:
        raise ValueError("give either masks or file paths, not both")
    if files:
        return _describe_files(files, extraction, needs, decoding)
    return _describe_arrays(arrays, extraction, needs, decoding)


def _describe_arrays(
    arrays: Sequence[ArrayLike], extraction: Extraction, needs: Needs, decoding: Decoding | None
) -> tuple[Descriptors, Decoding]:
    settled = decoding_of(arrays, decoding)

    def work(array: ArrayLike) -> Extracted:
        return extract(silhouette_of(array, settled), extraction, needs)

    parts = []
    for start in range(0, max(len(arrays), 1), _BATCH):
        causes, part = _batch(work, arrays[start : start + _BATCH], extraction, needs)
        _require_all([f"mask {start + place}" for place in range(len(causes))], causes)
        parts.append(part)
    return Descriptors.concatenate(parts), settled


def _describe_files(
    files: list[str], extraction: Extraction, needs: Needs, decoding: Decoding | None
) -> tuple[Descriptors, Decoding]:
    files = [input_name(file) for file in files]
    distinct = list(dict.fromkeys(files))
    if folder := next(filter(os.path.isdir, distinct), None):
        raise UnusableShapeError(f"{folder} is a folder; list its files")
    with open_dataset(distinct, labelled=False, trained_on=decoding) as dataset:
        _require_all([s.source for s in dataset.skipped], [s.cause for s in dataset.skipped])
        rows = {entry.source: row for row, entry in enumerate(dataset.entries)}
        if len(rows) < len(dataset.entries) or rows.keys() != set(distinct):
            raise UnusableShapeError("each path must name a file that holds exactly one shape")
        # Each file is one shape, so the files make no set of sheets.
        settled = dataset.decoding.model_copy(update={"sheets": bool(decoding and decoding.sheets)})
        whole, parts = replace(dataset, decoding=settled.for_one_shape()), []
        for entries, causes, part in describe_dataset(whole, extraction, needs):
            _require_all([entry.source for entry in entries], causes)
            parts.append(part)
    return Descriptors.concatenate(parts).take([rows[file] for file in files]), settled


def _batch[Item](
    work: Callable[[Item], Extracted], items: Sequence[Item], extraction: Extraction, needs: Needs
) -> tuple[list[str | None], Descriptors]:
    outcomes = _attempts(work, items)
    usable = [each for each in outcomes if not isinstance(each, str)]
    causes = [each if isinstance(each, str) else None for each in outcomes]
    some = [usable[start : start + _A_THREAD] for start in range(0, len(usable) or 1, _A_THREAD)]
    with thread_pool() as pool:
        parts = list(pool.map(lambda shapes: Descriptors.of(shapes, extraction, needs), some))
    return causes, Descriptors.concatenate(parts)


def _attempts[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result | str]:
    """Return the result for each item, or the cause of its being unusable."""

    def attempt(item: Item) -> Result | str:
        try:
            return work(item)
        except UnusableShapeError as error:
            return str(error)
        except MemoryError:
            return _OUT_OF_MEMORY

    with thread_pool() as pool:
        outcomes = list(pool.map(attempt, items))
    for place, outcome in enumerate(outcomes):
        if outcome is _OUT_OF_MEMORY:  # The shapes beside it may have taken the memory.
            outcomes[place] = attempt(items[place])
    return outcomes


def thread_pool() -> ThreadPoolExecutor:
    """Return the threads for work in the calling process."""
    # Decoding and the kernels release the GIL, and threads, unlike forks, suit any caller.
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS))


def _require_all(names: Sequence[str], causes: Sequence[str | None]) -> None:
    for name, cause in zip(names, causes, strict=True):
        if cause is not None:
            raise UnusableShapeError(f"{name}: {cause}")
