"""What a job's summary says of the noise that was cleaned from its shapes."""

from collections.abc import Iterator

import numpy as np

from shapeyard.learning.descriptors import IMAGE_FACTS, Descriptors
from shapeyard.report.text import counted


def cleaning_notes(shapes: Descriptors) -> Iterator[str]:
    """Yield a sentence on the shapes that were cleaned of noise, or that the frame may have cut."""
    found = []
    for column, what in (
        ("pinholes_filled", "pinholes were filled in {}"),
        ("specks_dropped", "specks were dropped from {}"),
        ("touches_frame", "the frame is touched by {}"),
    ):
        if count := int(np.count_nonzero(shapes.image_facts[:, IMAGE_FACTS.index(column)])):
            found.append(what.format(counted(count, "shape")))
    if found:
        yield f"{'; '.join(found).capitalize()}. The exported measures say which."
