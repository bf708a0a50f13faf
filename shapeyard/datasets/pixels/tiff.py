"""Every TIFF, read with tifffile and its codecs."""

import logging
import math
import threading
from typing import IO, TYPE_CHECKING

import numpy as np

from shapeyard.datasets.limits import MAX_EXPANDED_BYTES, check_pixels
from shapeyard.datasets.pixels.samples import ORIENTATION_TAG, Samples, upright
from shapeyard.datasets.pixels.tones import Extremes
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

if TYPE_CHECKING:
    from tifffile import TiffPage

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITE_IS_ZERO, _PALETTE, _CMYK, _YCBCR = 0, 3, 5, 6
_LAB = (8, 9, 10)
_JPEG = (6, 7, 34892)
_ALPHA = (1, 2)
_MAX_EXPANSION_RATIO = 2000
_PHOTOMETRIC_TAG, _NO_DATA_TAG = 262, 42113


class TiffImages:
    """The images of a TIFF in an open stream: its pages, less thumbnails and pyramid levels."""

    def __init__(self, stream: IO[bytes]) -> None:
        import tifffile  # 30 ms that other formats need not spend

        self._volume: Array | None = None
        with _TiffLog() as log:
            self._tiff = tifffile.TiffFile(stream, name="image.tif")
            pages = [page.aspage() for page in self._tiff.pages]
            #: Whether the file's list of pages breaks off.
            self.is_cut_short = log.lost_pages or not pages
            full = [page for page in pages if not (page.is_reduced or page.is_mask)]
            self._pages = full or pages[:1]
            self._planes = self._planes_after_first_page() if len(pages) == 1 else 1
        # Pages may share their data, so a small file could take hours to decode.
        expanded = sum(page.nbytes for page in self._pages) if len(pages) > 1 else 0
        if expanded > max(MAX_EXPANDED_BYTES, _MAX_EXPANSION_RATIO * self._tiff.filehandle.size):
            raise UnusableShapeError(
                f"its pages expand past the limit of {MAX_EXPANDED_BYTES // 2**30} GiB and "
                f"{_MAX_EXPANSION_RATIO:,} times its size; save them in several files"
            )

    def __len__(self) -> int:
        return len(self._pages) * self._planes

    def _planes_after_first_page(self) -> int:
        """Count a stack with one directory, which is how ImageJ writes those of over 4 GB."""
        tiff, page = self._tiff, self._pages[0]
        if page.imagedepth > 1:
            check_pixels(page.imagedepth * page.imagelength, page.imagewidth)
            return page.imagedepth
        if not (page.is_final and (tiff.is_imagej or tiff.is_shaped or tiff.is_stk)):
            return 1
        room = (tiff.filehandle.size - page.dataoffsets[0]) // max(page.nbytes, 1)
        stated = (tiff.imagej_metadata or {}).get("images")
        stated = int(stated or math.prod(tiff.series[0].shape) // max(page.size, 1))
        # Programs that save one slice of a stack tend to copy the stack's description.
        self.is_cut_short |= 1 < room < stated
        return max(1, min(stated, room))

    def first_size(self) -> tuple[tuple[int, int], int]:
        """Return the stored height and width of the first image, and its orientation."""
        page = self._pages[0]
        return (page.imagelength, page.imagewidth), page.tags.valueof(ORIENTATION_TAG, 1)

    def samples(self, index: int) -> Samples:
        page = self._pages[index // self._planes]
        check_pixels(page.imagedepth * page.imagelength, page.imagewidth)
        check_pixels(page.tiledepth * page.tilelength, page.tilewidth)
        if page.samplesperpixel > 4 + (page.photometric == _CMYK):
            raise UnusableShapeError("a page has more than four channels; save a mask a page")
        if page.imagedepth > self._planes:
            raise UnusableShapeError("a page is a volume; save a mask a page")
        with _TiffLog():
            values = self._values(page, index % self._planes)
        values = upright(_as_grey_or_rgb(values, page), page.tags.valueof(ORIENTATION_TAG, 1))
        palette = page.colormap if page.photometric == _PALETTE else None
        if palette is not None:
            # Colours have 16 bits, but some programs store 8.
            palette = (palette.T >> (8 if palette.max() > 255 else 0)).astype(np.uint8)
        elif _NO_DATA_TAG in page.tags and page.nodata and values.ndim == 2:
            values = np.ma.masked_equal(values, page.nodata)
        inverted = page.photometric == _WHITE_IS_ZERO and _PHOTOMETRIC_TAG in page.tags
        return Samples(values, palette, inverted, lossy=page.compression in _JPEG)

    def _values(self, page: TiffPage, plane: int) -> Array:
        """Return one plane as (height, width, channels)."""
        if plane and page.imagedepth == 1:
            assert page.dtype
            self._tiff.filehandle.seek(page.dataoffsets[0] + plane * page.nbytes)
            stored = self._tiff.filehandle.read_array(
                self._tiff.byteorder + page.dtype.char, page.size
            )
            plane = 0
        else:
            # A volume is decoded once for all its planes.
            stored = page.asarray(maxworkers=1) if self._volume is None else self._volume
            self._volume = stored if page.imagedepth > 1 else None
        # Its axes are separate samples, depth, height, width and interleaved samples.
        planes = stored.reshape(page.shaped)[:, plane]
        return np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)


def _as_grey_or_rgb(values: Array, page: TiffPage) -> Array:
    has_alpha = bool(page.extrasamples) and page.extrasamples[0] in _ALPHA
    if page.photometric == _CMYK and values.shape[2] >= 4:
        full = 1 if values.dtype.kind == "f" else 2**page.bitspersample - 1
        paper = full - values[..., :4].astype(np.float32)
        colours = (paper[..., :3] * (paper[..., 3:] / full)).astype(values.dtype)
        return np.dstack([colours, values[..., 4 : 4 + has_alpha]])
    # Lightness comes first in both. JPEG's decoder has turned its YCbCr into RGB already.
    if page.photometric in _LAB or (page.photometric == _YCBCR and page.compression not in _JPEG):
        if page.photometric == _LAB[0] and values.dtype.kind == "u":
            values = values.copy()
            values[..., 1:3] ^= values.dtype.type(1 << (page.bitspersample - 1))  # signed a and b
        return values[..., :3]
    if values.shape[2] == 1 or page.photometric == _PALETTE:
        return values[..., 0]
    # Unmarked, a last band of two values is alpha all the same.
    if has_alpha or values.shape[2] == 3 or Extremes(values[..., -1]).are_all:
        return values
    # A further band that is not said to be alpha is data, such as near infrared or a stain.
    return values[..., :3] if values.shape[2] == 4 else values[..., [0, 1, 1]]


class _TiffLog(logging.Filter):
    """tifffile only logs that pages are lost. This keeps the news, and keeps it off stderr."""

    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.get_ident()
        self.lost_pages = False

    def __enter__(self) -> _TiffLog:
        logging.getLogger("tifffile").addFilter(self)
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger("tifffile").removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        if threading.get_ident() != self._thread:
            return True
        self.lost_pages |= record.levelno >= logging.ERROR and "TiffPages" in record.getMessage()
        return False
