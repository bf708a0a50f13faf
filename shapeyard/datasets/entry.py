"""The rows of a dataset's listing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Content(Enum):
    """What a file holds of a shape."""

    #: An image that has yet to be cut into shape and ground.
    PIXELS = auto()
    #: A region of a label image or of a class mask.
    REGION = auto()
    OUTLINE = auto()
    CHAIN = auto()
    #: A row of `shapes.h5`, which is described already.
    STORED = auto()


class ObjectRow(NamedTuple):
    """What tables say of an object that is yet to be found in its picture."""

    item: str
    label: str | None = None
    group: str | None = None
    properties: Mapping[str, str] | None = None
    excluded: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """One shape, or one picture whose objects are found when it is decoded."""

    source: str
    #: The label value, annotation id, page, index or line; "" where a file holds one shape.
    item: str = ""
    label: str | None = None
    #: From ``--groups``.
    group: str | None = None
    #: Shared by the shapes of one picture (instances, annotations), and None for all others.
    image: str | None = None
    #: Where the dataset finds it: the file's number, its position there, and the pixel value.
    file: int = 0
    position: int = 0
    region: int | None = None
    content: Content = Content.PIXELS
    #: Another name by which a table may know it, such as that of the photograph it was traced on.
    alias: str | None = None
    #: What its own file, or the other columns of a label table, say of it, by heading.
    properties: Mapping[str, str] | None = field(default=None, compare=False)
    objects: tuple[ObjectRow, ...] = ()

    def marked(
        self, label: str | None, group: str | None, cells: Sequence[tuple[str, str]] = ()
    ) -> Entry:
        """Return it with this label and group, and with these further properties.

        This is three times as fast as `dataclasses.replace`.
        """
        place = self.file, self.position, self.region, self.content
        properties = {**(self.properties or {}), **dict(cells)} if cells else self.properties
        return Entry(
            self.source, self.item, label, group, self.image, *place,
            self.alias, properties, self.objects,
        )  # fmt: skip


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, or an item of it, that gives no shape."""

    source: str
    item: str
    cause: str
