"""Choosing the tables of a set, and their columns, that give its labels and groups."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shapeyard.datasets.entry import Content, Entry
from shapeyard.datasets.files.file import File, on_disk
from shapeyard.datasets.files.rows import cell, plain_heading
from shapeyard.datasets.labels.columns import missing_column
from shapeyard.datasets.labels.guesses import ADVICE, guesses_note
from shapeyard.datasets.labels.paths import path_source
from shapeyard.datasets.labels.table import LabelTable, LabelTables, Naming
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import LabelSource, Reading
from shapeyard.errors import DatasetError, UnusableShapeError


@dataclass(frozen=True)
class TableUse:
    """What a job wants of a set's tables, beside labels and groups."""

    #: Headings that are needed, so that a table which has one is read even if it gives no labels.
    columns: tuple[str, ...] = ()
    #: Tables of corrections, which give no labels of their own wherever they lie.
    corrections: tuple[Path, ...] = ()


def apply_tables(
    contents: Contents, reading: Reading, use: TableUse, notes: list[str], *, labels: bool
) -> bool:
    """Read groups, other columns, and labels if those are wanted. Return whether there were any."""
    entries = contents.entries
    corrections = {os.path.realpath(path) for path in use.corrections}
    contents.tables = [f for f in contents.tables if os.path.realpath(f.key) not in corrections]
    files = [file for file in contents.tables if "submission" not in file.stem.lower()]
    if reading.labels:
        files = [on_disk(str(reading.labels), reading.labels.name)]
    asked = bool(reading.labels or reading.label_column or reading.name_column or reading.groups)
    if not asked and not (files and (labels or use.columns)):
        return False
    tables = LabelTables(entries, reading, use.columns)
    opened = [table for file in files for table in _open(tables, file, bool(reading.labels))]
    if not asked:
        opened = [table for table in opened if _may_label(table, entries)]
    sure = any(table.columns.sure for table in opened)
    labelled = grouped = described = False
    for table in opened:
        wanted = labels and (table.columns.sure or not sure)
        column, group = (
            _label_column(table, entries, reading) if wanted else None,
            table.columns.group,
        )
        others = set(map(plain_heading, table.columns.others(column).values()))
        is_needed = not others.isdisjoint(map(plain_heading, use.columns))
        _refuse_labels_as_evidence(table, column, use)
        if column is None and group is None and not is_needed:
            continue
        matched, unmatched = tables.read(table, column)
        if not matched:
            continue
        contents.tables = [f for f in contents.tables if f.identity != table.grid.file.identity]
        for what, used in (("Labels", column), ("Groups", group)):
            if used is not None:
                notes.append(f"{what}: column {table.columns.title(used)} of {table.grid.name}.")
        if unmatched:
            notes.append(f"Rows of {table.grid.name} that name no file: {unmatched:,}.")
        labelled |= column is not None
        grouped |= group is not None
        described |= is_needed
    if tables.guesses:
        if not tables.labels_taken:
            raise DatasetError(f"{opened[0].grid.name} holds only a model's guesses; {ADVICE}")
        notes.append(guesses_note(opened[0].grid.name, tables.guesses))
    if reading.groups and not grouped:
        raise _no_column(f"{reading.groups!r} for --groups", opened)
    if (
        labels
        and not labelled
        and (reading.label_column or (asked and not grouped and not described))
    ):
        raise _no_column(
            repr(reading.label_column) if reading.label_column else "of labels", opened
        )
    if labelled or grouped or described:
        for position, entry in enumerate(tables.applied(entries, labels=labelled)):
            entries[position] = entry
    if labelled and not asked:
        _check_coverage(entries)
    return labelled


def tables_about(entries: list[Entry], files: list[File]) -> list[File]:
    """Return the tables whose rows name some of these shapes, or go with them one by one."""
    tables, found = LabelTables(entries, Reading()), []
    for file in files:
        with suppress(DatasetError):
            if not any(t.matches or t.columns.sure for t in _open(tables, file, named=False)):
                continue
        found.append(file)
    return found


def _open(tables: LabelTables, file: File, named: bool) -> list[LabelTable]:
    try:
        with blaming_the_file("unreadable table"):
            return tables.open(file)
    except UnusableShapeError as error:
        if named:
            raise DatasetError(f"--labels {file.key}: {error}") from error
        return []


def _may_label(table: LabelTable, entries: list[Entry]) -> bool:
    """Tell whether a table that merely lies in the set may give its labels."""
    # What `classify` printed, saved beside the images, is a guess and not their labels.
    # Corrections from the review page name only a few shapes.
    if table.columns.predictions or "exclude" in table.columns.headings:
        return False
    # A row for each photograph does not outweigh the classes of the objects annotated on it.
    by_picture = table.naming is not Naming.ITEMS and table.columns.item is None
    annotated = (e for e in entries if e.label and e.image and e.content is not Content.PIXELS)
    return not (by_picture and any(annotated))


def _label_column(table: LabelTable, entries: list[Entry], reading: Reading) -> int | None:
    columns, stem = table.columns, table.grid.file.stem.lower()
    meant = columns.sure or bool(reading.labels) or "label" in stem or stem == "_classes"
    if not columns.labels or (not meant and columns.name is None):
        return None
    if not meant:
        # A table under headings that say nothing may be about anything, such as the site.
        if any(entry.label for entry in entries):
            return None
        rival = path_source(entries)
        if rival is LabelSource.FOLDERS:
            return None
        meant = rival is LabelSource.NONE
    if meant and len(columns.labels) == 1:
        return columns.labels[0]
    raise DatasetError(
        f"the labels could be in column {' or '.join(map(columns.title, columns.labels[:5]))} of "
        f"{table.grid.name}{'' if meant else ', or in the file names'}; pass "
        f"{'--labels with the table' if columns.classes else '--label-column with one of them'}, "
        "or --labels-from names, folders or none"
    )


def _refuse_labels_as_evidence(table: LabelTable, label: int | None, use: TableUse) -> None:
    heading = cell(table.columns.headings, label)
    if heading and plain_heading(heading) in map(plain_heading, use.columns):
        raise DatasetError(
            f"column {heading} of {table.grid.name} holds the labels, "
            "so it cannot serve --columns or --split too"
        )


def _check_coverage(entries: list[Entry]) -> None:
    """A short list of corrections must not take the labels from a set in class folders."""
    count = sum(bool(entry.label or entry.objects) for entry in entries)
    if 2 * count < len(entries) and path_source(entries) is LabelSource.FOLDERS:
        raise DatasetError(
            f"the labels are ambiguous: a table labels only {count:,} of {len(entries):,} shapes, "
            "which lie in class folders; pass --labels-from folders, --labels with the table, "
            "or --corrections with it to change only the rows that it names"
        )


def _no_column(what: str, opened: list[LabelTable]) -> DatasetError:
    if not opened:
        return DatasetError(
            f"no table has a column that names these files, so there is no column {what}; "
            "pass one with --labels, and its column of names with --name-column"
        )
    return missing_column(opened[0].grid.name, what, opened[0].columns.headings)
