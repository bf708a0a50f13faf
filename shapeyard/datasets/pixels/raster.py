"""An image as planes of what is shown, beside the numbers that are stored."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from shapeyard.datasets.pixels.image_file import samples_of
from shapeyard.datasets.pixels.no_data import find_missing, without_missing
from shapeyard.datasets.pixels.samples import Samples
from shapeyard.datasets.pixels.tones import Extremes
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: Index 255 of PASCAL VOC's palette, which marks a band round each object as belonging to none.
VOC_VOID = [224, 224, 192]
#: Raster tools mark missing data with the largest float, whose differences would overflow.
_VAST = 1e100


@dataclass(frozen=True)
class Raster:
    #: One grey plane or three of colour, each (height, width). Missing data is filled in.
    planes: list[Array]
    alpha: Array | None = None
    #: The stored numbers of a grey or indexed image, which a label image tells shapes by.
    numbers: Array | None = None
    #: The colours of ``numbers``, where those are indices.
    palette: Array | None = None
    #: Where the higher number lies, if ``numbers`` has no more than two.
    higher_of_two: Array | None = None
    #: Where ``numbers`` says that there is no data.
    missing: Array | None = None
    lossy: bool = False
    #: Why its shape cannot be told unless ``--foreground`` is given.
    doubt: str | None = None

    @property
    def is_cut_out(self) -> bool:
        """Whether part of the picture is transparent, and part is not."""
        return self.alpha is not None and bool(self.alpha.min() < self.alpha.max() / 2)

    def lighter_of_two(self) -> Array | None:
        """Return the lighter side of a picture of two greys and nothing else, as most masks are."""
        higher, plane = self.higher_of_two, self.planes[0]
        is_plain = len(self.planes) == 1 and self.alpha is None and self.missing is None
        if higher is None or not is_plain:
            return None
        # A palette may show the higher number darker, or both alike. One pixel of each tells.
        high, low = plane.flat[higher.argmax()], plane.flat[higher.argmin()]
        if high == low:
            return None
        return higher if high > low else ~higher


def from_file(content: bytes) -> Raster:
    return from_samples(samples_of(content))


def from_array(pixels: Array) -> Raster:
    """Read a (height, width) or (height, width, 1 to 4 channels) array, which may be masked."""
    return from_samples(Samples(pixels))


def from_samples(samples: Samples) -> Raster:
    values = np.ma.getdata(samples.values)
    if values.size == 0:
        raise UnusableShapeError("blank: the array has no pixels")
    if samples.palette is not None:
        return _indexed(values.view(np.uint8) if values.dtype == bool else values, samples.palette)
    if values.dtype.kind == "f" and values.itemsize > 4:
        vast = np.isfinite(values) & ((values < -_VAST) | (values > _VAST))
        values = np.where(vast, np.copysign(_VAST, values), values) if vast.any() else values
    masked = np.ma.getmaskarray(samples.values) if np.ma.is_masked(samples.values) else None
    if masked is not None and masked.ndim == 3:
        masked = np.asarray(masked.any(axis=2))
    raster = _shown(_channels(values), masked)
    if samples.inverted:
        raster = replace(raster, planes=[_inverted(plane) for plane in raster.planes])
    return replace(raster, lossy=True) if samples.lossy else raster


def _channels(values: Array) -> list[Array]:
    if values.ndim == 2:
        return [np.ascontiguousarray(values)]
    if values.dtype == np.uint8 and values.shape[2] > 1:  # Pillow parts them twice as fast.
        return [np.asarray(band) for band in Image.fromarray(values).split()]
    return [np.ascontiguousarray(plane) for plane in np.moveaxis(values, -1, 0)]


def _shown(planes: list[Array], masked: Array | None) -> Raster:
    alpha = planes.pop() if len(planes) in (2, 4) else None
    if not _are_equal(planes):
        return Raster(planes, alpha if masked is None else (~masked).astype(np.uint8))
    numbers = planes[0].astype(np.uint8) if planes[0].dtype == bool else planes[0]
    grey = Raster([numbers], alpha, numbers, higher_of_two=_higher_of_two(numbers))
    return _filled_in(grey, masked)


def _indexed(indices: Array, palette: Array) -> Raster:
    if palette[255:256, :3].tolist() == [VOC_VOID]:
        numbers = indices * (indices != 255)
        return Raster([numbers], None, numbers, palette[:, :3], _higher_of_two(numbers))
    channels, higher = list(palette.T), _higher_of_two(indices)
    shown = partial(_looked_up, indices, higher)
    alpha = shown(channels.pop()) if len(channels) == 4 else None
    planes = [shown(each) for each in channels[: 1 if _are_equal(channels) else 3]]
    planes = planes[:1] if _are_equal(planes) else planes
    raster = Raster(planes, alpha, indices, palette[:, :3], higher)
    return _filled_in(raster, None) if len(planes) == 1 else raster


def _higher_of_two(numbers: Array) -> Array | None:
    extremes = Extremes(numbers)
    return extremes.at_high if extremes.are_all else None


def _filled_in(grey: Raster, masked: Array | None) -> Raster:
    """Put ground in place of missing data. Of only two values, neither marks any."""
    if masked is None and grey.higher_of_two is not None:
        return grey
    if (missing := find_missing(grey.planes[0], masked)) is None:
        return grey
    plane, doubt = without_missing(grey.planes[0], missing)
    return replace(grey, planes=[plane], missing=missing, doubt=doubt)


def _looked_up(indices: Array, higher_of_two: Array | None, table: Array) -> Array:
    if indices.dtype != np.uint8:
        return table.take(indices, mode="clip")
    if higher_of_two is not None:  # Unlike `translate`, arithmetic lets other threads run.
        low, high = (int(table[each]) for each in (indices.min(), indices.max()))
        return np.asarray(higher_of_two.view(np.uint8) * np.uint8((high - low) % 256) + low)
    # NumPy would first widen each index to eight bytes.
    translated = indices.tobytes().translate(table[:256].tobytes().ljust(256, b"\0"))
    return np.frombuffer(translated, np.uint8).reshape(indices.shape)


def _are_equal(planes: list[Array]) -> bool:
    return all(np.array_equal(planes[0], plane, plane.dtype.kind == "f") for plane in planes[1:])


def _inverted(plane: Array) -> Array:
    return -plane if plane.dtype.kind == "f" else ~plane
