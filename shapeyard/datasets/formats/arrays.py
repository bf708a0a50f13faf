"""NumPy's .npy and .npz files, read a slice at a time. Nothing is unpickled."""

import math
import re
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import accumulate
from typing import IO

import numpy as np
from numpy.lib import format as npy

from shapeyard.datasets.files.file import File, natural_key, split_name
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.labels import words
from shapeyard.datasets.limits import MAX_EXPANDED_BYTES, check_bytes, check_pixels
from shapeyard.datasets.payload import pack_pixels
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.ragged import Array

_MAX_SHAPES = 5_000_000
_MAX_ONE_HOT_CLASSES = 1000
_MEASURE_WORDS = re.compile("score|conf|area|size|ind(ex|ices)|image.?id", re.I)
_LABEL_WORDS = re.compile(r"(^|[\W_])(y|labels?|class(es)?|targets?|species)($|[\W_])", re.I)


class Stored:
    """One array in a stream, of which only the header has been read."""

    def __init__(self, name: str, stream: IO[bytes], size: int) -> None:
        self.name, self._stream = name, stream
        old = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        self.shape, self._fortran, self.dtype = header(stream)
        self._start = stream.tell()
        if self.dtype.hasobject:
            raise UnusableShapeError("it holds pickled objects; save plain numbers or strings")
        if self._start + math.prod(self.shape) * self.dtype.itemsize > size:
            raise UnusableShapeError("truncated array")

    @property
    def is_list(self) -> bool:
        return len(self.shape) == 1 or self.shape[1:] == (1,) or self._is_one_hot

    @cached_property
    def _is_one_hot(self) -> bool:
        if len(self.shape) != 2 or self.dtype.kind not in "biuf":
            return False
        if not (1 < self.shape[1] <= _MAX_ONE_HOT_CLASSES and _LABEL_WORDS.search(self.name)):
            return False
        return bool((np.count_nonzero(self.whole, axis=1) == 1).all())

    @property
    def values(self) -> Array:
        """Of a list."""
        return self.whole.argmax(axis=1) if self._is_one_hot else self.whole.ravel()

    @property
    def is_picture(self) -> bool:
        """(height, width), or with colours last. A stack of shapes so narrow is unheard of."""
        return len(self.shape) == 2 or (len(self.shape) == 3 and self.shape[2] in (1, 3, 4))

    @property
    def count(self) -> int:
        return 1 if self.is_picture else self.shape[0]

    @property
    def fault(self) -> str | None:
        channels = len(self.shape) == 4 and (self.shape[3] <= 4 or self.shape[1] in (1, 3))
        if self.dtype.kind not in "biuf" or not (len(self.shape) in (2, 3) or channels):
            return f"an array of {self.dtype} with shape {self.shape} is no image or stack"
        if len(self.shape) == 2 and self.shape[1] <= 2:
            return f"an array with shape {self.shape} holds points or labels, not pixels"
        if 0 in self.shape:
            return "blank: the array has no pixels"
        if len(self.shape) == 2 and self.shape[0] > 10 * self.shape[1] and self.could_be_flat:
            return _flattened(self)
        if len(self.shape) == 3 and not self.is_picture and self._counts_last:
            return (
                f"an array with shape {self.shape} seems to count its shapes last; "
                "save it as (count, height, width, 1)"
            )
        if self.count > _MAX_SHAPES:
            return f"{self.count:,} shapes is over the limit of {_MAX_SHAPES:,} an array"
        return None

    @property
    def could_be_flat(self) -> bool:
        """Whether each row has the pixels of a square image, from 8 by 8 up."""
        return self.shape[1] >= 64 and math.isqrt(self.shape[1]) ** 2 == self.shape[1]

    @property
    def _counts_last(self) -> bool:
        """As MATLAB and Mask R-CNN do: the first two axes look like a picture, the last two not."""
        first, second, third = map(math.log2, self.shape)
        return abs(first - second) < 1 and abs(second - third) >= 2

    def picture(self, index: int) -> Array:
        shape = self.shape if self.is_picture else self.shape[1:]
        channels_first = len(shape) == 3 and shape[2] > 4
        check_pixels(*(shape[1:] if channels_first else shape[:2]))
        if self.is_picture or self._fortran:
            pixels = self.whole if self.is_picture else self.whole[index]
        else:
            pixels = self._read(index * math.prod(shape), math.prod(shape)).reshape(shape)
        return np.moveaxis(pixels, 0, -1) if channels_first else pixels

    @cached_property
    def whole(self) -> Array:
        values = self._read(0, math.prod(self.shape))
        return values.reshape(self.shape, order="F" if self._fortran else "C")

    def _read(self, first: int, count: int) -> Array:
        check_bytes(count * self.dtype.itemsize)
        self._stream.seek(self._start + first * self.dtype.itemsize)
        return np.frombuffer(self._stream.read(count * self.dtype.itemsize), self.dtype)


