"""Describing shapes in this process, for callers that run no job."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, chain

from numpy.typing import ArrayLike

from shapeyard.datasets.dataset import Dataset, open_dataset
from shapeyard.datasets.decode import decode_all
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.listing import input_name
from shapeyard.datasets.in_memory import decoding_of, silhouette_of
from shapeyard.datasets.objects.naming import entries_of
from shapeyard.datasets.options import Decoding
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.inference.threads import Threads
from shapeyard.learning.descriptors import Descriptor, Descriptors, Extracted, extract
from shapeyard.learning.features.vector import BATCH
from shapeyard.parameters import Extraction

Needs = Collection[Descriptor]
ShapeInput = ArrayLike | str | os.PathLike[str]

#: A shape on its way: as it was cut, as it was traced, or the cause of its being unusable.
_Shape = Silhouette | Extracted | str

#: So many inputs are read ahead, or that many images of many objects.
_INPUTS_AHEAD, _SHEETS_AHEAD = 64, 2
_PARTS_AHEAD = 4
#: The parts, of `BATCH` shapes each, that a caller gets at a time.
_PARTS_A_BATCH = 8
_OUT_OF_MEMORY = "there is not enough memory to read and describe it"


def describe_dataset(
    dataset: Dataset, extraction: Extraction, needs: Needs
) -> Iterator[tuple[list[Entry], list[str | None], Descriptors]]:
    """Yield batches of shapes' entries, each one's fault or None, and the others' descriptors.

    An image that is cut into objects has an entry for each.
    """

    def cut(entry: Entry, payload: bytes) -> list[tuple[Entry, Silhouette]]:
        shapes = decode_all(payload, dataset.decoding).shapes
        return list(zip(entries_of(entry, shapes), (s.silhouette for s in shapes), strict=True))

    inputs = zip(dataset.entries, dataset.payloads(dataset.entries), strict=True)
    ahead = _SHEETS_AHEAD if dataset.decoding.splits_images else _INPUTS_AHEAD
    return _described(inputs, cut, ahead, extraction, needs)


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

    def cut(name: str, array: ArrayLike) -> list[tuple[str, Silhouette]]:
        return [(name, silhouette_of(array, settled))]

    inputs = ((f"mask {place}", array) for place, array in enumerate(arrays))
    parts = [] if arrays else [Descriptors.of([], extraction, needs)]
    for names, causes, part in _described(inputs, cut, _INPUTS_AHEAD, extraction, needs):
        _require_all(names, causes)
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


def _described[Name, Content](
    inputs: Iterable[tuple[Name, Content]],
    cut: Callable[[Name, Content], list[tuple[Name, Silhouette]]],
    ahead: int,
    extraction: Extraction,
    needs: Needs,
) -> Iterator[tuple[list[Name], list[str | None], Descriptors]]:
    """Some threads cut the inputs while others compute features, which hardly needs the GIL."""

    def traced(shape: _Shape, is_alone: bool) -> Extracted | str:
        if not isinstance(shape, Silhouette):
            return shape
        return _attempt(partial(extract, shape, extraction, needs), is_alone)

    def read(source: tuple[Name, Content], is_alone: bool = False) -> list[tuple[Name, _Shape]]:
        found = _attempt(partial(cut, *source), is_alone)
        if isinstance(found, str):
            return [(source[0], found)]
        # A lone shape's mask is as large as its image, so it is traced at once.
        return [(name, traced(s, is_alone) if len(found) == 1 else s) for name, s in found]

    def describe(
        shapes: Sequence[tuple[Name, _Shape]], is_alone: bool = False
    ) -> tuple[list[tuple[Name, str | None]], Descriptors]:
        found = [(name, traced(shape, is_alone)) for name, shape in shapes]
        usable = [shape for _, shape in found if not isinstance(shape, str)]
        causes = [(name, shape if isinstance(shape, str) else None) for name, shape in found]
        return causes, Descriptors.of(usable, extraction, needs)

    with Threads() as pool:
        shapes = pool.in_order(read, inputs, ahead, partial(read, is_alone=True))
        portions = batched(chain.from_iterable(shapes), BATCH, strict=False)
        parts = pool.in_order(describe, portions, _PARTS_AHEAD, partial(describe, is_alone=True))
        for some in batched(parts, _PARTS_A_BATCH, strict=False):
            names, causes = zip(*(pair for pairs, _ in some for pair in pairs), strict=True)
            yield list(names), list(causes), Descriptors.concatenate([table for _, table in some])


def _attempt[Result](work: Callable[[], Result], is_alone: bool) -> Result | str:
    """Return the result, or the cause of the shape's being unusable."""
    try:
        return work()
    except UnusableShapeError as error:
        return str(error)
    except MemoryError:
        if not is_alone:
            raise
        return _OUT_OF_MEMORY


def _require_all(names: Sequence[str], causes: Sequence[str | None]) -> None:
    for name, cause in zip(names, causes, strict=True):
        if cause is not None:
            raise UnusableShapeError(f"{name}: {cause}")
