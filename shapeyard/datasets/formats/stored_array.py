"""One array of a .npy or .npz file, and what its shape says that it holds. Nothing is unpickled."""

import math
import re
from functools import cached_property
from typing import IO

import numpy as np
from numpy.lib import format as npy

from shapeyard.datasets.limits import check_bytes, check_pixels
from shapeyard.datasets.outlines.polygons import Axes, Polygons, check_points, is_point_array
from shapeyard.datasets.payload import pack_outline, pack_pixels
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

LABEL_WORDS = re.compile(r"(^|[\W_])(y|labels?|class(es)?|targets?|species)($|[\W_])", re.I)
_MAX_SHAPES = 5_000_000
_MAX_ONE_HOT_CLASSES = 1000


class StoredArray:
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
        if not (1 < self.shape[1] <= _MAX_ONE_HOT_CLASSES and LABEL_WORDS.search(self.name)):
            return False
        return bool((np.count_nonzero(self.whole, axis=1) == 1).all())

    @property
    def values(self) -> Array:
        """The values of a list."""
        return self.whole.argmax(axis=1) if self._is_one_hot else self.whole.ravel()

    @cached_property
    def holds_outlines(self) -> bool:
        """Whether it is (points, 2) or (count, points, 2), with or without OpenCV's axis of 1."""
        shape = self._without_spare_axis
        if self.dtype.kind not in "iuf" or shape[-1:] != (2,) or len(shape) not in (2, 3):
            return False
        return is_point_array(self.whole) if len(shape) == 2 else shape[1] >= 3

    @property
    def _without_spare_axis(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self.shape
        return (*shape[:-2], 2) if len(shape) > 2 and shape[-2:] == (1, 2) else shape

    @property
    def is_single(self) -> bool:
        """Whether it is one shape. Colours come last, as a stack so narrow is unheard of."""
        if self.holds_outlines:
            return len(self._without_spare_axis) == 2
        return len(self.shape) == 2 or (len(self.shape) == 3 and self.shape[2] in (1, 3, 4))

    @property
    def count(self) -> int:
        return 1 if self.is_single else self.shape[0]

    @property
    def fault(self) -> str | None:
        if self.count > _MAX_SHAPES:
            return f"{self.count:,} shapes is over the limit of {_MAX_SHAPES:,} an array"
        if self.holds_outlines:
            return None
        if len(self.shape) in (2, 3) and self.shape[-2] == 2 and self.shape[-1] > 4:
            return (
                f"an array with shape {self.shape} seems to hold x and y in rows; "
                "save it as (points, 2) or (count, points, 2)"
            )
        channels = len(self.shape) == 4 and (self.shape[3] <= 4 or self.shape[1] in (1, 3))
        if self.dtype.kind not in "biuf" or not (len(self.shape) in (2, 3) or channels):
            return f"an array of {self.dtype} with shape {self.shape} is no image or stack"
        if len(self.shape) == 2 and self.shape[1] <= 2:
            return f"an array with shape {self.shape} holds no pixels, and no points of an outline"
        if 0 in self.shape:
            return "blank: the array has no pixels"
        if len(self.shape) == 2 and self.shape[0] > 10 * self.shape[1] and self.could_be_flat:
            return flattened(self)
        if len(self.shape) == 3 and not self.is_single and self._counts_last:
            return (
                f"an array with shape {self.shape} seems to count its shapes last; "
                "save it as (count, height, width, 1)"
            )
        return None

    @property
    def could_be_flat(self) -> bool:
        """Whether each row has the pixels of a square image, from 8 by 8 up."""
        return self.shape[1] >= 64 and math.isqrt(self.shape[1]) ** 2 == self.shape[1]

    @property
    def _counts_last(self) -> bool:
        """Whether only the first two axes look like a picture, as from MATLAB and Mask R-CNN."""
        first, second, third = map(math.log2, self.shape)
        return abs(first - second) < 1 and abs(second - third) >= 2

    def payload(self, index: int) -> bytes:
        shape = self.shape if self.is_single else self.shape[1:]
        if self.holds_outlines:
            check_points(shape[0])
            points = self._slice(index, shape).reshape(-1, 2).astype(float)
            return pack_outline(Polygons.of_points(points), Axes())
        channels_first = len(shape) == 3 and shape[2] > 4
        check_pixels(*(shape[1:] if channels_first else shape[:2]))
        pixels = self._slice(index, shape)
        return pack_pixels(np.moveaxis(pixels, 0, -1) if channels_first else pixels)

    def _slice(self, index: int, shape: tuple[int, ...]) -> Array:
        if self.is_single:
            return self.whole
        if self._fortran:
            return np.asarray(self.whole[index])
        return self._read(index * math.prod(shape), math.prod(shape)).reshape(shape)

    @cached_property
    def whole(self) -> Array:
        values = self._read(0, math.prod(self.shape))
        return values.reshape(self.shape, order="F" if self._fortran else "C")

    def _read(self, first: int, count: int) -> Array:
        check_bytes(count * self.dtype.itemsize)
        self._stream.seek(self._start + first * self.dtype.itemsize)
        return np.frombuffer(self._stream.read(count * self.dtype.itemsize), self.dtype)


def flattened(array: StoredArray) -> str:
    return (
        f"an array with shape {array.shape} seems to hold an image in each row; "
        "save it as (count, height, width)"
    )
