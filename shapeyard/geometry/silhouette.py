"""A shape as it is read from a file: its mask, and where that mask lies in the file."""

from dataclasses import dataclass
from typing import NamedTuple

from shapeyard.ragged import Array


class Placement(NamedTuple):
    """How pixels map to the coordinates and the unit of the file that a shape came from.

    The centre of pixel (row, column) lies at ``(x + column * x_step, y + row * y_step)``.
    """

    x: float = 0.0
    y: float = 0.0
    x_step: float = 1.0
    #: Negative where the file's y points up.
    y_step: float = 1.0
    #: The length of a pixel's side, in ``unit``.
    pixel_size: float = 1.0
    unit: str = "px"


#: The placement of a mask that is measured in its own pixels.
PIXELS = Placement()


@dataclass(frozen=True)
class Silhouette:
    """One shape's mask, and its place in the image that it came from."""

    #: 2-D, and nonzero on the shape.
    mask: Array
    #: The row and column of ``mask[0, 0]`` in the original image.
    origin: tuple[int, int] = (0, 0)
    #: As supplied, in Shapeyard's numbering; None unless the shape came as a chain code.
    chain_code: Array | None = None
    placement: Placement = PIXELS
    #: The height and width of the original image, and None where ``mask`` is that whole image.
    image_size: tuple[int, int] | None = None
    #: Whether it touches something that hides the frame, such as a scanner's strip.
    touches_frame: bool = False
    #: How many specks of dust were left out of the mask.
    specks_dropped: int = 0
