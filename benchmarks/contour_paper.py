"""The experiments of Abreu and Rico-Juan: 4 folds of 60 training and 20 test shapes a class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks import sets
from benchmarks.measuring import heading, row
from shapeyard import edit_distances
from shapeyard.learning import protocols
from shapeyard.learning.descriptors import Descriptors, extract
from shapeyard.learning.prototypes.fusion import merge_pair
from shapeyard.learning.prototypes.matcher import Matcher
from shapeyard.learning.prototypes.merging import merged, unmerged
from shapeyard.learning.sampling import balanced_sample, rank_in_class
from shapeyard.learning.training import Fit, Training
from shapeyard.parameters import Extraction, Learning, Merge
from shapeyard.ragged import Array

COMPRESSION = 0.53
#: Samples of 80 shapes a class, each in four folds.
SAMPLES = 8
TOLERANCES = (0.3, 0.5, 0.7, 0.9)
PERSISTENCES = (0.05, 0.1, 0.125, 0.15, 0.2)


@dataclass(frozen=True)
class Fold:
    training: Training
    held: Array
    baseline: float = 0.0

    def merged(self, **settings: float) -> Matcher:
        learning = Learning(merge=Merge.REGULARITY, **settings)
        return merged(Fit(replace(self.training, learning=learning)))

    def added_error(self, model: Matcher) -> float:
        """The paper's ΔE, in points."""
        codes = self.training.descriptors.chain_codes.take(self.held)
        predicted = model.nearest_class(codes)
        return 100 * np.mean(predicted != self.training.labels[self.held]) - self.baseline


def main(folder: Path) -> None:
    for path in (sets.DIGITS, sets.LETTERS):
        samples = [list(_folds(path, seed)) for seed in range(SAMPLES)]
        table_2(path.name, samples)
        folds = samples[0]
        sweep(path.name, folds)
        equation_3(path.name, folds[0].training)


def table_2(name: str, samples: list[list[Fold]]) -> None:
    heading(
        f"`{name}`: compression C in % and added error ΔE in points",
        *("sample", "error, uncompressed", "C at P = 0.1", "ΔE at P = 0.1", "ΔE at C = 53"),
        *('the same, "?" costs 2', "an arbitrary 47%"),
    )
    lines = []
    for number, folds in enumerate(samples):
        lines.append(np.mean([_line(fold, number) for fold in folds], axis=0))
        row(number, *(f"{value:.2f}" for value in lines[-1]))
    row("mean", *(f"{value:.2f}" for value in np.mean(lines, axis=0)))
    row("standard deviation", *(f"{value:.2f}" for value in np.std(lines, axis=0, ddof=1)))


def _line(fold: Fold, seed: int) -> list[float]:
    by_rule, by_size = fold.merged(), fold.merged(compression=COMPRESSION)
    rows = fold.training.rows
    subset = rows[balanced_sample(fold.training.labels[rows], len(by_size.prototypes), seed)]
    arbitrary = unmerged(replace(fold.training, rows=subset))
    models = by_rule, by_size, replace(by_size, unknown_cost=2.0), arbitrary
    return [fold.baseline, 100 * by_rule.compression, *map(fold.added_error, models)]


def sweep(name: str, folds: list[Fold]) -> None:
    heading(f"`{name}`: C (ΔE)", "T", *(f"P = {persistence}" for persistence in PERSISTENCES))
    for tolerance in TOLERANCES:
        cells = []
        for persistence in PERSISTENCES:
            models = [fold.merged(tolerance=tolerance, persistence=persistence) for fold in folds]
            compression = np.mean([model.compression for model in models])
            added = np.mean(list(map(Fold.added_error, folds, models, strict=False)))
            cells.append(f"{100 * compression:.0f} ({added:+.1f})")
        row(tolerance, *cells)


def equation_3(name: str, training: Training) -> None:
    """How often the fusion of two codes of a class lies no farther from either than they do."""
    rows = training.rows[np.argsort(training.labels[training.rows], kind="stable")]
    codes, holds = list(training.descriptors.chain_codes.take(rows)), []
    for a, b in zip(codes[::2], codes[1::2], strict=True):
        to_fused, between = edit_distances([merge_pair(a, b, tolerance=1), a], [a, b])
        holds.append(to_fused.max() <= between[1])
    print(f"\n`{name}`: eq. 3 holds for {sum(holds)} of {len(holds)} pairs of whole codes.")


def _folds(path: Path, seed: int) -> Iterator[Fold]:
    shapes, names = sets.silhouettes(path)
    order = np.random.default_rng(seed).permutation(len(names))
    first, extraction = np.sort(order[rank_in_class(names[order]) < 80]), Extraction()
    described = [extract(shapes[at], extraction, []) for at in first]
    table, rows = Descriptors.of(described, extraction, []), np.arange(len(first))
    classes, labels = np.unique(names[first], return_inverse=True)
    for held in protocols.published("folds:4", labels, rows, seed):
        training = Training(table, labels, rows, np.setdiff1d(rows, held), len(classes), Learning())
        yield Fold(training, held, Fold(training, held).added_error(unmerged(training)))
