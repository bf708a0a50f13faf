"""The shapes in a payload. Workers call this, far from the user's files."""

from dataclasses import replace

from shapeyard.datasets.formats.coco_masks import segmentation_mask
from shapeyard.datasets.formats.numbering import FREEMAN, renumbered
from shapeyard.datasets.limits import blaming_the_file, check_pixels
from shapeyard.datasets.objects.cutting import Cut, CutShape, cut
from shapeyard.datasets.objects.options import parse_pixel_size
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.outlines.drawing import draw_polygons
from shapeyard.datasets.outlines.polygons import OWN_UNITS
from shapeyard.datasets.payload import Form, unpack, unpack_mask, unpack_outline, unpack_samples
from shapeyard.datasets.pixels.mask import mask_of
from shapeyard.datasets.pixels.raster import Raster, from_file, from_samples
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.chain_code import walk
from shapeyard.geometry.drawing import draw_chain_code
from shapeyard.geometry.silhouette import PIXELS, Silhouette
from shapeyard.ragged import Array


def decode_all(payload: bytes, decoding: Decoding) -> Cut:
    """Return the shapes of a payload, or raise `UnusableShapeError` with the cause."""
    if raster := raster_in(payload):
        return cut_raster(raster, decoding)
    return to_scale(Cut([CutShape("", _given_shape(payload, decoding))]), decoding)


def decode(payload: bytes, decoding: Decoding) -> Silhouette:
    """Return a payload as exactly one shape, however many objects it shows."""
    return decode_all(payload, decoding.for_one_shape()).shapes[0].silhouette


def cut_raster(raster: Raster, decoding: Decoding) -> Cut:
    """Return the shapes of an image."""
    with blaming_the_file("unusable pixel values"):
        found = cut(mask_of(raster, decoding), decoding)
    return to_scale(replace(found, raster=raster), decoding)


def to_scale(found: Cut, decoding: Decoding) -> Cut:
    """Apply ``--pixel-size`` to the shapes whose files name no unit of length."""
    if decoding.cutting.pixel_size is None:
        return found
    size, unit = parse_pixel_size(decoding.cutting.pixel_size)

    def scaled(shape: CutShape) -> CutShape:
        placement = shape.silhouette.placement
        if placement.unit in (PIXELS.unit, OWN_UNITS):
            placement = placement._replace(pixel_size=placement.pixel_size * size, unit=unit)
        return shape._replace(silhouette=replace(shape.silhouette, placement=placement))

    return replace(found, shapes=[scaled(shape) for shape in found.shapes])


def _given_shape(payload: bytes, decoding: Decoding) -> Silhouette:
    """Return the shape of a payload that needs no cutting."""
    form, body = unpack(payload)
    match form:
        case Form.MASK:
            return unpack_mask(body)
        case Form.OUTLINE:
            return draw_polygons(*unpack_outline(body), decoding)
        case Form.CHAIN:
            return _drawn(renumbered(body, decoding.chain_numbering or FREEMAN))
        case Form.COCO:
            with blaming_the_file("damaged segmentation"):
                return segmentation_mask(body)
    raise UnusableShapeError(body.decode())


def raster_in(payload: bytes) -> Raster | None:
    """Return the pixels of a payload, and None for the forms that have none."""
    form, body = unpack(payload)
    return _raster(form, body) if form in (Form.IMAGE, Form.PIXELS) else None


def _raster(form: Form, body: bytes) -> Raster:
    with blaming_the_file("damaged or truncated image"):
        return from_file(body) if form is Form.IMAGE else from_samples(unpack_samples(body))


def _drawn(code: Array) -> Silhouette:
    pixels = walk(code)
    check_pixels(*(pixels.max(axis=0) - pixels.min(axis=0) + 1).tolist())
    return Silhouette(draw_chain_code(code), chain_code=code)
