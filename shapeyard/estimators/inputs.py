"""What the estimators take as ``X``.

It is a sequence of 2-D masks (booleans, or 0 and 1) of any sizes. Other arrays, and paths of files,
are read as the command line reads them.
"""

import os
from collections.abc import Iterable
from typing import Any

from shapeyard.inference.describing import ShapeInput


def listed(X: Iterable[ShapeInput]) -> list[ShapeInput]:
    if isinstance(X, str | os.PathLike):
        raise TypeError("X is a list of masks or of files; for one file, pass [path]")
    return list(X)


def takes_masks(tags: Any) -> Any:
    tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
    return tags
