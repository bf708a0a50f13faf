"""Labels for shapes that come from no image, and for the images that are added to them."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import composed, split_name
from shapeyard.datasets.files.listing import Listing
from shapeyard.datasets.labels.for_a_model import without_label
from shapeyard.datasets.labels.from_tables import TableUse
from shapeyard.datasets.labels.labelling import label
from shapeyard.datasets.labels.properties import shape_rows
from shapeyard.datasets.layout import words
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.options import LabelSource, Reading
from shapeyard.errors import DatasetError


def relabel_stored(
    entries: list[Entry], reading: Reading, use: TableUse, *, alone: bool
) -> tuple[list[Entry], list[str]]:
    """Apply the user's options for labels and groups. Without any, stored labels stay.

    Where the shapes are not ``alone``, the options may be meant for the new files only. Then a
    table changes just the rows that it names.
    """
    if not entries or not (reading.names_labels or reading.groups):
        return entries, []
    if reading.labels_from is LabelSource.NONE and not (reading.labels or reading.groups):
        return list(map(without_label, entries)), ["Labels: none, as asked."] * alone
    if alone:
        return _labelled(entries, reading, use)
    with suppress(DatasetError):
        if reading.labels or reading.groups:
            found, _ = _labelled(entries, reading, use)
            pairs = zip(found, entries, strict=True)
            return [new.marked(new.label or old.label, new.group) for new, old in pairs], []
    return entries, []


def with_lone_class(entries: list[Entry]) -> list[str]:
    """Label new files by their one folder, which is a class when stored classes stand beside it."""
    folders = {composed(split_name(entry.source)[0].rpartition("/")[2]) for entry in entries}
    if len(folders) != 1 or any(row.label for row in shape_rows(entries)):
        return []
    if not (folder := folders.pop()) or words.ORGANISING.fullmatch(folder):
        return []
    entries[:] = [entry.marked(folder, entry.group) for entry in entries]
    return [f"Labels of the new files: {folder}, the name of their one folder."]


def _labelled(
    entries: list[Entry], reading: Reading, use: TableUse
) -> tuple[list[Entry], list[str]]:
    with ExitStack() as stack:
        contents = Contents(Listing(), reading, stack, labelled=True)
        contents.entries = list(entries)
        notes = label(contents, reading, use)
    found = {(each.file, each.position): each for each in contents.entries}
    new = [found.get((each.file, each.position)) or without_label(each) for each in entries]
    if reading.names_labels:
        return new, notes
    pairs = zip(new, entries, strict=True)
    return [replace(each, label=old.label) for each, old in pairs], notes[:1]
