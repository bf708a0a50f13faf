"""How the shapes were cut: what was cleaned away, and the doubtful cuts on their photographs."""

from base64 import b64encode
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapeyard.datasets.objects.record import DoubtfulCuts
from shapeyard.learning.descriptors import IMAGE_FACTS, Descriptors
from shapeyard.report.text import counted, shape_name


class CloseUp(NamedTuple):
    name: str
    reason: str
    #: The picture itself, as a data URL.
    url: str


def close_ups(cuts: DoubtfulCuts) -> list[CloseUp]:
    """Return the doubtful cuts as the page shows them, the most doubtful first."""
    return [
        CloseUp(
            shape_name(cuts.source[row], cuts.item[row]),
            cuts.reason[row].decode(),
            "data:image/jpeg;base64," + b64encode(jpeg.tobytes()).decode(),
        )
        for row, jpeg in enumerate(cuts.close_ups)
    ]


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
