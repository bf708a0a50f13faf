"""Columns of text as fixed-width UTF-8 arrays, which HDF5 can checksum and compress."""

from collections.abc import Iterable

import numpy as np

from shapeyard.ragged import Array


def encode(texts: Iterable[str]) -> Array:
    # File names need not be valid Unicode.
    return np.array([text.encode("utf-8", "backslashreplace") for text in texts], np.bytes_)


def decode(column: Array) -> list[str]:
    return [text.decode() for text in column[:].tolist()]
