"""A payload's shape. Workers call this, far from the user's files."""

from shapeyard.datasets.formats.coco_masks import segmentation_mask
from shapeyard.datasets.formats.numbering import FREEMAN, renumbered
from shapeyard.datasets.limits import blaming_the_file, check_pixels
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.outlines.drawing import draw_polygons
from shapeyard.datasets.payload import Form, unpack, unpack_mask, unpack_outline, unpack_samples
from shapeyard.datasets.pixels.mask import mask_of
from shapeyard.datasets.pixels.raster import Raster, from_file, from_samples
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.chain_code import walk
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array


def decode(payload: bytes, decoding: Decoding) -> Silhouette:
    """Raises `UnusableShapeError` with the cause where there is no shape to be had."""
    form, body = unpack(payload)
    match form:
        case Form.FAULT:
            raise UnusableShapeError(body.decode())
        case Form.MASK:
            return unpack_mask(body)
        case Form.OUTLINE:
            return draw_polygons(*unpack_outline(body), decoding)
        case Form.CHAIN:
            return _drawn(renumbered(body, decoding.chain_numbering or FREEMAN))
        case Form.COCO:
            with blaming_the_file("damaged segmentation"):
                return segmentation_mask(body)
    with blaming_the_file("unusable pixel values"):
        return Silhouette(*mask_of(_raster(form, body), decoding))


def raster_in(payload: bytes) -> Raster | None:
    """The pixels of a payload, and None for the forms that have none."""
    form, body = unpack(payload)
    return _raster(form, body) if form in (Form.IMAGE, Form.PIXELS) else None


def _raster(form: Form, body: bytes) -> Raster:
    with blaming_the_file("damaged or truncated image"):
        return from_file(body) if form is Form.IMAGE else from_samples(unpack_samples(body))


def _drawn(code: Array) -> Silhouette:
    # Imported here since it may bring Numba, which listing and images do without.
    from shapeyard.geometry.drawing import draw_chain_code

    pixels = walk(code)
    check_pixels(*(pixels.max(axis=0) - pixels.min(axis=0) + 1).tolist())
    return Silhouette(draw_chain_code(code), chain_code=code)
