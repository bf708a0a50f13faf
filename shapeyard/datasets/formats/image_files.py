"""Image files: one shape each, or one for each page of a TIFF."""

from collections.abc import Iterator
from contextlib import ExitStack

from shapeyard.datasets.files.file import File
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.payload import Form, pack, pack_samples
from shapeyard.datasets.pixels.image_file import open_image
from shapeyard.datasets.pixels.tiff import TIFF_SIGNATURES, TiffImages
from shapeyard.errors import UnusableShapeError

#: The header of a larger file is checked first. Asking for more at once would cost fresh pages.
_SMALL_BYTES = 2**16
#: A larger TIFF is packed as pixels.
_LARGE_BYTES = 2**22


class ImageFile:
    format = "images"

    def __init__(self, file: File) -> None:
        self._file = file

    def shapes(self) -> Iterator[ListedShape]:
        yield ListedShape()

    def payload(self, position: int) -> bytes:
        with self._file.open() as stream:
            content = stream.read(_SMALL_BYTES)
            if not content:
                raise UnusableShapeError("empty file")
            if len(content) == _SMALL_BYTES:
                if not content.startswith(TIFF_SIGNATURES):
                    open_image(stream)
                content = self._file.read()
        return pack(Form.IMAGE, content)


class TiffPages:
    format = ImageFile.format

    def __init__(self, file: File, stack: ExitStack) -> None:
        self._file = file
        self._images = TiffImages(stack.enter_context(file.open()))
        self._is_single = len(self._images) + self._images.is_cut_short == 1

    def shapes(self) -> Iterator[ListedShape]:
        for number in range(1, len(self._images) + 1):
            yield ListedShape("" if self._is_single else str(number))
        if self._images.is_cut_short:
            item = "" if self._is_single else str(len(self._images) + 1)
            yield ListedShape(item, fault="damaged or truncated TIFF: its pages break off")

    def payload(self, position: int) -> bytes:
        if self._is_single and self._file.size < _LARGE_BYTES:
            return pack(Form.IMAGE, self._file.read())
        return pack_samples(self._images.samples(position))
