"""Telling a scene from objects on a plain ground."""

import numpy as np

from shapeyard.datasets.pixels.grid import border, thinned_out, thinning_step
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.components import components_of
from shapeyard.ragged import Array

#: A plain ground varies by less than this share of the objects' contrast, or by twice that if
#: less than that share of the image passes for ground.
_MOST_NOISE, _NEARLY_ALL = 0.33, 0.75
#: Noise varies 0.9 times as much as it does from pixel to pixel. A scene varies this much more,
#: and by that many levels.
_SMOOTHER, _FAINT_SCENE = 1.2, 4
#: On a plain ground, no object covers this share of the frame.
_MOST_OF_FRAME = 0.4
#: Nor does one cover this share of it and have so many holes, as a tangle of scenery does.
_PART_OF_FRAME, _MANY_HOLES = 0.1, 40
_SAMPLE_PIXELS = 2**20


class ClutteredError(UnusableShapeError):
    """An image has no plain ground."""

    def __init__(self) -> None:
        super().__init__(
            "the ground is not plain, so the objects cannot be told from it; "
            "crop the image to a plain ground, pass --threshold, or supply masks"
        )


def drowns_the_objects(noise: float, ground_share: float) -> bool:
    """Return whether a ground varies too much, given as a share of the objects' contrast.

    ``ground_share`` is how much of the image passes for ground. Clutter makes nearly all pass.
    """
    return noise > (_MOST_NOISE if ground_share > _NEARLY_ALL else 2 * _MOST_NOISE)


def is_a_scene(plane: Array) -> bool:
    """Return whether an 8-bit image in which nothing stands out shows more than noise."""
    rows = plane[:: thinning_step(plane, _SAMPLE_PIXELS) ** 2].astype(np.int16)
    return bool(rows.std() > max(_SMOOTHER * np.abs(np.diff(rows)).mean(), _FAINT_SCENE))


def sprawls_over_the_frame(mask: Array) -> bool:
    """Return whether one thing runs so far along the frame that it is scenery and no specimen."""
    if np.mean(border(mask)) < _PART_OF_FRAME:
        return False
    mask = thinned_out(mask, _SAMPLE_PIXELS)
    things = components_of(mask)
    on_frame = border(np.arange(mask.size).reshape(mask.shape))
    shares = np.bincount(things.at(on_frame[border(mask)]), minlength=1) / len(on_frame)
    if not _PART_OF_FRAME <= shares.max() < _MOST_OF_FRAME:
        return bool(shares.max() >= _MOST_OF_FRAME)
    thing, _ = things.cut_out(int(shares.argmax()), margin=1)
    return len(components_of(~thing, diagonal=False)) > _MANY_HOLES
