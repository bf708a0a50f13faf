"""From the pixels of any image to a mask of what stands out from its ground."""

from contextlib import suppress

import numpy as np

from shapeyard.datasets.options import Decoding, Foreground
from shapeyard.datasets.pixels.edge import drawing_within_edge
from shapeyard.datasets.pixels.field_of_view import extended, field_of_view
from shapeyard.datasets.pixels.foreground_mask import ForegroundMask
from shapeyard.datasets.pixels.grid import border, bounding_box, is_rectangle, thinned_out, varies
from shapeyard.datasets.pixels.label_images import Likeness, as_label_image
from shapeyard.datasets.pixels.photograph import segment
from shapeyard.datasets.pixels.polarity import clear_foreground, fits_the_set, shape_side
from shapeyard.datasets.pixels.raster import Raster
from shapeyard.datasets.pixels.strips import clear_strips
from shapeyard.datasets.pixels.threshold import is_mask, lighter_side, separation
from shapeyard.datasets.pixels.tones import brightness
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: A smaller image has too little ground to tell how that is lit.
_LEAST_SIDE = 32
#: Two tones that lie this many standard deviations apart are a drawing's, and not a scene's.
_TWO_TONES = 6.5
_LITTLE_GROUND = 0.25
#: The last guess at the ground, for a large object that is as dark as the shaded corners.
_MARGIN = np.pad(np.zeros((10, 10), bool), 1, constant_values=True)
_SAMPLE_PIXELS = 2**19


def mask_of(raster: Raster, decoding: Decoding) -> ForegroundMask:
    """Return what stands out from the ground, or raise `UnusableShapeError` with the cause."""
    if decoding.cutting.threshold is None and (light := raster.lighter_of_two()) is not None:
        return _side_of(raster.planes, light, decoding)
    if found := as_label_image(raster):
        if decoding.merge_instances:
            return ForegroundMask(found.regions.foreground)
        if found.likeness is not Likeness.APART:
            raise UnusableShapeError(
                f"it looks like a label image of {len(found.regions.labels)} shapes; "
                "pass --instances yes, or --instances no to read it as one"
            )
    if raster.doubt and decoding.foreground is Foreground.AUTO:
        raise UnusableShapeError(raster.doubt)
    if raster.alpha is not None and raster.is_cut_out:
        return _of_cut_out(raster.planes, lighter_side([raster.alpha]), decoding)
    return _foreground_of(raster.planes, decoding)


def _of_cut_out(planes: list[Array], opaque: Array, decoding: Decoding) -> ForegroundMask:
    rows, columns = bounding_box(opaque)
    inside = opaque[rows, columns]
    # An opaque sheet with a drawing on it, in a transparent margin, is not itself the shape.
    is_sheet = min(inside.shape) > 2 and is_rectangle(inside)
    if not is_sheet or not any(varies(plane[opaque]) for plane in planes):
        # Editors also make a mask's white transparent, whichever side that is.
        stencil = clear_foreground(opaque) is Foreground.DARK
        return ForegroundMask(~opaque if stencil else opaque)
    shown = _foreground_of([extended(plane[rows, columns], inside) for plane in planes], decoding)
    top, left = shown.origin
    return shown._replace(origin=(rows.start + top, columns.start + left))


def _foreground_of(planes: list[Array], decoding: Decoding) -> ForegroundMask:
    if (threshold := decoding.cutting.threshold) is not None:
        return _at_threshold(brightness(planes), threshold, decoding)
    if min(planes[0].shape) < _LEAST_SIDE or all(map(is_mask, planes)):
        return _split_in_two(planes, decoding)
    if decoding.foreground is not Foreground.LIGHT and (field := field_of_view(planes)) is not None:
        with suppress(UnusableShapeError):  # An empty disc is a shape itself.
            within = Decoding(foreground=decoding.foreground, cutting=decoding.cutting)
            return _of_photograph([extended(plane, field) for plane in planes], within)
    return _of_photograph(planes, decoding)


def _of_photograph(planes: list[Array], decoding: Decoding) -> ForegroundMask:
    sample = [np.ascontiguousarray(thinned_out(plane, _SAMPLE_PIXELS)) for plane in planes]
    is_small = min(planes[0].shape) < 2 * _LEAST_SIDE
    try:
        rough = _split_in_two(sample, decoding)
    except UnusableShapeError:
        if is_small:
            raise
        return segment(planes, None, decoding)
    (top, left), (height, width) = rough.origin, rough.mask.shape
    sheet, ground = np.s_[top : top + height, left : left + width], np.zeros(sample[0].shape, bool)
    ground[sheet] = ~rough.mask

    def is_drawing() -> bool:
        return max(separation(plane[sheet], rough.mask) for plane in sample) >= _TWO_TONES

    # Ink that is cropped tightly runs along the frame, where a photograph shows its ground.
    if decoding.cropped and is_drawing():
        return _split_in_two(planes, decoding)
    guesses = [ground]
    if decoding.foreground is Foreground.AUTO and np.mean(ground) < _LITTLE_GROUND:
        guesses.append(~ground)  # Objects along the frame can make the ground look like the shape.
    for guess in guesses:
        try:
            return segment(planes, guess, decoding)
        except UnusableShapeError as error:
            failure = error
    with suppress(UnusableShapeError):
        shown = segment(planes, _MARGIN, decoding)
        if not border(shown.mask).any():
            return shown
    # A close crop of a translucent animal has hardly any ground, but is no scene.
    if is_small or decoding.in_pieces or is_drawing():
        return _split_in_two(planes, decoding)
    raise failure


def _split_in_two(planes: list[Array], decoding: Decoding) -> ForegroundMask:
    """Split at one level for the whole image, and take the side that is the shape."""
    return _side_of(planes, lighter_side(planes), decoding)


def _side_of(planes: list[Array], light: Array, decoding: Decoding) -> ForegroundMask:
    drawing = drawing_within_edge(planes, light)
    if drawing and fits_the_set(drawing, decoding):
        return ForegroundMask(drawing.mask, drawing.origin)
    return ForegroundMask(shape_side(light, decoding))


def _at_threshold(grey: Array, threshold: float, decoding: Decoding) -> ForegroundMask:
    light = grey > threshold
    if light.all() or not light.any():
        raise UnusableShapeError(
            f"blank at --threshold {threshold:g}: "
            f"its grey values run from {np.nanmin(grey):g} to {np.nanmax(grey):g}"
        )
    mask = shape_side(light, decoding)
    if decoding.cropped:
        return ForegroundMask(mask)
    strips, beside_strips = clear_strips(mask)
    return ForegroundMask(mask, strips=strips, beside_strips=beside_strips)
