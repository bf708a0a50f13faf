"""What every format offers the dataset."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from shapeyard.datasets.entry import Content
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.outlines.polygons import Axes, Polygons
from shapeyard.datasets.payload import pack_outline
from shapeyard.errors import UnusableShapeError


class ListedShape(NamedTuple):
    """One shape of a file, or one thing in it that should have been a shape. See `Entry`."""

    item: str = ""
    label: str | None = None
    #: The picture that it shares with other shapes of this file.
    image: str | None = None
    #: Why it cannot be used.
    fault: str | None = None
    content: Content = Content.PIXELS
    alias: str | None = None
    properties: Mapping[str, str] | None = None
    #: What an outline's coordinates mean.
    axes: Axes | None = None


class ShapeSource(Protocol):
    """An open file. Positions count from 0 in the order of `shapes`, faulty ones too."""

    #: The name of its format, as the account of the set gives it.
    format: str

    def shapes(self) -> Iterator[ListedShape]: ...

    def payload(self, position: int) -> bytes: ...


#: A shape with its payload, which is empty if it has a fault.
Packed = tuple[ListedShape, bytes]


class PackedFile:
    """A file whose shapes are all packed as it is opened."""

    def __init__(self, format: str, shapes: Iterable[Packed]) -> None:
        self.format = format
        self._shapes = list(shapes)

    def shapes(self) -> Iterator[ListedShape]:
        return (shape for shape, _ in self._shapes)

    def payload(self, position: int) -> bytes:
        return self._shapes[position][1]


def faulty(shape: ListedShape, cause: str) -> Packed:
    return shape._replace(fault=cause), b""


def packed_outline(shape: ListedShape, axes: Axes, polygons: Callable[[], Polygons]) -> Packed:
    """Pack one outline. Whatever is wrong with it becomes its fault, and spoils no other."""
    try:
        with blaming_the_file("damaged outline"):
            payload = pack_outline(polygons(), axes)
    except UnusableShapeError as error:
        return faulty(shape, str(error))
    return shape._replace(content=Content.OUTLINE, axes=axes), payload


def no_outline(kind: str) -> UnusableShapeError:
    return UnusableShapeError(f"it is a {kind}, which encloses no area")


def items_from(ids: list[str]) -> list[str]:
    """Return the file's own ids if they tell all its shapes apart, and otherwise count from 1."""
    if all(ids) and len(set(ids)) == len(ids):
        return ids
    return [str(number) for number in range(1, len(ids) + 1)]
