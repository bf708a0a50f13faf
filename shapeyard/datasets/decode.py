"""A payload's shape. Workers call this, far from the user's files."""

from shapeyard.datasets.forms.coco_masks import segmentation_mask
from shapeyard.datasets.forms.numbering import FREEMAN, renumbered
from shapeyard.datasets.images.mask import mask_of
from shapeyard.datasets.images.picture import Picture, from_array, from_file
from shapeyard.datasets.limits import blaming_the_file, check_pixels
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.payload import Form, unpack, unpack_mask, unpack_pixels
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
            return Silhouette(*unpack_mask(body))
        case Form.CHAIN:
            return _drawn(renumbered(body, decoding.chain_numbering or FREEMAN))
        case Form.COCO:
            with blaming_the_file("damaged segmentation"):
                return Silhouette(*segmentation_mask(body))
    with blaming_the_file("unusable pixel values"):
        return Silhouette(*mask_of(_picture(form, body), decoding))


def picture_in(payload: bytes) -> Picture | None:
    """The pixels of a payload, and None for the forms that have none."""
    form, body = unpack(payload)
    return _picture(form, body) if form in (Form.IMAGE, Form.PIXELS) else None


def _picture(form: Form, body: bytes) -> Picture:
    with blaming_the_file("damaged or truncated image"):
        return from_file(body) if form is Form.IMAGE else from_array(unpack_pixels(body))


def _drawn(code: Array) -> Silhouette:
    # Imported here since it may bring Numba, which listing and images do without.
    from shapeyard.geometry.drawing import draw_chain_code

    pixels = walk(code)
    check_pixels(*(pixels.max(axis=0) - pixels.min(axis=0) + 1).tolist())
    return Silhouette(draw_chain_code(code), chain_code=code)
