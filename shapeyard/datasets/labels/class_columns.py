"""Tables with a column for each class, and a mark in one of them on every row."""

import re
from itertools import groupby

from shapeyard.datasets.files.rows import MISSING, Row, cell
from shapeyard.errors import DatasetError

_YES = re.compile(r"1([.,]0+)?(e\+?0+)?|true|yes|x|y|wahr|vrai|✓", re.IGNORECASE)
_NO = re.compile(r"0([.,]0+)?(e\+?0+)?|false|no|n|falsch|faux|-", re.IGNORECASE)
#: So many of the marked rows have just one mark. Flags such as "damaged" and "dry" overlap more.
_SINGLE_SHARE = 0.8


def class_columns(columns: list[int], headings: Row, data: list[Row]) -> dict[int, str]:
    """Return the class of each such column, and nothing if the table is not of this kind."""

    def has_marks(column: int) -> bool:
        # One odd cell does not change what a column is. It is reported when its row is read.
        return sum(not _is_mark(cell(row, column)) for row in data) <= (len(data) > 3)

    def fit(run: list[int]) -> tuple[int, int]:
        counts = [len(_marked(row, run)) for row in data]
        single, marked = counts.count(1), len(counts) - counts.count(0)
        used = sum(any(_YES.fullmatch(cell(row, column)) for row in data) for column in run)
        is_fit = used and len(run) > 1 and single >= max(_SINGLE_SHARE * marked, len(data) / 2)
        return (single, len(run)) if is_fit else (0, 0)

    marks = [column for column in columns if cell(headings, column) and has_marks(column)]
    runs = [[c for _, c in run] for _, run in groupby(enumerate(marks), lambda p: p[1] - p[0])]
    # A flag such as is_test may stand next to the classes.
    runs += [part for run in runs for part in (run[1:], run[:-1]) if fit(run) == (0, 0)]
    best = max(runs, key=fit, default=[])
    if not best or fit(best) == (0, 0):
        return {}
    # pandas names them species_oak and species_ash.
    names = [headings[column] for column in best]
    prefixes = {name.partition("_")[0] for name in names}
    is_prefixed = len(prefixes) == 1 and re.match("(label|class|species|category)_", names[0])
    start = names[0].index("_") + 1 if is_prefixed else 0
    return {column: name[start:] for column, name in zip(best, names, strict=True)}


def marked_class(row: Row, classes: dict[int, str], where: str) -> str:
    """Return the class that a row marks, and "" if it marks none."""
    for column in classes:
        text = cell(row, column)
        if not _is_mark(text):
            raise DatasetError(f"{where}: {text!r} under {classes[column]} is neither 1 nor 0")
    # Roboflow gives the images without a class a column too.
    names = [classes[c] for c in _marked(row, list(classes)) if classes[c] != "Unlabeled"]
    if len(names) > 1:
        raise DatasetError(
            f"{where}: both {names[0]} and {names[1]} are marked, and a shape has one class; "
            "leave one mark, or none"
        )
    return "".join(names)


def _is_mark(text: str) -> bool:
    return text in MISSING or bool(_YES.fullmatch(text) or _NO.fullmatch(text))


def _marked(row: Row, columns: list[int]) -> list[int]:
    return [column for column in columns if _YES.fullmatch(cell(row, column))]
