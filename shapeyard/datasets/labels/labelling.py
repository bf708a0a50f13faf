"""Giving each shape its label and its group, from the first source that has them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.files.rows import plain_heading
from shapeyard.datasets.formats import arrays
from shapeyard.datasets.formats.array_labels import labels_for
from shapeyard.datasets.formats.class_masks import PIXEL_VALUE
from shapeyard.datasets.labels import spellings
from shapeyard.datasets.labels.from_tables import TableUse, apply_tables, tables_about
from shapeyard.datasets.labels.paths import by_item_names, by_path, by_pattern, path_source
from shapeyard.datasets.labels.properties import Properties, value_of
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.layout.roles import NOTE
from shapeyard.datasets.options import LabelSource, Reading
from shapeyard.errors import DatasetError

_STRAY = "a stray image, named unlike the shapes; --labels-from folders or none keeps it"


def label(contents: Contents, reading: Reading, use: TableUse) -> list[str]:
    """Label a set's entries in place, and say in sentences how.

    What the user asks for wins. Then come a table, the files' own labels, folders and names.
    """
    entries, notes = contents.entries, list[str]()
    if not entries:
        return notes
    _label_stacks(contents)
    properties = Properties(entries)
    reading, heading = _with_properties(contents, properties, reading, notes)
    is_free = not (reading.label_pattern or heading) and reading.labels_from is LabelSource.AUTO
    is_typed = True
    if apply_tables(contents, reading, use, notes, labels=is_free):
        pass
    elif reading.labels_from is LabelSource.NONE:
        _relabel(entries, lambda _: None)
        notes.append("Labels: none, as asked.")
    elif reading.label_pattern:
        _relabel(entries, by_pattern(entries, reading.label_pattern))
        notes.append(f"Labels: the pattern {reading.label_pattern}.")
        is_typed = False
    elif reading.labels_from is LabelSource.VALUES:
        _from_values(entries, notes)
    elif is_free and any(entry.label for entry in entries):
        notes.append("Labels: as each file gives them for its shapes.")
    elif heading := heading or (_own_heading(entries, properties) if is_free else None):
        if plain_heading(heading) in map(plain_heading, use.columns):
            raise DatasetError(f"{heading} holds the labels, so it cannot serve --columns too")
        _relabel(entries, value_of(heading))
        notes.append(f"Labels: each shape's {heading}.")
    else:
        is_typed = _from_paths(contents, reading, properties, notes) is not LabelSource.FOLDERS
    if is_typed:
        _forgive_slips(entries, notes)
    unlabelled = sum(not (entry.label or entry.objects) for entry in entries)
    if 0 < unlabelled < len(entries):
        notes.append(f"Without a label: {unlabelled:,} shapes.")
    return notes


def ignore_label_files(contents: Contents) -> None:
    """Where no labels are wanted, a folder's own tables and notes are no failed inputs."""
    found = [file for file in contents.tables if file.name not in contents.named]
    if found and contents.entries:
        ignored = {file.name for file in tables_about(contents.entries, found)}
        contents.tables = [file for file in contents.tables if file.name not in ignored]
    if contents.entries:
        kept = (s for s in contents.skipped if s.cause != NOTE or s.source in contents.named)
        contents.skipped = list(kept)


def _relabel(entries: list[Entry], label_of: Callable[[Entry], str | None]) -> None:
    for position, entry in enumerate(entries):
        entries[position] = entry.marked(label_of(entry), entry.group)


def _label_stacks(contents: Contents) -> None:
    """Take a stack's labels from an array in a file beside it, such as labels.npy."""
    entries, stacks = contents.entries, defaultdict(list)
    for position, entry in enumerate(entries if contents.label_arrays else ()):
        if contents.formats[entry.file] == arrays.FORMAT and entry.item and entry.label is None:
            stacks[entry.source].append(position)
    for source, positions in stacks.items():
        folder, stem, _ = split_name(source)
        files = [file for file in contents.label_arrays if split_name(file.name)[0] == folder]
        with ExitStack() as stack:
            lists = [each for file in files for each in arrays.ArrayFile(file, stack).lists]
            labels = labels_for(stem, len(positions), lists) or []
        for file in files:
            file.check_unchanged()
        for position, text in zip(positions, labels, strict=False):
            entries[position] = entries[position].marked(text, None)


