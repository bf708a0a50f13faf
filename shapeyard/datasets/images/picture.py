"""Image files and arrays as planes of pixels."""

import io
import re
from dataclasses import dataclass
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from shapeyard.datasets.images.void import without_void
from shapeyard.datasets.limits import MAX_PIXELS, check_pixels
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: Pillow's names. Its other readers stay off: the one for EPS would run Ghostscript.
FORMATS = ("PNG", "GIF", "JPEG", "BMP", "PPM", "TIFF", "WEBP")
_SIGNATURE = re.compile(rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....WEBP|BM....\0{4}", re.DOTALL)
#: In the "Software" text of the PNG files that `show` and `explain` write.
PICTURE_MARK = "Shapeyard"
_ORIENTATION_TAG = 0x0112
#: Index 255 of PASCAL VOC's palette, which marks a band round each object as belonging to none.
_VOC_VOID = [224, 224, 192]
#: Raster tools mark missing data with the largest float, whose differences would overflow.
_VAST = 1e100
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")


@dataclass(frozen=True)
class Picture:
    #: One grey plane or three of colour, each (height, width).
    planes: list[Array]
    alpha: Array | None = None
    #: The raw indices under a coloured palette, which an instance label image numbers shapes by.
    indices: Array | None = None
    lossy: bool = False


def from_array(pixels: Array) -> Picture:
    """From a (height, width) or (height, width, 1 to 4 channels) array."""
    if pixels.size == 0:
        raise UnusableShapeError("blank: the array has no pixels")
    if pixels.dtype.kind == "f" and pixels.itemsize > 4:
        vast = np.isfinite(pixels) & ((pixels < -_VAST) | (pixels > _VAST))
        pixels = np.where(vast, np.copysign(_VAST, pixels), pixels) if vast.any() else pixels
    return _from_planes([pixels] if pixels.ndim == 2 else list(np.moveaxis(pixels, -1, 0)))


def has_image_signature(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head))


def open_image(stream: IO[bytes]) -> Image.Image:
    """Read the header alone, and refuse what is no image or too large."""
    try:
        image = Image.open(stream, formats=FORMATS)
    except UnidentifiedImageError:
        raise UnusableShapeError(
            "not a PNG, GIF, JPEG, TIFF, BMP, PGM, PBM or WebP image, or its header is damaged"
        ) from None
    except Image.DecompressionBombError:
        raise UnusableShapeError(f"the image is over the limit of {MAX_PIXELS:,} pixels") from None
    check_pixels(image.height, image.width)
    return image


def from_file(content: bytes) -> Picture:
    image = open_image(io.BytesIO(content))
    if image.info.get("Software") == PICTURE_MARK:
        raise UnusableShapeError("a picture that Shapeyard drew")
    # A camera's JPEG (MPO) has further frames too, but those are previews.
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise UnusableShapeError("it has several frames; save them as files, or as a .tif")
    if image.getexif().get(_ORIENTATION_TAG, 1) != 1:
        ImageOps.exif_transpose(image, in_place=True)
    coloured_palette = image.mode == "P" and not _has_grey_palette(image)
    if coloured_palette and (image.getpalette() or [])[3 * 255 :] == _VOC_VOID:
        indices = np.asarray(image)
        return Picture([indices * (indices != 255)])
    plain = with_plain_colours(image)
    bands = plain.split() if len(plain.getbands()) > 1 else [plain]
    picture = _from_planes([_array(band) for band in bands])
    return Picture(
        picture.planes,
        picture.alpha,
        indices=np.asarray(image) if coloured_palette else None,
        lossy=image.format in ("JPEG", "MPO"),
    )


def with_plain_colours(image: Image.Image) -> Image.Image:
    """Resolve palettes, colour keys and other colour spaces to grey or RGB, with any alpha."""
    if "transparency" in image.info and image.mode in ("1", "L", "P", "RGB"):
        return image.convert("RGBA")
    if image.mode in _PLAIN_MODES:
        return image
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image.convert("L" if image.mode == "P" and _has_grey_palette(image) else "RGB")


def _has_grey_palette(image: Image.Image) -> bool:
    colours = image.getpalette() or []
    return colours[0::3] == colours[1::3] == colours[2::3]


def _array(band: Image.Image) -> Array:
    # Pillow's booleans are the bytes 0 and 255, which NumPy's own operations do not expect.
    return np.asarray(band.convert("L") if band.mode == "1" else band)


def _from_planes(planes: list[Array]) -> Picture:
    alpha = planes.pop() if len(planes) in (2, 4) else None
    if all(np.array_equal(planes[0], plane) for plane in planes[1:]):
        planes = [without_void(planes[0])]
    return Picture(planes, alpha)
