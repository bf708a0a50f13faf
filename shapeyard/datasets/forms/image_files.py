"""Image files: one shape each, or one for each page of a TIFF."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property

import numpy as np
from PIL import Image, ImageOps

from shapeyard.datasets.forms.holder import Part
from shapeyard.datasets.images.picture import open_image, with_plain_colours
from shapeyard.datasets.limits import check_pixels
from shapeyard.datasets.payload import Form, pack, pack_pixels
from shapeyard.datasets.sources.file import File
from shapeyard.errors import UnusableShapeError

#: The header of a larger file is checked first. Asking for more at once would cost fresh pages.
_SMALL_BYTES = 2**16
#: A larger TIFF is packed as pixels.
_LARGE_BYTES = 2**22
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PILLOW_SAMPLES = ("bool", "uint8", "uint16", "int16", "int32", "float32")


class ImageFile:
    def __init__(self, file: File) -> None:
        self._file = file

    def parts(self) -> Iterator[Part]:
        yield Part()

    def payload(self, part: int) -> bytes:
        with self._file.open() as stream:
            content = stream.read(_SMALL_BYTES)
            if not content:
                raise UnusableShapeError("empty file")
            if len(content) == _SMALL_BYTES:
                open_image(stream)
                content = self._file.read()
        return pack(Form.IMAGE, content)


class TiffPages:
    """tifffile knows every sample type, and Pillow every compression and colour space."""

    def __init__(self, file: File, stack: ExitStack) -> None:
        import tifffile  # 30 ms that other formats need not spend

        self._file, self._stack = file, stack
        stream = stack.enter_context(file.open())
        with _Complaints() as self._complaints:
            tiff = stack.enter_context(tifffile.TiffFile(stream, name=file.name))
            pages = [page.aspage() for page in tiff.pages]
        # Thumbnails and the levels of a pyramid repeat a page.
        self._pages = [page for page in pages if not page.is_reduced] or pages[:1]

    def parts(self) -> Iterator[Part]:
        broken = self._complaints.first is not None or not self._pages
        several = len(self._pages) + broken > 1
        for number in range(1, len(self._pages) + 1):
            yield Part(str(number) if several else "")
        if broken:
            item = str(len(self._pages) + 1) if several else ""
            yield Part(item, fault="damaged or truncated TIFF: its list of pages breaks off")

    def payload(self, part: int) -> bytes:
        page = self._pages[part]
        check_pixels(page.imagedepth * page.imagelength, page.imagewidth)
        if page.imagedepth > 1 or page.samplesperpixel > 4:
            raise UnusableShapeError("a page has more than four channels; save a mask a page")
        plain = page.samplesperpixel == 1 or page.dtype == np.uint8
        if not plain or str(page.dtype) not in _PILLOW_SAMPLES:
            pixels = page.asarray()
            return pack_pixels(np.moveaxis(pixels, 0, -1) if page.axes[0] == "S" else pixels)
        alone = len(page.parent.pages) == 1 and self._complaints.first is None
        if alone and self._file.size < _LARGE_BYTES:
            return pack(Form.IMAGE, self._file.read())
        self._image.seek(page.index)
        image = with_plain_colours(ImageOps.exif_transpose(self._image))
        return pack_pixels(np.asarray(image.convert("L") if image.mode == "1" else image))

    @cached_property
    def _image(self) -> Image.Image:
        return open_image(self._stack.enter_context(self._file.open()))


class _Complaints(logging.Filter):
    """tifffile only logs that pages are lost. This keeps the news, and keeps it off stderr."""

    first: str | None = None

    def __enter__(self) -> "_Complaints":
        logging.getLogger("tifffile").addFilter(self)
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger("tifffile").removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and "TiffPages" in record.getMessage():
            self.first = self.first or record.getMessage()
        return False
