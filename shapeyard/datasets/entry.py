"""The rows of a dataset's listing."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    """One shape."""

    source: str
    #: The label value, annotation id, page, index or line; "" where a file holds one shape.
    item: str = ""
    label: str | None = None
    #: From ``--groups``.
    group: str | None = None
    #: Shared by the shapes of one picture (instances, COCO annotations), and None for all others.
    image: str | None = None
    #: Where the dataset finds it: the file's number, the part of that file, the pixel value.
    file: int = 0
    part: int = 0
    region: int | None = None

    def marked(self, label: str | None, group: str | None) -> "Entry":
        """Three times as fast as `dataclasses.replace`."""
        place = self.file, self.part, self.region
        return Entry(self.source, self.item, label, group, self.image, *place)


@dataclass(frozen=True, slots=True)
class Skipped:
    source: str
    item: str
    cause: str
