"""A set's own training, validation and test parts, from its folders or from a column."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, takewhile

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.files.rows import MISSING, plain_heading
from shapeyard.datasets.labels.properties import Properties, shape_rows
from shapeyard.datasets.options import SetPart, Split
from shapeyard.errors import DatasetError

AUTO, NONE = "auto", "none"
#: The column that is added to say which part's folder a shape lay in.
FOLDER_HEADING = "split_folder"
_USUAL_HEADINGS = ("split", "set", "subset", "partition", plain_heading(FOLDER_HEADING))


_WORDS = {
    SetPart.TRAINING: re.compile("train(ing|val)?(set|data)?"),
    SetPart.VALIDATION: re.compile("(val|valid|validation|dev)(set|data)?"),
    SetPart.TEST: re.compile("(test|testing|holdout)(set|data)?"),
}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def part_of(properties: Mapping[str, str] | None, split: Split) -> SetPart:
    """Return the part of a shape with these properties."""
    return _part_named((properties or {}).get(split.heading, "")) or SetPart.TRAINING


def in_words(split: Split) -> str:
    """Name the part that is scored."""
    kind = "folder" if split.heading == FOLDER_HEADING else f"part (column {split.heading})"
    return f"the set's own {split.tested} {kind}"


def own_split(entries: list[Entry], asked: str) -> tuple[Split | None, list[str]]:
    """Find the split that ``--split`` asks for, and say in sentences what becomes of each part.

    Where folders give the parts, each entry gains a property that names its own.
    """
    if asked == NONE:
        return None, []
    if asked == AUTO:
        _mark_folders(entries)
    properties = Properties(entries)
    if asked == AUTO:
        headings = [h for name in _USUAL_HEADINGS if (h := properties.find(name))]
    else:
        headings = [properties.require(asked, "--split")]
        _require_known_parts(entries, headings[0])
    for heading in headings:
        cells = (
            (row.label, (row.properties or {}).get(heading, "")) for row in shape_rows(entries)
        )
        parts = Counter(_part_named(text) for text in (text for label, text in cells if label))
        tested = next((p for p in (SetPart.TEST, SetPart.VALIDATION) if parts[p]), None)
        if tested and (parts[SetPart.TRAINING] or (parts[None] and asked != AUTO)):
            return Split(heading=heading, tested=tested), [_account(heading, tested, parts)]
    if asked != AUTO:
        raise DatasetError(
            f"--split {asked} needs labelled shapes both in train and in test or val"
        )
    return None, []


def _account(heading: str, tested: SetPart, parts: Counter[SetPart | None]) -> str:
    source = "folders" if heading == FOLDER_HEADING else f"column {heading}"
    note = f"Split: by the set's own {source}. train is for learning, and {tested} for scoring."
    if tested is SetPart.TEST and parts[SetPart.VALIDATION]:
        note += " val is neither learned from nor scored, but the model labels it."
    if parts[None]:
        note += " Shapes in no part count as train."
    return note + " --split none pools them."


def _require_known_parts(entries: list[Entry], heading: str) -> None:
    cells = {(row.properties or {}).get(heading, "") for row in shape_rows(entries)}
    if strange := sorted(text for text in cells - MISSING if not _part_named(text)):
        raise DatasetError(
            f"--split {heading}: its cells must say train, val or test, not {strange[0]!r}"
        )


def _mark_folders(entries: list[Entry]) -> None:
    """Name each entry's part, if its paths name more than one."""
    # Most sets name no part. The files of one folder have the same steps, so one shows that.
    by_folder = {e.source.replace(os.sep, "/").rpartition("/")[0]: e for e in entries if not e.item}
    unlike = chain(by_folder.values(), (entry for entry in entries if entry.item))
    if not any(_part_named(step) for entry in unlike for step in _steps(entry)):
        return
    paths = [list(_steps(entry)) for entry in entries]
    pairs = zip(min(paths, default=[]), max(paths, default=[]), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    # A class of that name, such as the vehicle, is no part.
    parts = [
        next(filter(None, map(_part_named, _without_class(path, e.label)[shared:])), None)
        for e, path in zip(entries, paths, strict=True)
    ]
    if len(set(parts) - {None}) > 1:
        for position, (entry, part) in enumerate(zip(entries, parts, strict=True)):
            if part:
                marked = {FOLDER_HEADING: part.value, **(entry.properties or {})}
                entries[position] = replace(entry, properties=marked)


def _steps(entry: Entry) -> Iterator[str]:
    """Yield a shape's folders, and the names of any file and array that it shares with others."""
    folder, stem, suffix = split_name(entry.source.replace(os.sep, "/"))
    yield from filter(None, folder.split("/"))
    if entry.item:
        yield stem
    if entry.item and suffix.lower() in (".npz", ".mat", ".h5", ".hdf5"):
        yield from entry.item.split("/")[:-1]


def _without_class(steps: list[str], label: str | None) -> list[str]:
    if label not in steps:
        return steps
    last = len(steps) - 1 - steps[::-1].index(str(label))
    return [*steps[:last], "", *steps[last + 1 :]]


@lru_cache(maxsize=4096)
def _part_named(text: str) -> SetPart | None:
    """Return the one part that a name's words speak of, such as train2017 or x_test."""
    words = [word.lower() for word in _WORD.findall(text)]
    found = {part for part, pattern in _WORDS.items() if any(map(pattern.fullmatch, words))}
    return found.pop() if len(found) == 1 else None
