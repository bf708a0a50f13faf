"""Choosing among a set's sources of labels, and setting aside what is no shape of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.datasets.files.file import File, on_disk, split_name
from shapeyard.datasets.files.suffixes import SPREADSHEET_SUFFIXES
from shapeyard.datasets.labels.columns import missing_column
from shapeyard.datasets.labels.figures import figures
from shapeyard.datasets.labels.paths import PathLabels, by_path, by_pattern
from shapeyard.datasets.labels.table import LabelTable, Tables
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import LabelSource, Reading
from shapeyard.errors import DatasetError, UnusableShapeError

_PLACEHOLDER, _WORD = re.compile(r"\?+|[-\u2013\u2014]+"), re.compile(r"[^\W\d_]{2}")


@dataclass
class Labelling:
    """A listing on its way to being labelled. Entries change in place, to hold one copy only."""

    entries: list[Entry]
    skipped: list[Skipped]
    #: The text files not yet put to use.
    tables: list[File]
    notes: list[str] = field(default_factory=list)

    def set_aside(self, sources: set[str], cause: str) -> None:
        if sources:
            self.skipped += [Skipped(source, "", cause) for source in sources]
            self.entries[:] = [entry for entry in self.entries if entry.source not in sources]

    def relabel(self, label_of: Callable[[Entry], str | None]) -> None:
        for position, entry in enumerate(self.entries):
            self.entries[position] = entry.marked(label_of(entry), entry.group)


def label(found: Labelling, reading: Reading) -> None:
    """What the user asks for wins. Then come a table, a file's own labels, folders and names."""
    by_hand = reading.label_pattern or reading.labels_from is not LabelSource.AUTO
    if reading.labels_from is LabelSource.NONE:
        found.relabel(lambda _: None)
    if not _from_tables(found, reading, labels=not by_hand):
        if reading.labels_from is LabelSource.NONE:
            found.notes.append("Labels: none, as asked.")
        elif not by_hand and any(entry.label for entry in found.entries):
            found.notes.append("Labels: as each file gives them for its shapes.")
        else:
            _from_paths(found, reading)
    _drop_placeholders(found)
    sizes = Counter(entry.label for entry in found.entries)
    if 0 < sizes[None] < len(found.entries):
        found.notes.append(f"Without a label: {sizes[None]:,} shapes.")
    if not reading.label_pattern:
        _join_spellings(found, sizes)


def _drop_placeholders(found: Labelling) -> None:
    """Beside oak and ash, "?" and "-" say that nobody knows. Beside a and b, they are classes."""
    names = {entry.label for entry in found.entries if entry.label}
    marks = set(filter(_PLACEHOLDER.fullmatch, names))
    if marks and names - marks and all(map(_WORD.search, names - marks)):
        found.relabel(lambda entry: None if entry.label in marks else entry.label)
        found.notes.append(f"Taken to mean no label: {' '.join(sorted(marks))}")


def _join_spellings(found: Labelling, sizes: Counter[str | None]) -> None:
    """Oak, oak and "oak." are one class, under the commoner spelling. A and a are two."""
    usual: dict[str, str] = {}
    joined: dict[str | None, str] = {}
    for name in filter(None, dict(sizes.most_common())):
        plain = re.sub(r"(?<=\w{3})\.$", "", " ".join(unicodedata.normalize("NFKC", name).split()))
        key = re.sub(r"[^\W\d_]{3,}", lambda word: word[0].casefold(), plain)
        if usual.setdefault(key, name) != name:
            joined[name] = usual[key]
    if joined:
        found.relabel(lambda entry: joined.get(entry.label, entry.label))
        pairs = ", ".join(f"{old} as {new}" for old, new in islice(joined.items(), 5))
        found.notes.append(f"Labels that differ only in case or form are one class: {pairs}.")


def _path_labels(entries: list[Entry], reading: Reading) -> tuple[list[str], PathLabels]:
    several = {entry.source: bool(entry.item) for entry in entries}
    sources = list(several)
    if reading.label_pattern:
        return sources, by_pattern(sources, reading.label_pattern)
    return sources, by_path(sources, list(several.values()), reading.labels_from)


def _from_paths(found: Labelling, reading: Reading) -> None:
    sources, paths = _path_labels(found.entries, reading)
    if paths.source is LabelSource.NONE and _from_array_names(found):
        return
    label_of = dict(zip(sources, paths.labels, strict=True))
    found.relabel(lambda entry: label_of[entry.source])
    if not reading.label_pattern:
        strays = paths.strays | figures(label_of)
        found.set_aside(strays, "a stray image: it is in no class, and named unlike the shapes")
    found.notes.append(
        f"Labels: {paths.rule}."
        if paths.rule
        else "Labels: none found. A table (--labels) or --label-pattern can give them."
    )


