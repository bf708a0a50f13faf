"""What kind of thing each file is, and the reader for it."""

from contextlib import ExitStack
from enum import Enum, auto

from shapeyard.datasets.files import suffixes
from shapeyard.datasets.files.archives import ARCHIVE_SUFFIX
from shapeyard.datasets.files.file import File, split_name
from shapeyard.datasets.formats.arrays import ArrayFile
from shapeyard.datasets.formats.chains import ChainFile, holds_chains
from shapeyard.datasets.formats.coco import CocoFile
from shapeyard.datasets.formats.image_files import ImageFile, TiffPages
from shapeyard.datasets.formats.source import ShapeSource
from shapeyard.datasets.labels import words
from shapeyard.datasets.pixels.image_file import has_image_signature
from shapeyard.datasets.pixels.tiff import TIFF_SIGNATURES
from shapeyard.errors import UnusableShapeError


class Kind(Enum):
    IMAGE = auto()
    TIFF = auto()
    ARRAYS = auto()
    COCO = auto()
    CHAINS = auto()
    TABLE = auto()


def is_plain_image(file: File) -> bool:
    """By its name alone, so that listing a million of them opens none."""
    suffix = file.suffix
    return suffix in suffixes.IMAGE_SUFFIXES and suffix not in suffixes.TIFF_SUFFIXES


def kind_of(file: File) -> Kind:
    """Of a file that is no plain image."""
    suffix = file.suffix
    head = file.head(1024)
    if not head:
        raise UnusableShapeError("empty file")
    if suffix in suffixes.ARRAY_SUFFIXES:
        return Kind.ARRAYS
    if suffix == ".json":
        return Kind.COCO
    if head.startswith(TIFF_SIGNATURES):
        return Kind.TIFF
    if ARCHIVE_SUFFIX.search(file.name):
        raise UnusableShapeError("an archive within the dataset; pass it by its own path")
    if suffix in suffixes.SPREADSHEET_SUFFIXES:
        raise UnusableShapeError("a spreadsheet; if it holds the labels, save it as CSV")
    is_table = suffix in suffixes.TABLE_SUFFIXES
    if suffix in suffixes.TIFF_SUFFIXES or (not is_table and has_image_signature(head)):
        return Kind.IMAGE
    if words.PROSE.fullmatch(split_name(file.name)[1]):
        raise UnusableShapeError("a note about the set")
    if holds_chains(file):
        return Kind.CHAINS
    if is_table:
        return Kind.TABLE
    raise UnusableShapeError("not an image, an array, COCO JSON or chain codes")


def open_source(file: File, kind: Kind, stack: ExitStack) -> ShapeSource:
    match kind:
        case Kind.TIFF:
            return TiffPages(file, stack)
        case Kind.ARRAYS:
            return ArrayFile(file, stack)
        case Kind.COCO:
            return CocoFile(file)
        case Kind.CHAINS:
            return ChainFile(file, stack)
    return ImageFile(file)
