"""Cutting one scan into its objects, in this process."""

import io
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.datasets.decode import cut_raster
from shapeyard.datasets.limits import blaming_the_file, check_bytes
from shapeyard.datasets.objects.options import Cutting, Objects
from shapeyard.datasets.options import Decoding, Foreground
from shapeyard.datasets.pixels.raster import Raster, from_array, from_file, from_samples
from shapeyard.datasets.pixels.tiff import TIFF_SIGNATURES, TiffImages
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.description import trace_silhouette
from shapeyard.geometry.measures import Measures, measure
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False, repr=False)
class Specimen:
    """One object of a scan. `describe` and the estimators take it as they take a mask.

    Attributes
    ----------
    item : int
        Its number in reading order, from 1.
    mask : ndarray of bool
        The object's pixels, within its own bounding box.
    origin : (int, int)
        The row and column of ``mask[0, 0]`` in the image.
    measures : Measures
        Its row of `measures.csv`, which is computed when it is first asked for.
    unit : str
        The unit of the measures.
    """

    item: int
    _silhouette: Silhouette

    @property
    def mask(self) -> Array:
        return self._silhouette.mask

    @property
    def origin(self) -> tuple[int, int]:
        return self._silhouette.origin

    @property
    def unit(self) -> str:
        return self._silhouette.placement.unit

    @cached_property
    def measures(self) -> Measures:
        return measure(trace_silhouette(self._silhouette), self._silhouette.placement)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.mask, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Specimen {self.item} at {self.origin}: {np.count_nonzero(self.mask)} pixels>"


def find_objects(
    image: ArrayLike | str | os.PathLike[str],
    *,
    objects: Literal["each", "largest", "one"] = "each",
    separate: bool = False,
    fill_holes: bool = False,
    threshold: float | None = None,
    min_area: float | None = None,
    pixel_size: str | None = None,
    foreground: Literal["auto", "light", "dark"] = "auto",
) -> list[Specimen]:
    """Find the objects on a scan or a photograph with a plain ground, as a job does.

    Parameters
    ----------
    image : array-like of shape (height, width) or (height, width, channels), or path
        A grey or colour image, or a mask. In a mask of 0 and 1, the objects are the 1s.
    objects : {"each", "largest", "one"}, default="each"
        Return each object, only the largest, or all of them as one shape.
    separate : bool, default=False
        Part rounded objects that touch, such as seeds or cells.
    fill_holes : bool, default=False
        Fill the inside of hatched drawings and of pale-centred cells.
    threshold : float, optional
        The grey value, in the image's own range, that parts the objects from the ground.
        By default the ground is fitted, and pale parts with a sharp edge are kept.
    min_area : float, optional
        The area of the smallest object, in pixels. By default dust is told by its size.
    pixel_size : str, optional
        The side of a pixel, such as "0.085mm" or "300dpi". By default measures are in pixels.
    foreground : {"auto", "light", "dark"}, default="auto"
        Whether the objects are lighter or darker than the ground.

    Returns
    -------
    list of Specimen
        In reading order.

    Raises
    ------
    UnusableShapeError
        If the image is blank or damaged, or its ground is not plain.
    """
    raster = _read(Path(image)) if isinstance(image, str | os.PathLike) else _wrap(image)
    side = Foreground(foreground)
    if side is Foreground.AUTO and not isinstance(image, str | os.PathLike):
        is_mask = len(raster.planes) == 1 and raster.planes[0].max() == 1
        side = Foreground.LIGHT if is_mask and np.isin(raster.planes[0], (0, 1)).all() else side
    cutting = Cutting(
        objects=Objects(objects),
        separate=separate,
        fill_holes=fill_holes,
        threshold=threshold,
        min_area=min_area,
        pixel_size=pixel_size,
    )
    found = cut_raster(raster, Decoding(foreground=side, merge_instances=True, cutting=cutting))
    return [Specimen(item, shape.silhouette) for item, shape in enumerate(found.shapes, 1)]


def _wrap(image: ArrayLike) -> Raster:
    pixels = np.asanyarray(image)
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not is_image or pixels.dtype.kind not in "biuf":
        raise UnusableShapeError(
            "an image is an array of numbers with 2 axes, or with a third of up to 4 channels, "
            f"not one of shape {pixels.shape} and type {pixels.dtype}"
        )
    return from_array(pixels)


def _read(path: Path) -> Raster:
    with blaming_the_file(f"cannot read {path}"):
        check_bytes(path.stat().st_size)
        content = path.read_bytes()
        if content[:4] not in TIFF_SIGNATURES:
            return from_file(content)
        pages = TiffImages(io.BytesIO(content))
        if len(pages) > 1:
            raise UnusableShapeError(f"{path} has {len(pages):,} pages; pass each as an array")
        return from_samples(pages.samples(0))
