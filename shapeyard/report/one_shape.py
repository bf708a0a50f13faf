"""The one shape that a picture is about."""

from dataclasses import dataclass

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.files.listing import input_name
from shapeyard.datasets.inspection import cuts_of
from shapeyard.datasets.options import Decoding, Reading
from shapeyard.errors import ShapeyardError, UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.report.text import counted, shape_name, shown


@dataclass(frozen=True)
class NamedShape:
    name: str
    silhouette: Silhouette


def read_one(
    path: str, item: str | None, reading: Reading, trained_on: Decoding | None = None
) -> NamedShape:
    """Read a file's shape. ``item`` picks among several, or among the files of an archive."""
    with open_dataset([path], reading, labelled=False, trained_on=trained_on) as dataset:
        if not dataset.entries:
            cause = dataset.skipped[0].cause if dataset.skipped else "holds no shape"
            raise UnusableShapeError(f"{path}: {cause}")
        entries = dataset.entries
        keys = [
            entry.item or entry.source.removeprefix(input_name(path)).lstrip("/")
            for entry in entries
        ]
        # An object's item is its number, after that of its page if the file has several.
        page, _, number = ("", "", item) if keys == [""] else (item or "").rpartition("_")
        if item in keys or not (page in keys and number):
            page, number = item or "", None
        entry = entries[_only(path, keys, page or None)]
        ((_, found),) = cuts_of(dataset, [entry])
    if isinstance(found, str):
        raise UnusableShapeError(f"{entry.source}: {found}")
    items = [shape.item_within(entry.item) if shape.item else "" for shape in found.shapes]
    shape = found.shapes[_only(path, items, item if number else None)]
    return NamedShape(shape_name(entry.source, shape.item_within(entry.item)), shape.silhouette)


def _only(path: str, keys: list[str], item: str | None) -> int:
    """Return the place of the one key that ``item`` picks, or say what to pass."""
    wanted = [place for place, key in enumerate(keys) if item in (None, key)]
    if len(wanted) != 1:
        found = counted(len(wanted), "shape") + (f" with item {item}" if item else "")
        hint = f"pass --item, such as {shown(keys[0])}" if keys[0] else "leave out --item"
        if wanted and item:
            hint = "name a single file"
        raise ShapeyardError(f"{path} holds {found}; {hint}")
    return wanted[0]
