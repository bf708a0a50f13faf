"""The doubtful cuts, each on its photograph."""

from base64 import b64encode
from typing import NamedTuple

from shapeyard.datasets.objects.record import DoubtfulCuts
from shapeyard.report.text import shape_name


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
