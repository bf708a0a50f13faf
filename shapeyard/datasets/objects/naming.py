"""The names and labels of the objects that were cut from a picture."""

from collections.abc import Iterator
from dataclasses import replace

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.objects.cutting import CutShape


def entries_of(entry: Entry, shapes: list[CutShape]) -> Iterator[Entry]:
    """Yield an entry for each shape that a listed entry gave.

    An object has the label and the group that a table gives its item, and else its picture's.
    """
    said = {item: (label, group) for item, label, group in entry.objects}
    picture = entry.image or "#".join(filter(None, (entry.source, entry.item)))
    for shape in shapes:
        item = shape.item_within(entry.item)
        # An image that stayed whole is its own first object.
        label, group = said.get(item or "1", (None, None))
        yield replace(
            entry,
            item=item,
            label=label or entry.label,
            group=group or entry.group,
            image=picture if len(shapes) > 1 else entry.image,
            objects=(),
        )
