"""What the review page shows of a job, as plain data of a bounded size."""

import json
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import numpy as np

from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.exploring.asking import ranked_rows
from shapeyard.ragged import Array
from shapeyard.report.choosing import in_turns, surest_first
from shapeyard.report.results import Results
from shapeyard.report.sections.morphotypes import oddest, spread_members
from shapeyard.report.sketches import Sketchbook

MAX_ASKED, MAX_DOUBTFUL, MAX_ODD = 1000, 500, 200
MAX_MORPHOTYPES, MAX_MEMBERS_DRAWN = 300, 2400
# Of the page's 20 MB.
_SHAPE_BYTES, _MEMBER_BYTES, _CLASS_BYTES = 11_000_000, 7_000_000, 500_000


def to_json(value: object) -> str:
    """Return compact JSON in which no text can end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def content(results: Results, book: Sketchbook) -> dict[str, Any]:
    """Return the page's data. Shapes are named by their rows throughout."""
    findings, shapes = results.findings, _Shapes(results, book)
    lists = {
        "asked": (_asked(results), MAX_ASKED),
        "doubtful": (_contradicted(results), MAX_DOUBTFUL),
        "odd": (_odd(results), MAX_ODD),
    }
    listed = {name: rows[:most].tolist() for name, (rows, most) in lists.items()}
    members = [
        rows.tolist() for rows in spread_members(results, MAX_MORPHOTYPES, MAX_MEMBERS_DRAWN)
    ]
    # Every list gets its first shapes before any gets its last, in case the room runs out.
    wanted = [*listed.values(), *members]
    turns = np.concatenate([np.arange(len(rows)) / max(len(rows), 1) for rows in wanted])
    rows = np.concatenate(wanted).astype(int)[np.argsort(turns, kind="stable")]
    shapes.add(rows.tolist())
    shapes.add(other for row in list(shapes.drawn) for other in shapes.drawn[row]["neighbours"])
    return {
        "shapes": shapes.drawn,
        "lists": {
            name: {"rows": shapes.among(listed[name]), "size": len(rows)}
            for name, (rows, _) in lists.items()
        },
        "morphotypes": _morphotypes(results, [shapes.among(rows) for rows in members]),
        "morphotypeCount": results.summary.morphotypes,
        "classes": _within(_CLASS_BYTES, (name.decode() for name in findings.classes)),
    }


class _Shapes:
    """The shapes that the page draws, as many as there is room for."""

    def __init__(self, results: Results, book: Sketchbook) -> None:
        self._findings, self._book, self._room = results.findings, book, _SHAPE_BYTES
        self.drawn: dict[int, dict[str, Any]] = {}

    def add(self, rows: Iterable[int]) -> None:
        for row in takewhile(lambda _: self._room > 0, rows):
            if row not in self.drawn:
                shape = self._shape(row)
                self._room -= _size(shape) + len(str(row)) + 3
                self.drawn |= {row: shape} if self._room >= 0 else {}

    def among(self, rows: list[int]) -> list[int]:
        return [row for row in rows if row in self.drawn]

    def _shape(self, row: int) -> dict[str, Any]:
        findings, sketch = self._findings, self._book[row]
        names, overview, best = findings.names, findings.overview, findings.best
        structure = overview.structure if overview else None
        return {
            "source": names.source[row].decode(),
            "item": names.item[row].decode(),
            "given": names.label[row].decode(),
            "outline": sketch.outline,
            "pen": sketch.pen,
            "answers": [
                [findings.classes[label].decode(), round(float(confidence), 3)]
                for label, confidence in zip(best.labels[row], best.confidence[row], strict=True)
                if label != UNLABELLED
            ],
            "neighbours": overview.neighbours[row].tolist() if overview else [],
            "morphotype": int(structure.morphotypes[row]) if structure else None,
        }


def _asked(results: Results) -> Array:
    overview = results.findings.overview
    return ranked_rows(overview.ask) if overview else np.empty(0, int)


def _contradicted(results: Results) -> Array:
    """Return the rows whose given label the model disputes, where it is surest first."""
    findings = results.findings
    answered = (findings.given != UNLABELLED) & (findings.predicted != UNLABELLED)
    rows = np.flatnonzero(answered & findings.testable & (findings.given != findings.predicted))
    return surest_first(findings, rows)


def _odd(results: Results) -> Array:
    """Return the oddest rows, or where there is a model, those that are unfamiliar to it."""
    findings = results.findings
    if results.structure:
        return oddest(results.structure)
    rows = np.flatnonzero(findings.unfamiliar)
    return rows[np.lexsort([findings.best.confidence[rows, 0], findings.best.familiarity[rows]])]


def _morphotypes(results: Results, drawn: list[list[int]]) -> list[dict[str, Any]]:
    """Name all members that fit in the page, so that a morphotype can be labelled as a whole."""
    if not results.structure:
        return []
    groups, names = results.structure.morphotypes, results.findings.names
    rows = np.argsort(-results.structure.typicality, kind="stable")
    rows = rows[groups[rows] < len(drawn)]
    rows = rows[in_turns(groups[rows])]
    found = [
        {"drawn": shown, "size": size, "members": []}
        for shown, size in zip(drawn, np.bincount(groups).tolist(), strict=False)
    ]
    members = ([int(row), names.source[row].decode(), names.item[row].decode()] for row in rows)
    for member in _within(_MEMBER_BYTES, members):
        found[groups[member[0]]]["members"].append(member)
    return found


def _within(room: int, values: Iterable[Any]) -> list[Any]:
    """Return the first values, as many as fit in ``room`` bytes."""
    kept = []
    for value in values:
        if (room := room - _size(value)) < 0:
            break
        kept.append(value)
    return kept


def _size(value: object) -> int:
    return len(to_json(value).encode()) + 1
