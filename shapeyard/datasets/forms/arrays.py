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

from shapeyard.datasets.forms.holder import Part
from shapeyard.datasets.limits import MAX_EXPANDED_BYTES, check_bytes, check_pixels
from shapeyard.datasets.payload import pack_pixels
from shapeyard.datasets.sources.file import File, natural_key, split_name
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.ragged import Array

_MAX_SHAPES = 5_000_000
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
        return len(self.shape) == 1 or self.shape[1:] == (1,)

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
        if self.count > _MAX_SHAPES:
            return f"{self.count:,} shapes is over the limit of {_MAX_SHAPES:,} an array"
        return None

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
        self._faults: list[Part] = []
        if file.suffix == ".npy":
            arrays = [Stored(split_name(file.name)[1], stream, file.size)]
        else:
            arrays = list(self._members(stack.enter_context(zipfile.ZipFile(stream)), stack))
        #: Arrays of one axis, which may be the labels of a stack.
        self.lists = [array for array in arrays if array.is_list]
        others = [array for array in arrays if array.shape and not array.is_list]
        self._named = len(others) > 1
        self._faults += [Part(self._key(each), fault=each.fault) for each in others if each.fault]
        self.stacks = [array for array in others if not array.fault]
        self._starts = [0, *accumulate(array.count for array in self.stacks)]

    def _members(self, archive: zipfile.ZipFile, stack: ExitStack) -> Iterator[Stored]:
        for member in sorted(archive.infolist(), key=lambda each: natural_key(each.filename)):
            name = member.filename.removesuffix(".npy")
            try:
                if member.file_size > 4 * MAX_EXPANDED_BYTES:
                    raise UnusableShapeError("it expands past 16 GiB; save it as a .npy file")
                yield Stored(name, stack.enter_context(archive.open(member)), member.file_size)
            except UnusableShapeError as error:
                self._faults.append(Part(name, fault=str(error)))

    def _key(self, array: Stored) -> str:
        return array.name if self._named else ""

    def parts(self) -> Iterator[Part]:
        for array in self.stacks:
            key = self._key(array)
            if array.is_picture:
                yield Part(key)
                continue
            labels = labels_for(array.name, array.count, self.lists) or [None] * array.count
            for index, label in enumerate(labels):
                yield Part(f"{key}/{index}" if key else str(index), label)
        yield from self._faults

    def payload(self, part: int) -> bytes:
        number = bisect_right(self._starts, part) - 1
        return pack_pixels(self.stacks[number].picture(part - self._starts[number]))


def labels_for(name: str, count: int, lists: list[Stored]) -> list[str | None] | None:
    """The list that labels a stack: as long as it, and named most like it (x_test, y_test)."""

    def fit(each: Stored) -> tuple[bool, int]:
        shared = set(re.split(r"[\W_]", name.lower())) & set(re.split(r"[\W_]", each.name.lower()))
        return bool(_LABEL_WORDS.search(each.name)), len(shared)

    def of_another_split(each: Stored) -> bool:
        splits = [set(re.findall("train|test|val", text.lower())) for text in (name, each.name)]
        return all(splits) and splits[0] != splits[1]

    fitting = [each for each in lists if each.shape[0] == count and not of_another_split(each)]
    fitting.sort(key=fit, reverse=True)
    if not fitting:
        return None
    labels = [_text(value) for value in fitting[0].whole.ravel().tolist()]
    if not fit(fitting[0])[0] and len(set(labels)) == count:
        return None  # ids or measurements
    if len(fitting) > 1 and fit(fitting[0]) == fit(fitting[1]):
        raise DatasetError(
            f"both {fitting[0].name!r} and {fitting[1].name!r} could label {name!r}; "
            "name one of them 'labels' alone"
        )
    return labels


def _text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)) or None
