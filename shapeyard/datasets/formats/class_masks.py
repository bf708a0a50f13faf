"""Masks whose pixel values are classes, and the legends that name those values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.file import File
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.payload import pack_mask
from shapeyard.datasets.pixels.raster import VOC_VOID, Raster, from_file
from shapeyard.datasets.pixels.regions import (
    NOTHING,
    Regions,
    packed_colour,
    packed_colours,
    regions_of,
)
from shapeyard.datasets.pixels.threshold import LEAST_PIXELS
from shapeyard.errors import UnusableShapeError

#: The property of a shape whose class no legend names.
PIXEL_VALUE = "pixel value"
_NO_CLASS = re.compile(r"_*(background|bg|void|ignore|unlabell?ed)_*", re.IGNORECASE)
_VOID_COLOUR = packed_colour(VOC_VOID)
#: Black, and the marks of pixels that are to be ignored, in numbers and in VOC's colour.
_UNNAMED_GROUNDS = (0, 255, _VOID_COLOUR, NOTHING)
#: A piece below this share of the largest of its class is a speck.
_SPECK_SHARE = 0.003


@dataclass(frozen=True)
class Legend:
    """The names of classes. Without any, a class is named by its value."""

    by_value: dict[int, str] = field(default_factory=dict)
    #: Keyed by red + 256 green + 65536 blue.
    by_colour: dict[int, str] = field(default_factory=dict)
    #: Where it stands, for messages.
    origin: str = ""


class ClassMask:
    """The objects of one image, each with the class that most of its pixels have.

    Parameters
    ----------
    classes : File
        The image whose values are classes.
    legend : Legend
        The names of those values.
    objects : File, optional
        An image whose values are objects. Without it, each connected piece of a class is one.
    whole_classes : bool, default=False
        Whether all pixels of a class are one shape instead, where ``objects`` is not given.
    """

    format = "masks of classes"

    def __init__(
        self,
        classes: File,
        legend: Legend,
        objects: File | None = None,
        *,
        whole_classes: bool = False,
    ) -> None:
        raster, self._classes = _read(classes)
        classes.check_unchanged()
        self._is_named = bool(legend.by_value or legend.by_colour)
        self._names = _names(raster, self._classes, legend)
        if objects:
            self._objects = _read(objects)[1]
            if self._objects.values.shape != self._classes.values.shape:
                raise UnusableShapeError(f"its size is not that of {classes.name}")
        elif whole_classes:
            self._objects = self._classes
        else:
            self._objects = self._classes.pieces(np.isin(self._classes.values, list(self._names)))
        self._objects.check_size()
        is_whole = self._objects is self._classes
        numbered = [value for value in self._objects.distinct.tolist() if value not in (0, NOTHING)]
        found = list(self._names) if is_whole else numbered
        self._values = found if objects or is_whole else self._without_specks(found)
        self._specks = len(found) - len(self._values)
        self._has_ids = is_whole or bool(objects and self._objects.are_numbers)

    def _without_specks(self, pieces: list[int]) -> list[int]:
        values, first, last = self._objects.runs
        areas = np.bincount(values, last - first + 1)
        classes = np.zeros(len(areas), np.int64)
        classes[values] = np.searchsorted(
            self._classes.distinct, self._classes.values.ravel()[first]
        )
        largest = np.zeros(len(self._classes.distinct))
        np.maximum.at(largest, classes[1:], areas[1:])
        least = np.maximum(_SPECK_SHARE * largest, np.minimum(LEAST_PIXELS, largest))
        return [piece for piece in pieces if areas[piece] >= least[classes[piece]]]

    def shapes(self) -> Iterator[ListedShape]:
        for number, value in enumerate(self._values, 1):
            mask, (top, left) = self._objects.cut_out(value)
            below = self._classes.values[top : top + len(mask), left : left + mask.shape[1]][mask]
            classes, counts = np.unique(below, return_counts=True)
            label = self._names.get(int(classes[counts.argmax()]))
            fault = None if label else "most of its pixels have no class"
            item = str(value if self._has_ids else number)
            shape = ListedShape(item, label, "image", fault, Content.REGION)
            unnamed = shape._replace(label=None, properties={PIXEL_VALUE: label or ""})
            yield shape if self._is_named else unnamed
        if self._specks:
            yield ListedShape("specks", fault=f"{self._specks:,} tiny pieces, which are no objects")

    def payload(self, position: int) -> bytes:
        return pack_mask(*self._objects.cut_out(self._values[position]), self._objects.values.shape)


def is_no_class(name: str) -> bool:
    return bool(_NO_CLASS.fullmatch(name))


def _read(file: File) -> tuple[Raster, Regions]:
    with blaming_the_file("damaged or truncated image"):
        raster = from_file(file.read())
    if not (regions := regions_of(raster)):
        raise UnusableShapeError(
            f"{file.name} has lost its exact values; save masks as PNG or TIFF"
        )
    return raster, regions


def _names(raster: Raster, regions: Regions, legend: Legend) -> dict[int, str]:
    """Name each value of a mask that is a class."""
    values = [value for value in regions.distinct.tolist() if value != NOTHING]
    if raster.numbers is None:
        colours = values
    elif raster.palette is not None:
        colours = packed_colours(list(raster.palette.T))[values].tolist()
    else:
        colours = [value * 0x010101 for value in values]
    if not legend.by_value and not legend.by_colour:
        grounds = {0, _VOID_COLOUR} if 0 in values else {regions.ground}
        return {v: _plain_name(v, raster.numbers is None) for v in values if v not in grounds}
    for keys, names in ((colours, legend.by_colour), (values, legend.by_value)):
        pairs = list(zip(values, keys, strict=True))
        if names and all(key in names or value in _UNNAMED_GROUNDS for value, key in pairs):
            named = {value: names[key] for value, key in pairs if key in names}
            # Unless a legend names its background, that is 0, in whatever language.
            if not any(map(is_no_class, names.values())):
                named.pop(0, None)
            return {value: name for value, name in named.items() if not is_no_class(name)}
    raise UnusableShapeError(f"it has pixel values that {legend.origin} does not name")


def _plain_name(value: int, is_colour: bool) -> str:
    return "#" + value.to_bytes(6, "little")[:3].hex() if is_colour else str(value)
