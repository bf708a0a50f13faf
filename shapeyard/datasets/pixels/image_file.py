"""The bytes of an image file as its stored values."""

import io
import logging
import re
from functools import lru_cache
from typing import IO

import numpy as np
from PIL import Image, UnidentifiedImageError

from shapeyard.datasets.limits import MAX_PIXELS, check_pixels
from shapeyard.datasets.pixels.samples import ORIENTATION_TAG, Samples, upright
from shapeyard.datasets.pixels.tiff import TIFF_SIGNATURES, TiffImages
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: In the "Software" text of the PNG files that `show` and `explain` write.
PICTURE_MARK = "Shapeyard"
#: Pillow's names. Its other readers stay off: the one for EPS would run Ghostscript.
_FORMATS = ("PNG", "GIF", "JPEG", "BMP", "PPM", "WEBP")
_SIGNATURE = re.compile(rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....WEBP|BM....\0{4}", re.DOTALL)
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_PNG_BIT_DEPTH = 24
#: Each scan of a progressive JPEG is a pass over all its pixels. Encoders write about ten.
_MAX_JPEG_SCANS = 1000
_SEVERAL_FRAMES = "it has several frames; save them as files, or as a .tif"

# libpng warns about valid files. Without a handler, Python would print that.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def has_image_signature(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head))


def open_image(stream: IO[bytes]) -> Image.Image:
    """Read the header of any image but a TIFF, and refuse what is no image or is too large."""
    try:
        image = Image.open(stream, formats=_FORMATS)
    except UnidentifiedImageError:
        raise UnusableShapeError(
            "not a PNG, GIF, JPEG, TIFF, BMP, PGM, PBM or WebP image, or its header is damaged"
        ) from None
    except Image.DecompressionBombError:
        raise UnusableShapeError(f"the image is over the limit of {MAX_PIXELS:,} pixels") from None
    check_pixels(image.height, image.width)
    return image


def upright_size(stream: IO[bytes]) -> tuple[int, int]:
    """Return the height and the width of an image as it is shown, from its header."""
    is_tiff = stream.read(4) in TIFF_SIGNATURES
    stream.seek(0)
    if is_tiff:
        size, orientation = TiffImages(stream).first_size()
    else:
        image = open_image(stream)
        # A PNG's getexif would decode the pixels, to look for tags behind them.
        exif = Image.Image.getexif(image)
        size, orientation = (image.height, image.width), exif.get(ORIENTATION_TAG, 1)
    height, width = upright(np.broadcast_to(0, size), orientation).shape
    return height, width


def samples_of(content: bytes) -> Samples:
    """Decode a file that holds one image, and turn it upright."""
    if content.startswith(TIFF_SIGNATURES):
        images = TiffImages(io.BytesIO(content))
        if len(images) != 1:
            raise UnusableShapeError(_SEVERAL_FRAMES if len(images) else "truncated TIFF")
        return images.samples(0)
    image = open_image(io.BytesIO(content))
    lossy = image.format in ("JPEG", "MPO")
    if image.info.get("Software") == PICTURE_MARK:
        raise UnusableShapeError("a picture that Shapeyard drew")
    # A camera's JPEG (MPO) has further frames too, but those are previews.
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise UnusableShapeError(_SEVERAL_FRAMES)
    if image.info.get("progressive") and content.count(b"\xff\xda") > _MAX_JPEG_SCANS:
        raise UnusableShapeError(f"the JPEG is over the limit of {_MAX_JPEG_SCANS:,} scans")
    orientation = image.getexif().get(ORIENTATION_TAG, 1)
    palette = _palette(image) if image.mode == "P" else None
    return Samples(upright(_values(image, content), orientation), palette, lossy=lossy)


def _values(image: Image.Image, content: bytes) -> Array:
    has_key = "transparency" in image.info
    if (
        image.format == "PNG"
        and content[_PNG_BIT_DEPTH] == 16
        and (has_key or image.mode[0] != "I")
    ):
        # Pillow would drop the low byte of colours, and the transparent value of grey.
        import imagecodecs

        return np.asarray(imagecodecs.png_decode(content))
    if image.mode == "P" or (image.mode in _PLAIN_MODES and not has_key):
        return np.asarray(image)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    # Pillow's booleans are the bytes 0 and 255, which NumPy's own operations do not expect.
    return np.asarray(image.convert("L" if image.mode == "1" else "RGB"))


def _palette(image: Image.Image) -> Array:
    """Return the colour of each of the 256 indices, with alpha if the image has any."""
    colours = bytes(image.getpalette() or [])
    return _palette_of(colours, image.info.get("transparency"))


@lru_cache(maxsize=16)  # The files of a set mostly share one palette.
def _palette_of(colours: bytes, transparency: int | bytes | None) -> Array:
    swatch = Image.frombytes("P", (256, 1), bytes(range(256)))
    swatch.putpalette(colours)
    if transparency is not None:
        swatch.info["transparency"] = transparency
    return np.asarray(swatch.convert("RGBA" if swatch.has_transparency_data else "RGB")).squeeze(0)