def _with_properties(
    contents: Contents, properties: Properties, reading: Reading, notes: list[str]
) -> tuple[Reading, str | None]:
    """Serve the options that name a property. Return the others, and the property of labels."""
    entries, served = contents.entries, dict[str, None]()
    if names := properties.find(reading.name_column):
        entries[:] = [replace(entry, alias=value_of(names)(entry)) for entry in entries]
        served |= {} if reading.labels else {"name_column": None}
    if groups := properties.find(reading.groups):
        entries[:] = [entry.marked(entry.label, value_of(groups)(entry)) for entry in entries]
        notes.append(f"Groups: each shape's {groups}.")
        served["groups"] = None
    if labels := None if reading.labels else properties.find(reading.label_column):
        served["label_column"] = None
    elif reading.label_column and properties.headings and not (reading.labels or contents.tables):
        raise DatasetError(
            f"the shapes have no property {reading.label_column!r} "
            f"(theirs: {', '.join(properties.headings[:12])})"
        )
    return reading.model_copy(update=served), labels


def _own_heading(entries: list[Entry], properties: Properties) -> str | None:
    """Return the property that holds the labels, though nobody named it."""
    if PIXEL_VALUE not in properties.headings:
        return properties.of_labels()
    # Values that no legend names count only if they differ, and the folders say nothing.
    varies = len(set(map(value_of(PIXEL_VALUE), entries))) > 1
    return PIXEL_VALUE if varies and path_source(entries) is not LabelSource.FOLDERS else None


def _from_values(entries: list[Entry], notes: list[str]) -> None:
    _relabel(entries, lambda entry: entry.label or value_of(PIXEL_VALUE)(entry))
    if not any(entry.label for entry in entries):
        raise DatasetError("--labels-from values needs masks in image files, such as PNG or TIFF")
    notes.append("Labels: the pixel values, as asked.")


def _from_paths(
    contents: Contents, reading: Reading, properties: Properties, notes: list[str]
) -> LabelSource:
    entries = contents.entries
    found = by_item_names(entries) if reading.labels_from is LabelSource.NAMES else None
    if not found:
        paths = by_path(entries, reading.labels_from, contents.roots)
        if paths.source is not LabelSource.NONE or not (found := by_item_names(entries)):
            _relabel(entries, lambda entry: paths.labels[entry.source])
            contents.set_aside(paths.strays, _STRAY)
            ways = "A table (--labels), --labels-from folders or --label-pattern can give them"
            if headings := ", ".join(properties.headings[:12]):
                ways = f"--label-column can take them from one of: {headings}"
            notes.append(f"Labels: {paths.rule or f'none found. {ways}'}.")
            return paths.source
    _relabel(entries, found)
    notes.append("Labels: the shapes' own names, less their numbers.")
    return LabelSource.NAMES


def _forgive_slips(entries: list[Entry], notes: list[str]) -> None:
    sizes = Counter(entry.label for entry in entries if entry.label)
    sizes.update(row.label for entry in entries for row in entry.objects if row.label)
    if marks := spellings.placeholders(set(sizes)):
        _rename(entries, dict.fromkeys(marks))
        notes.append(f"Taken to mean no label: {' '.join(sorted(marks))}")
    pairs = [(other, usual) for usual, *others in spellings.alike(sizes) for other in others]
    slips = {other: usual for other, usual in pairs if spellings.is_slip(other, usual, sizes)}
    if slips:
        _rename(entries, slips)
        listed = ", ".join(f"{old} as {new}" for old, new in islice(slips.items(), 5))
        notes.append(f"Rare spellings that differ only in case or form are one class: {listed}.")
    if apart := [f"{usual} and {other}" for other, usual in pairs if other not in slips]:
        notes.append(f"Classes that differ only in case or form: {', '.join(apart[:5])}.")


def _rename(entries: list[Entry], names: Mapping[str, str | None]) -> None:
    def renamed(text: str | None) -> str | None:
        return text and names.get(text, text)

    for position, entry in enumerate(entries):
        if entry.label in names or entry.objects:
            objects = tuple(row._replace(label=renamed(row.label)) for row in entry.objects)
            entries[position] = replace(entry, label=renamed(entry.label), objects=objects)
