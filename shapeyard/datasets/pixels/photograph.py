"""Telling the objects in a scan or a photograph from their ground."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from shapeyard.datasets.options import Decoding, Foreground
from shapeyard.datasets.pixels.clutter import (
    ClutteredError,
    drowns_the_objects,
    is_a_scene,
    sprawls_over_the_frame,
)
from shapeyard.datasets.pixels.contrast import contrast_with
from shapeyard.datasets.pixels.foreground_mask import ForegroundMask
from shapeyard.datasets.pixels.grid import thinned_out, thinning_step
from shapeyard.datasets.pixels.ground import Ground, fit_ground
from shapeyard.datasets.pixels.pale import with_pale_parts
from shapeyard.datasets.pixels.strips import clear_strips
from shapeyard.datasets.pixels.threshold import ONLY_NOISE, otsu_level
from shapeyard.datasets.pixels.tones import in_eight_bits
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: A pale part stands out by this many times the ground's noise, and that share of the objects'.
_ABOVE_NOISE, _PALEST = 1.5, 0.12
#: From this share of the objects' contrast, noise is smoothed away.
_NOISY = 0.25
#: Objects lie on both sides of the ground if the weaker side has this share of the contrast.
_BOTH_SIDES = 0.6
#: In colour, being darker counts for less than a change of hue, since shadows are darker too.
#: Where hue makes up this share of the objects' contrast, it counts for half as much again.
_SHADE, _VIVID = 0.5, 0.75
#: Beside objects with this share, what is only darker must be that many times as plain as a pale
#: part, or it is a shadow.
_COLOURED, _SHADOW = 0.15, 2.5
_LEAST_EXTREMES = 9
_SAMPLE_PIXELS = 2**20


class _Levels(NamedTuple):
    """A contrast image, and what its levels mean."""

    contrast: Array
    side: Foreground
    #: The contrast that the ground's noise reaches, that parts ground from objects, and theirs.
    noise: float
    strong: int
    typical: float
    #: The share of the image that the ground was fitted to.
    ground_share: float
    #: The contrast without the part that a shadow has, if the objects differ from shadows in hue.
    unshaded: Array | None


def segment(planes: list[Array], ground_guess: Array | None, decoding: Decoding) -> ForegroundMask:
    """Find what stands out from a plain ground, which may be coloured or unevenly lit.

    ``ground_guess`` is a rough mask of the ground, of any size. Raises `ClutteredError` where
    there is no such ground.
    """
    planes, forced = in_eight_bits(planes), decoding.foreground
    levels = _levels(planes, ground_guess, forced)
    if levels is None or levels.noise > _NOISY * levels.typical:
        blur = ImageFilter.GaussianBlur(1)
        smooth = [np.asarray(Image.fromarray(plane).filter(blur)) for plane in planes]
        levels = _levels(smooth, ground_guess, forced)
    if levels is None or drowns_the_objects(levels.noise / levels.typical, levels.ground_share):
        if any(map(is_a_scene, planes)):
            raise ClutteredError
        raise UnusableShapeError(ONLY_NOISE)
    faint = int(max(_ABOVE_NOISE * levels.noise, _PALEST * levels.typical))
    visible = levels.contrast > min(faint, levels.strong)
    if levels.unshaded is not None:
        deep = min(int(_SHADOW * faint), levels.strong)
        visible &= (levels.contrast > deep) | (levels.unshaded > faint)
    mask = with_pale_parts(levels.contrast, visible, levels.strong, bool(decoding.cutting.separate))
    strips, beside_strips = clear_strips(mask)
    if sprawls_over_the_frame(mask):
        raise ClutteredError
    return ForegroundMask(mask, (0, 0), levels.contrast, levels.side, strips, beside_strips)


def _levels(planes: list[Array], ground_guess: Array | None, forced: Foreground) -> _Levels | None:
    """Return None if nothing stands out."""
    ground = fit_ground(planes, ground_guess)
    side, darker, lighter = _sides(planes, ground, forced)
    hue = _share_of_hue(planes, ground, lighter) if len(planes) > 1 and darker else 0.0
    if len(planes) > 1:
        darker *= _SHADE / 2 if hue >= _VIVID else _SHADE
    contrast = contrast_with(ground, planes, darker, lighter)
    unshaded = contrast_with(ground, planes, 0.0, lighter) if hue >= _COLOURED else None
    sample = thinned_out(contrast, _SAMPLE_PIXELS)
    if np.count_nonzero(sample > contrast.max() // 3) < 100:
        sample = contrast  # The sample has missed the objects.
    noise = np.quantile(contrast[:: ground.step, :: ground.step][ground.seen], 0.98)
    try:
        strong = otsu_level(sample)
        if strong < noise:  # Otsu has split the noise of a wide ground.
            strong = otsu_level(np.maximum(sample, int(noise))) - int(noise) // 2
    except UnusableShapeError:
        return None
    typical = np.median(sample[sample > strong])
    return _Levels(
        contrast, side, float(noise), strong, float(typical), ground.seen.mean(), unshaded
    )


def _share_of_hue(planes: list[Array], ground: Ground, lighter: float) -> float:
    """Return how much of the objects' contrast no shadow could have."""
    samples, grid = (
        [plane[:: ground.step, :: ground.step] for plane in planes],
        ground._replace(step=1),
    )
    whole, hue = (contrast_with(grid, samples, darker, lighter) for darker in (_SHADE, 0.0))
    if not whole[~ground.seen].any():
        return 0.0
    objects = whole > np.quantile(whole[~ground.seen], 0.9) / 2
    return float(np.median(hue[objects] / whole[objects]))


def _sides(
    planes: list[Array], ground: Ground, forced: Foreground
) -> tuple[Foreground, float, float]:
    """Return the objects' side of the ground, and whether being darker and being lighter count.

    The other side holds shadows and halos, unless it stands out nearly as much.
    """
    if forced is not Foreground.AUTO:
        return forced, float(forced is Foreground.DARK), float(forced is Foreground.LIGHT)
    # The ground's own grid could miss small objects, so a finer one is laid over it.
    step = thinning_step(planes[0], _SAMPLE_PIXELS // 4)
    samples = sum(plane[::step, ::step].astype(np.int16) for plane in planes)
    grid = ground.levels.sum(axis=0)
    rows, columns = (
        np.rint(np.arange(0, size, step) / ground.step).astype(int).clip(max=points - 1)
        for size, points in zip(planes[0].shape, grid.shape, strict=True)
    )
    change = np.sort(samples - grid[rows][:, columns], axis=None)
    extremes = max(_LEAST_EXTREMES, int(np.mean(~ground.seen) * len(change)) // 20)
    darkest, lightest = -change[:extremes].mean(), change[-extremes:].mean()
    side = Foreground.LIGHT if lightest > darkest else Foreground.DARK
    if min(darkest, lightest) >= _BOTH_SIDES * max(darkest, lightest):
        return side, 1.0, 1.0
    return side, float(side is Foreground.DARK), float(side is Foreground.LIGHT)