class ArrayFile:
    def __init__(self, file: File, stack: ExitStack) -> None:
        stream = stack.enter_context(file.open())
        self._faults: list[ListedShape] = []
        if file.suffix == ".npy":
            arrays = [Stored(split_name(file.name)[1], stream, file.size)]
        else:
            arrays = list(self._members(stack.enter_context(zipfile.ZipFile(stream)), stack))
        #: Arrays of one axis, which may be the labels of a stack.
        self.lists = [array for array in arrays if array.is_list]
        others = [array for array in arrays if array.shape and not array.is_list]
        self._named = len(others) > 1
        self.stacks: list[Stored] = []
        counts = {each.shape[0] for each in arrays if each.is_list or len(each.shape) > 2}
        masks = {_subject(each) for each in others if words.MASK_WORD.search(each.name)}
        for array in others:
            if fault := array.fault or _fault_among(array, counts, masks):
                self._faults.append(ListedShape(self._key(array), fault=fault))
            else:
                self.stacks.append(array)
        self._starts = [0, *accumulate(array.count for array in self.stacks)]

    def _members(self, archive: zipfile.ZipFile, stack: ExitStack) -> Iterator[Stored]:
        for member in sorted(archive.infolist(), key=lambda each: natural_key(each.filename)):
            name = member.filename.removesuffix(".npy")
            try:
                if member.file_size > 4 * MAX_EXPANDED_BYTES:
                    raise UnusableShapeError("it expands past 16 GiB; save it as a .npy file")
                yield Stored(name, stack.enter_context(archive.open(member)), member.file_size)
            except UnusableShapeError as error:
                self._faults.append(ListedShape(name, fault=str(error)))

    def _key(self, array: Stored) -> str:
        return array.name if self._named else ""

    def parts(self) -> Iterator[ListedShape]:
        for array in self.stacks:
            key = self._key(array)
            if array.is_picture:
                yield ListedShape(key)
                continue
            labels = labels_for(array.name, array.count, self.lists) or [None] * array.count
            for index, label in enumerate(labels):
                yield ListedShape(f"{key}/{index}" if key else str(index), label)
        yield from self._faults

    def payload(self, part: int) -> bytes:
        number = bisect_right(self._starts, part) - 1
        return pack_pixels(self.stacks[number].picture(part - self._starts[number]))


def _subject(array: Stored) -> tuple[str, int]:
    return words.without_role(array.name), array.count


def _fault_among(array: Stored, counts: set[int], masks: set[tuple[str, int]]) -> str | None:
    """What only the other arrays of its file reveal."""
    if not words.MASK_WORD.search(array.name) and _subject(array) in masks:
        return "photographs beside their masks"
    if len(array.shape) == 2 and array.shape[0] in counts:
        if array.could_be_flat:
            return _flattened(array)
        return f"an array with shape {array.shape} has a row for each shape, and is no image"
    return None


def _flattened(array: Stored) -> str:
    return (
        f"an array with shape {array.shape} seems to hold an image in each row; "
        "save it as (count, height, width)"
    )


def labels_for(name: str, count: int, lists: list[Stored]) -> list[str | None] | None:
    """The list that labels a stack: as long as it, and named most like it (x_test, y_test)."""

    def fit(each: Stored) -> tuple[bool, int]:
        shared = set(re.split(r"[\W_]", name.lower())) & set(re.split(r"[\W_]", each.name.lower()))
        return bool(_LABEL_WORDS.search(each.name)), len(shared)

    def of_another_split(each: Stored) -> bool:
        splits = [set(re.findall("train|test|val", text.lower())) for text in (name, each.name)]
        return all(splits) and splits[0] != splits[1]

    fitting = [each for each in lists if each.shape[0] == count and not of_another_split(each)]
    fitting = [each for each in fitting if fit(each)[0] or not _is_measure(each)]
    fitting.sort(key=fit, reverse=True)
    if not fitting:
        return None
    labels = [_text(value) for value in fitting[0].values.tolist()]
    if not fit(fitting[0])[0] and len(set(labels)) == count:
        return None  # ids or measurements
    if len(fitting) > 1 and fit(fitting[0]) == fit(fitting[1]):
        raise DatasetError(
            f"both {fitting[0].name!r} and {fitting[1].name!r} could label {name!r}; "
            "name one of them 'labels' alone"
        )
    return labels


def _is_measure(array: Stored) -> bool:
    fractions = array.dtype.kind == "f" and bool((array.values % 1 > 0).any())
    return fractions or bool(_MEASURE_WORDS.search(array.name))


def _text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)) or None
