"""Self-contained bytes for one shape: a byte that names the form, then the body."""

import io
import struct
import zlib
from enum import Enum

import numpy as np

from shapeyard.ragged import Array

_PLACE = struct.Struct("<4q")


class Form(bytes, Enum):
    IMAGE = b"I"  # an image file as it is
    PIXELS = b"P"  # a page or a slice of a stack, yet to be thresholded
    MASK = b"M"  # a finished mask and its origin
    CHAIN = b"C"  # digits as the file has them
    COCO = b"J"  # a segmentation and its image's size, as JSON
    FAULT = b"!"  # why the shape could not be read


def pack(form: Form, body: bytes) -> bytes:
    return form.value + body


def unpack(payload: bytes) -> tuple[Form, bytes]:
    return Form(payload[:1]), payload[1:]


def pack_pixels(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, pixels, allow_pickle=False)
    return pack(Form.PIXELS, zlib.compress(buffer.getbuffer(), 1))


def unpack_pixels(body: bytes) -> Array:
    pixels: Array = np.load(io.BytesIO(zlib.decompress(body)), allow_pickle=False)
    return pixels


def pack_mask(mask: Array, origin: tuple[int, int]) -> bytes:
    bits = zlib.compress(np.packbits(mask).tobytes(), 1)
    return pack(Form.MASK, _PLACE.pack(*mask.shape, *origin) + bits)


def unpack_mask(body: bytes) -> tuple[Array, tuple[int, int]]:
    height, width, row, column = _PLACE.unpack_from(body)
    bits = np.frombuffer(zlib.decompress(body[_PLACE.size :]), np.uint8)
    mask = np.unpackbits(bits, count=height * width).view(bool)
    return mask.reshape(height, width), (row, column)
