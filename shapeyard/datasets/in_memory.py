"""Arrays that a program hands over: masks as they are, pictures and outlines as in files."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.datasets.decode import cut_raster
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.objects.counting import Count
from shapeyard.datasets.options import Decoding, Foreground, Reading
from shapeyard.datasets.outlines.drawing import draw_polygons
from shapeyard.datasets.outlines.polygons import Axes, Polygons, is_point_array
from shapeyard.datasets.pixels.raster import Raster, from_array
from shapeyard.datasets.pixels.survey import settle, survey_of
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array


def decoding_of(arrays: Sequence[ArrayLike], trained_on: Decoding | None) -> Decoding:
    """Settle how to read some arrays, from a sample of them and from a model's memory."""
    survey = survey_of(arrays, _raster)
    survey.votes[:] = [each for each in survey.votes if each.clear]
    del survey.counts[Count.SEVERAL]  # Each array is one shape, so they make no set of sheets.
    return settle(survey, Reading(), None, trained_on or Decoding())


def silhouette_of(array: ArrayLike, decoding: Decoding) -> Silhouette:
    """Return an array as one shape, even if its parts are numbered."""
    with blaming_the_file("unusable pixel values"):
        if is_point_array(values := np.asanyarray(array)):
            points = np.ma.filled(values.astype(float), np.nan).reshape(-1, 2)
            return draw_polygons(Polygons.of_points(points), Axes(), decoding)
        if not (raster := _raster(array)):
            return Silhouette(np.asarray(array))
        usual, plane = decoding.usual_foreground, raster.planes[0]
        if usual is Foreground.AUTO and _holds_only(plane, plane.max()):
            usual = Foreground.LIGHT  # Where nothing else tells, 0 is the ground.
        whole = decoding.model_copy(update={"merge_instances": True, "usual_foreground": usual})
        return cut_raster(raster, whole.for_one_shape()).shapes[0].silhouette


def _raster(array: ArrayLike) -> Raster | None:
    """Return None for a mask, and for what is no picture either, which tracing refuses."""
    pixels = np.asanyarray(array)
    if is_point_array(pixels):
        return None
    if np.ma.is_masked(pixels) and pixels.ndim == 2:
        return from_array(pixels)
    if pixels.dtype.kind not in "iuf" or not pixels.size:
        return None
    if pixels.ndim == 3 and pixels.shape[2] <= 4:
        return from_array(pixels)
    return from_array(pixels) if pixels.ndim == 2 and not _is_mask(pixels) else None


def _is_mask(pixels: Array) -> bool:
    """Return whether it holds only 0 and 1, or is filled with one value."""
    return _holds_only(pixels, 1) or bool(pixels.min() == pixels.max())


def _holds_only(pixels: Array, value: float) -> bool:
    """Return whether every pixel is either 0 or that value."""
    return bool(np.count_nonzero(pixels == value) == np.count_nonzero(pixels))
