"""NumPy's .npy and .npz files of images or outlines, read a slice at a time."""

import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import accumulate

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.file import File, natural_key
from shapeyard.datasets.formats.array_labels import labels_for
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.formats.stored_array import StoredArray, flattened
from shapeyard.datasets.layout import words
from shapeyard.datasets.limits import MAX_EXPANDED_BYTES
from shapeyard.datasets.outlines.polygons import Axes
from shapeyard.errors import UnusableShapeError

FORMAT = "NumPy arrays"


class ArrayFile:
    format = FORMAT

    def __init__(self, file: File, stack: ExitStack) -> None:
        stream = stack.enter_context(file.open())
        self._faults: list[ListedShape] = []
        if file.suffix == ".npy":
            arrays = [StoredArray(file.stem, stream, file.size)]
        else:
            arrays = list(self._members(stack.enter_context(zipfile.ZipFile(stream)), stack))
        #: Arrays of one axis, which may be the labels of a stack.
        self.lists = [array for array in arrays if array.is_list]
        others = [array for array in arrays if array.shape and not array.is_list]
        self._named = len(others) > 1
        self.stacks: list[StoredArray] = []
        counts = {each.shape[0] for each in arrays if each.is_list or len(each.shape) > 2}
        masks = {_subject(each) for each in others if words.MASK_WORD.search(each.name)}
        images = {a.count for a in others if not (a.holds_outlines or a.is_single or a.fault)}
        for array in others:
            if array.holds_outlines and not array.is_single and array.count in images:
                self._faults.append(ListedShape(self._key(array), fault="points beside images"))
            elif fault := array.fault or _fault_among(array, counts, masks):
                self._faults.append(ListedShape(self._key(array), fault=fault))
            else:
                self.stacks.append(array)
        self._starts = [0, *accumulate(array.count for array in self.stacks)]

    def _members(self, archive: zipfile.ZipFile, stack: ExitStack) -> Iterator[StoredArray]:
        for member in sorted(archive.infolist(), key=lambda each: natural_key(each.filename)):
            name = member.filename.removesuffix(".npy")
            try:
                if member.file_size > 4 * MAX_EXPANDED_BYTES:
                    raise UnusableShapeError("it expands past 16 GiB; save it as a .npy file")
                yield StoredArray(name, stack.enter_context(archive.open(member)), member.file_size)
            except UnusableShapeError as error:
                self._faults.append(ListedShape(name, fault=str(error)))

    def _key(self, array: StoredArray) -> str:
        return array.name if self._named else ""

    def shapes(self) -> Iterator[ListedShape]:
        for array in self.stacks:
            key = self._key(array)
            kind = ListedShape(key)
            if array.holds_outlines:
                kind = kind._replace(content=Content.OUTLINE, axes=Axes())
            if array.is_single:
                yield kind
                continue
            labels = labels_for(array.name, array.count, self.lists) or [None] * array.count
            for index, label in enumerate(labels):
                yield ListedShape(f"{key}/{index}" if key else str(index), label, *kind[2:])
        yield from self._faults

    def payload(self, position: int) -> bytes:
        number = bisect_right(self._starts, position) - 1
        return self.stacks[number].payload(position - self._starts[number])


def _subject(array: StoredArray) -> tuple[str, int]:
    return words.without_role(array.name), array.count


def _fault_among(array: StoredArray, counts: set[int], masks: set[tuple[str, int]]) -> str | None:
    """Return the fault that only the other arrays of its file reveal."""
    if not words.MASK_WORD.search(array.name) and _subject(array) in masks:
        return "photographs beside their masks"
    if len(array.shape) == 2 and array.shape[0] in counts:
        if array.could_be_flat:
            return flattened(array)
        return f"an array with shape {array.shape} has a row for each shape, and is no image"
    return None
