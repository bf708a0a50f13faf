"""Describing shapes in this process, for callers that run no job."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from numpy.typing import ArrayLike

from shapeyard.datasets.dataset import Dataset, Entry, open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.in_memory import decoding_of, silhouette_of
from shapeyard.datasets.options import Decoding
from shapeyard.errors import UnusableShapeError
from shapeyard.learning.descriptors import Descriptor, Descriptors, Extracted, extract
from shapeyard.parameters import Extraction

Needs = Collection[Descriptor]
ShapeInput = ArrayLike | str | os.PathLike[str]
Item = TypeVar("Item")

_BATCH = 256
_MAX_THREADS = 4
_OUT_OF_MEMORY = "there is not enough memory to read and describe it"


def extract_payload(
    payload: bytes, decoding: Decoding, extraction: Extraction, needs: Needs
) -> Extracted:
    return extract(decode(payload, decoding), extraction, needs)


def describe_dataset(
    dataset: Dataset, extraction: Extraction, needs: Needs
) -> Iterator[tuple[list[Entry], list[str | None], Descriptors]]:
    """Yield batches of entries, each one's fault or None, and the usable ones' descriptors."""
    work = partial(extract_payload, decoding=dataset.decoding, extraction=extraction, needs=needs)
    for start in range(0, len(dataset.entries), _BATCH):
        entries = dataset.entries[start : start + _BATCH]
        yield entries, *_batch(work, list(dataset.payloads(entries)), extraction, needs)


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
    distinct = list(dict.fromkeys(files))
    if folder := next(filter(os.path.isdir, distinct), None):
        raise UnusableShapeError(f"{folder} is a folder; list its files")
    with open_dataset(distinct, labelled=False, trained_on=decoding) as dataset:
        _require_all([s.source for s in dataset.skipped], [s.cause for s in dataset.skipped])
        rows = {entry.source: row for row, entry in enumerate(dataset.entries)}
        if len(rows) < len(dataset.entries) or rows.keys() != set(distinct):
            raise UnusableShapeError("each path must name a file that holds exactly one shape")
        parts = []
        for entries, causes, part in describe_dataset(dataset, extraction, needs):
            _require_all([entry.source for entry in entries], causes)
            parts.append(part)
    return Descriptors.concatenate(parts).take([rows[file] for file in files]), dataset.decoding


def _batch(
    work: Callable[[Item], Extracted], items: Sequence[Item], extraction: Extraction, needs: Needs
) -> tuple[list[str | None], Descriptors]:
    def attempt(item: Item) -> Extracted | str:
        try:
            return work(item)
        except UnusableShapeError as error:
            return str(error)
        except MemoryError:
            return _OUT_OF_MEMORY

    # Decoding and the kernels release the GIL, and threads, unlike forks, suit any caller.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        outcomes = list(pool.map(attempt, items))
    for place, outcome in enumerate(outcomes):
        if outcome is _OUT_OF_MEMORY:  # The shapes beside it may have taken the memory.
            outcomes[place] = attempt(items[place])
    usable = [each for each in outcomes if not isinstance(each, str)]
    causes = [each if isinstance(each, str) else None for each in outcomes]
    return causes, Descriptors.of(usable, extraction, needs)


def _require_all(names: Sequence[str], causes: Sequence[str | None]) -> None:
    for name, cause in zip(names, causes, strict=True):
        if cause is not None:
            raise UnusableShapeError(f"{name}: {cause}")