def _from_array_names(found: Labelling) -> bool:
    """The arrays in one .npz are like the files in a folder."""
    entries = found.entries
    if not all(entry.source == entries[0].source and entry.item for entry in entries):
        return False
    if not entries[0].source.lower().endswith(".npz"):
        return False
    several = {entry.item.partition("/")[0]: "/" in entry.item for entry in entries}
    paths = by_path([f"{name}.npy" for name in several], list(several.values()), LabelSource.AUTO)
    if paths.source is LabelSource.NONE:
        return False
    label_of = dict(zip(several, paths.labels, strict=True))
    found.relabel(lambda entry: label_of[entry.item.partition("/")[0]])
    found.notes.append("Labels: the names of the arrays.")
    return True


def _from_tables(found: Labelling, reading: Reading, *, labels: bool) -> bool:
    """Read groups, and labels if they are wanted. Returns whether the tables gave labels."""
    files = [file for file in found.tables if "submission" not in split_name(file.name)[1].lower()]
    if reading.labels:
        files = [on_disk(str(reading.labels), reading.labels.name)]
    asked = reading.labels or reading.label_column or reading.name_column or reading.groups
    if not asked and not (files and labels):
        return False
    tables = Tables(found.entries, reading)
    opened = [table for file in files if (table := _open(tables, file, bool(reading.labels)))]
    if not asked:
        # What `classify` printed, saved beside the images, is a guess and not their labels.
        opened = [table for table in opened if "familiarity" not in table.columns.headings]
    sure = any(table.columns.sure for table in opened)
    labelled = grouped = False
    for table in opened:
        wanted = labels and (table.columns.sure or not sure)
        column = _label_column(table, found, reading) if wanted else None
        if column is None and table.columns.group is None:
            continue
        matched, unmatched = tables.read(table, column)
        table.file.check_unchanged()
        if not matched:
            continue
        found.tables = [file for file in found.tables if not _is_same(file, table.file)]
        for what, used in (("Labels", column), ("Groups", table.columns.group)):
            if used is not None:
                found.notes.append(
                    f"{what}: column {table.columns.title(used)} of {table.file.name}."
                )
        if unmatched:
            found.notes.append(f"Rows of {table.file.name} that name no file: {unmatched:,}.")
        labelled |= column is not None
        grouped |= table.columns.group is not None
    if reading.groups and not grouped:
        raise _no_column(f"{reading.groups!r} for --groups", opened)
    if labels and not labelled and (reading.label_column or (asked and not grouped)):
        raise _no_column(
            repr(reading.label_column) if reading.label_column else "of labels", opened
        )
    if labelled and not asked:
        _check_coverage(found.entries, tables, reading)
    for position, entry in enumerate(found.entries if labelled or grouped else []):
        label, group = tables.said_of(entry)
        found.entries[position] = entry.marked(label if labelled else entry.label, group)
    return labelled


def _check_coverage(entries: list[Entry], tables: Tables, reading: Reading) -> None:
    """A short list of corrections must not take the labels from a set in class folders."""
    count = sum(bool(tables.said_of(entry)[0]) for entry in entries)
    if 2 * count < len(entries) and _rival(entries, reading) is LabelSource.FOLDERS:
        raise DatasetError(
            f"the labels are ambiguous: a table labels only {count:,} of {len(entries):,} shapes, "
            "which lie in class folders; pass --labels-from folders, or --labels with the table"
        )


def _rival(entries: list[Entry], reading: Reading) -> LabelSource:
    """What would give the labels if no table did."""
    try:
        return _path_labels(entries, reading)[1].source
    except DatasetError:
        return LabelSource.NONE


def _open(tables: Tables, file: File, named: bool) -> LabelTable | None:
    try:
        if file.suffix in SPREADSHEET_SUFFIXES:
            raise UnusableShapeError("a spreadsheet; save it as CSV")
        with blaming_the_file("unreadable table"):
            return tables.open(file)
    except UnusableShapeError as error:
        if named:
            raise DatasetError(f"--labels {file.key}: {error}") from error
        return None


def _is_same(file: File, other: File) -> bool:
    return file.identity == other.identity


def _label_column(table: LabelTable, found: Labelling, reading: Reading) -> int | None:
    columns, name = table.columns, table.file.name
    meant = columns.sure or bool(reading.labels) or "label" in split_name(name)[1].lower()
    if not columns.labels or (not meant and columns.name is None):
        return None
    if not meant:
        # A table under headings that say nothing may be about anything, such as the site.
        if any(entry.label for entry in found.entries):
            return None
        rival = _rival(found.entries, reading)
        if rival is LabelSource.FOLDERS:
            return None
        meant = rival is LabelSource.NONE
    if meant and len(columns.labels) == 1:
        return columns.labels[0]
    raise DatasetError(
        f"the labels could be in column {' or '.join(map(columns.title, columns.labels[:5]))} of "
        f"{name}{'' if meant else ', or in the file names'}; pass --label-column with one of them, "
        "or --labels-from names, folders or none"
    )


def _no_column(what: str, opened: list[LabelTable]) -> DatasetError:
    if not opened:
        return DatasetError(
            f"no table has a column that names these files, so there is no column {what}; "
            "pass one with --labels, and its column of names with --name-column"
        )
    return missing_column(opened[0].file.name, what, opened[0].columns.headings)
