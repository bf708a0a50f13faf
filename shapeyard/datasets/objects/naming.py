"""The names and labels of the objects that were cut from a picture."""

from collections.abc import Iterator
from dataclasses import replace

from shapeyard.datasets.entry import Entry, ObjectRow
from shapeyard.datasets.objects.cutting import CutShape


def entries_of(entry: Entry, shapes: list[CutShape]) -> Iterator[Entry]:
    """Yield an entry for each shape that a listed entry gave.

    An object has the label and the group that a table gives its item, and else its picture's.
    """
    said = {row.item: row for row in entry.objects}
    picture = entry.image or "#".join(filter(None, (entry.source, entry.item)))
    for shape in shapes:
        item = shape.item_within(entry.item)
        # An image that stayed whole is its own first object.
        row = said.get(item or "1", ObjectRow(item))
        yield replace(
            entry,
            item=item,
            label=row.label or entry.label,
            group=row.group or entry.group,
            properties={**(entry.properties or {}), **(row.properties or {})} or None,
            image=picture if len(shapes) > 1 else entry.image,
            objects=(),
        )


def is_excluded(entry: Entry, shape: Entry) -> bool:
    """Tell whether a correction excludes a shape that `entries_of` gave for a listed entry."""
    return any(row.excluded and row.item == (shape.item or "1") for row in entry.objects)
