"""The labels of inputs that a given model is to label, by which the model can be tested."""

from collections.abc import Collection
from dataclasses import replace

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import composed, split_name
from shapeyard.datasets.labels.from_tables import TableUse
from shapeyard.datasets.labels.labelling import label
from shapeyard.datasets.labels.properties import shape_rows
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError


def label_inputs(
    contents: Contents, reading: Reading, use: TableUse, classes: Collection[str]
) -> list[str]:
    """Label unrelated inputs in place, and say in sentences how. No input is set aside.

    Labels that the user did not ask for count only if one of them is among the model's ``classes``.
    """
    if not (classes or use.columns):
        contents.entries[:] = map(without_label, contents.entries)
        return []
    before, skipped = list(contents.entries), list(contents.skipped)
    try:
        notes = label(contents, reading, use)
    except DatasetError as error:
        if reading.names_labels or use.columns:
            raise
        contents.entries[:] = map(without_label, before)
        notes = [f"Labels were not read, so the model is not tested: {error}."]
    found = {(each.file, each.position, each.region): each for each in contents.entries}
    entries = [found.get((e.file, e.position, e.region)) or without_label(e) for e in before]
    if not reading.names_labels and not any(row.label in classes for row in shape_rows(entries)):
        if any(row.label for row in shape_rows(entries)):
            notes = ["None of the labels that the set suggests is a class of the model."]
        # A lone class folder gives no labels by itself.
        entries = [_with_known_folder(without_label(entry), classes) for entry in entries]
        if any(entry.label for entry in entries):
            notes = ["Labels: the names of those folders that are classes of the model."]
    contents.entries[:], contents.skipped = entries, skipped
    return notes if classes else []


def without_label(entry: Entry) -> Entry:
    """Return the entry with no label for itself or for any of its objects."""
    if entry.objects:
        entry = replace(entry, objects=tuple(row._replace(label=None) for row in entry.objects))
    return entry.marked(None, entry.group) if entry.label else entry


def _with_known_folder(entry: Entry, classes: Collection[str]) -> Entry:
    folder = composed(split_name(entry.source)[0].rpartition("/")[2])
    return entry.marked(folder, entry.group) if folder in classes else entry
