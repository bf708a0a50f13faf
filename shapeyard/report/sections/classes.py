"""The confusion matrices and the table of classes."""

from dataclasses import dataclass

import numpy as np

from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.ragged import Array
from shapeyard.report.results import Results
from shapeyard.report.text import shown

MAX_MATRIX_CLASSES = 72
MAX_TABLE_ROWS = 1000
_MAX_CELLS = 1500
_LONGEST_NAME = 24


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    count: int
    #: Of the shapes of the row's class.
    share: float


@dataclass(frozen=True)
class Matrix:
    """Where classes were left out, one more column stands for all of them."""

    names: list[str]
    left_out: int
    right: list[Cell]
    #: The fullest first.
    wrong: list[Cell]
    cells_left_out: int


@dataclass(frozen=True)
class ClassRow:
    name: str
    example: int
    shapes: int
    tested: int
    #: For each method; None where no shape of the class was tested.
    accuracies: list[float | None]
    #: The share of the shapes called so that were so; None where none was.
    precision: float | None
    taken_for: list[tuple[str, int]]


def matrices(results: Results) -> dict[str, Matrix]:
    given = results.findings.given[results.tested]
    return {
        method: _matrix(results.classes, given, answers.labels[results.tested, 0])
        for method, answers in results.findings.answers.items()
    }


def class_rows(results: Results) -> list[ClassRow]:
    """The least accurate classes first, by the default method and then by the others."""
    findings, count = results.findings, len(results.classes)
    given, predicted = findings.given[results.tested], findings.predicted[results.tested]
    tested, called = np.bincount(given, minlength=count), np.bincount(predicted, minlength=count)
    right = [
        np.bincount(given, answers.labels[results.tested, 0] == given, count)
        for answers in findings.answers.values()
    ]
    labelled = np.flatnonzero(findings.given != UNLABELLED)
    present, firsts = np.unique(findings.given[labelled], return_index=True)
    examples = dict(zip(present.tolist(), labelled[firsts].tolist(), strict=True))
    sizes = np.bincount(findings.given[labelled], minlength=count)
    order = np.lexsort([*(each / tested.clip(1) for each in reversed(right)), tested == 0])

    def row(number: int) -> ClassRow:
        others, times = _commonest(predicted[(given == number) & (predicted != number)])
        return ClassRow(
            name=results.classes[number],
            example=examples[number],
            shapes=sizes[number],
            tested=tested[number],
            accuracies=[_share(each[number], tested[number]) for each in right],
            precision=_share(right[0][number], called[number]),
            taken_for=[
                (shown(results.classes[other], _LONGEST_NAME), n)
                for other, n in zip(others[:2], times[:2], strict=True)
            ],
        )

    return [row(number) for number in order[sizes[order] > 0][:MAX_TABLE_ROWS]]


def _matrix(classes: list[str], given: Array, predicted: Array) -> Matrix:
    kept = _most_confused(len(classes), given, predicted)
    places = np.full(len(classes), len(kept))
    places[kept] = np.arange(len(kept))
    counts = np.zeros((len(kept) + 1, len(kept) + 1), int)
    np.add.at(counts, (places[given], places[predicted]), 1)
    cells = [
        Cell(row, column, counts[row, column], counts[row, column] / counts[row].sum())
        for row, column in np.argwhere(counts[:-1]).tolist()
    ]
    wrong = sorted((c for c in cells if c.row != c.column), key=lambda cell: -cell.count)
    return Matrix(
        names=[shown(classes[number], _LONGEST_NAME) for number in kept],
        left_out=len(np.union1d(given, predicted)) - len(kept),
        right=[cell for cell in cells if cell.row == cell.column],
        wrong=wrong[:_MAX_CELLS],
        cells_left_out=len(wrong[_MAX_CELLS:]),
    )


def _most_confused(classes: int, given: Array, predicted: Array) -> Array:
    """As many classes as fit, taken from the most frequent confusions first."""
    pairs, _ = _commonest((given.astype(np.int64) * classes + predicted)[given != predicted])
    wanted = [*np.column_stack(np.divmod(pairs, classes)).ravel(), *given]
    return np.sort(list(dict.fromkeys(wanted))[:MAX_MATRIX_CLASSES])


def _commonest(values: Array) -> tuple[Array, Array]:
    distinct, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return distinct[order], counts[order]


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
