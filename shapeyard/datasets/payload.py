"""Self-contained bytes for one shape: a byte that names the form, then the body."""

import io
import struct
import zlib
from enum import Enum

import numpy as np

from shapeyard.datasets.outlines.polygons import Axes, Polygons
from shapeyard.datasets.pixels.samples import Samples
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array, Ragged

_PLACE = struct.Struct("<6q")
_OUTLINE = struct.Struct("<4qd3?16s")


class Form(bytes, Enum):
    IMAGE = b"I"  # an image file as it is
    PIXELS = b"P"  # a page or a slice of a stack, yet to be thresholded
    MASK = b"M"  # a finished mask and its place in its image
    OUTLINE = b"O"  # polygons in the file's own coordinates
    CHAIN = b"C"  # digits as the file has them
    COCO = b"J"  # a segmentation and its image's size, as JSON
    FAULT = b"!"  # why the shape could not be read


def pack(form: Form, body: bytes) -> bytes:
    return form.value + body


def unpack(payload: bytes) -> tuple[Form, bytes]:
    return Form(payload[:1]), payload[1:]


def pack_pixels(pixels: Array) -> bytes:
    return pack_samples(Samples(pixels))


def pack_samples(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    for array in (
        np.ma.getdata(samples.values),
        np.ma.getmask(samples.values),
        np.empty(0) if samples.palette is None else samples.palette,
        np.array([samples.inverted, samples.lossy]),
    ):
        np.save(buffer, array, allow_pickle=False)
    return pack(Form.PIXELS, zlib.compress(buffer.getbuffer(), 1))


def unpack_samples(body: bytes) -> Samples:
    buffer = io.BytesIO(zlib.decompress(body))
    values, masked, palette, flags = (np.load(buffer, allow_pickle=False) for _ in range(4))
    values = np.ma.MaskedArray(values, masked) if masked.ndim else values
    return Samples(values, palette if palette.size else None, *flags.tolist())


def pack_mask(mask: Array, origin: tuple[int, int], image_size: tuple[int, ...]) -> bytes:
    bits = zlib.compress(np.packbits(mask).tobytes(), 1)
    return pack(Form.MASK, _PLACE.pack(*mask.shape, *origin, *image_size) + bits)


def unpack_mask(body: bytes) -> Silhouette:
    height, width, row, column, image_height, image_width = _PLACE.unpack_from(body)
    bits = np.frombuffer(zlib.decompress(body[_PLACE.size :]), np.uint8)
    mask = np.unpackbits(bits, count=height * width).view(bool).reshape(height, width)
    return Silhouette(mask, (row, column), image_size=(image_height, image_width))


def pack_outline(polygons: Polygons, axes: Axes) -> bytes:
    rings = polygons.rings
    head = _OUTLINE.pack(
        len(rings),
        len(rings.values),
        *(axes.image_size or (0, 0)),
        axes.scale,
        axes.y_down,
        axes.degrees,
        polygons.bridged,
        axes.unit.encode(),
    )
    numbers = np.concatenate([rings.lengths, polygons.owners]).astype("<i4")
    return pack(Form.OUTLINE, head + numbers.tobytes() + rings.values.astype("<f8").tobytes())


def unpack_outline(body: bytes) -> tuple[Polygons, Axes]:
    rings, points, height, width, scale, y_down, degrees, bridged, unit = _OUTLINE.unpack_from(body)
    lengths, owners = np.frombuffer(body, "<i4", 2 * rings, _OUTLINE.size).reshape(2, rings)
    values = np.frombuffer(body, "<f8", 2 * points, _OUTLINE.size + 8 * rings).reshape(points, 2)
    image_size = (height, width) if height and width else None
    axes = Axes(y_down, unit.rstrip(b"\0").decode(errors="ignore"), scale, degrees, image_size)
    return Polygons(Ragged.from_lengths(values, lengths), owners, bridged), axes
