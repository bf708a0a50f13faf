"""Sets without labels: morphotypes, `similar`, odd shapes, and labelling a tenth."""

from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, average_precision_score, roc_auc_score

from benchmarks import sets
from benchmarks.measuring import heading, row
from shapeyard.inference.describing import describe_all
from shapeyard.learning.answers import Answers
from shapeyard.learning.copies.finding import originals
from shapeyard.learning.descriptors import UNLABELLED, Descriptor, Descriptors
from shapeyard.learning.exploring.asking import ask_ranks, doubts, ranked_rows
from shapeyard.learning.exploring.morphotypes import morphotypes
from shapeyard.learning.exploring.oddness import oddness
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.methods import classifier_type
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction, Learning, Orientation
from shapeyard.ragged import Array

SEEDS = range(5)
MPEG7, LEAVES, DIGITS = "MPEG7dataset.zip", "leaves33", "nist-digits.zip"
CELLS, PLANKTON, KIMIA, HEARTS = "cells.zip", "plankton.zip", "kimia216", "hearts.zip"


def main(folder: Path | None = None) -> None:
    groups_and_retrieval()
    labelling_a_tenth()
    odd_shapes()


def groups_and_retrieval() -> None:
    columns = "classes", "morphotypes", "AMI", "AMI, number given", "bull's-eye, %"
    heading("Morphotypes and similar", "set", *columns)
    for name in (MPEG7, LEAVES, KIMIA, DIGITS, HEARTS, CELLS):
        table, labels = _table(name)
        found = []
        for seed in SEEDS:
            gallery, space = _space(name, seed)
            free, fixed = (morphotypes(space, k)[space.points] for k in (None, labels.max() + 1))
            sizes = np.bincount(labels)[labels]
            nearest, _ = gallery.nearest(table.features, 2 * sizes.max())
            hits = (labels[nearest] == labels[:, None]) & (
                range(nearest.shape[1]) < 2 * sizes[:, None]
            )
            scores = (adjusted_mutual_info_score(labels, each) for each in (free, fixed))
            found.append((free.max() + 1, *scores, 100 * np.mean(hits.sum(axis=1) / sizes)))
        row(name, labels.max() + 1, *map(_spread, np.transpose(found), (0, 3, 3, 1), strict=False))


def labelling_a_tenth(names: tuple[str, ...] = (MPEG7, DIGITS, CELLS, PLANKTON)) -> None:
    """The rounds are of equal size. Accuracy is that on the shapes which were not labelled."""
    heading("Labelling a tenth, %", "set", "labels", "random", "asked at once", "three rounds")
    for name in names:
        count, found = len(_table(name)[1]), []
        for seed in SEEDS[:3]:
            space, doubt = _space(name, seed)[1], np.ones(count)
            first = ranked_rows(ask_ranks(space, np.zeros(count, bool), doubt))
            chance = np.random.default_rng(seed).permutation(count)[: len(first)]
            labelled = np.zeros(count, bool)
            for share in np.array_split(first, 3):
                labelled[ranked_rows(ask_ranks(space, labelled, doubt))[: len(share)]] = True
                accuracy, answers = _trained_on(name, np.flatnonzero(labelled), seed)
                doubt = doubts(answers)
            found.append(
                [*(_trained_on(name, rows, seed)[0] for rows in (chance, first)), accuracy]
            )
        row(name, len(first), *map(_spread, np.transpose(found), (1, 1, 1), strict=False))


def odd_shapes() -> None:
    """Add one odd shape to every twenty: clumps, fragments, bad cuts and strays in equal parts."""
    heading("Odd shapes", "set", "AUROC", "average precision")
    for name in (LEAVES, HEARTS, CELLS, MPEG7):
        masks, found = sets.masks(sets.DATA / name)[0], []
        strays = sets.masks(sets.DATA / (CELLS if name == MPEG7 else KIMIA))[0]
        for seed in SEEDS[:3]:
            random, odd = np.random.default_rng(seed), []
            for _ in range(len(masks) // 80):
                a, b, c, d = (masks[at] for at in random.integers(len(masks), size=4))
                stray = strays[random.integers(len(strays))]
                odd += [_clump(a, b), _cut(c, 0.35, random), _cut(d, 0.7, random), stray]
            table = Descriptors.concatenate([_table(name)[0], _described(odd)])
            gallery, space = _embedded(table, seed)
            scores = oddness(space, table.features, gallery.embedding)[space.points]
            is_odd = np.arange(len(table)) >= len(masks)
            found.append(
                [score(is_odd, scores) for score in (roc_auc_score, average_precision_score)]
            )
        row(name, *map(_spread, np.transpose(found), (2, 2), strict=False))


def _clump(a: Array, b: Array) -> Array:
    """Push two shapes together from the side until they touch."""
    height = max(len(a), len(b))
    a, b = (
        np.pad(m, (((height - len(m)) // 2, (height - len(m) + 1) // 2), (0, 0))) for m in (a, b)
    )
    left = np.pad(a, ((0, 0), (0, b.shape[1])))
    for gap in range(a.shape[1], -1, -2):
        right = np.pad(b, ((0, 0), (gap, a.shape[1] - gap)))
        if np.sum(left & right) > 0.02 * min(a.sum(), b.sum()):
            break
    return left | right


def _cut(mask: Array, kept: float, random: np.random.Generator) -> Array:
    angle, (rows, columns) = random.uniform(0, 2 * np.pi), np.indices(mask.shape)
    along = rows * np.sin(angle) + columns * np.cos(angle)
    return mask & (along < np.quantile(along[mask], kept))


def _trained_on(name: str, rows: Array, seed: int) -> tuple[float, Answers]:
    table, truth = _table(name)
    labels = np.full(len(truth), UNLABELLED)
    classes, labels[rows] = np.unique(truth[rows], return_inverse=True)
    training = Training(
        table, labels, _originals(name), np.sort(rows), len(classes), Learning(seed=seed)
    )
    answers = classifier_type("combined").fit(training).answer(table, top=2)
    return 100 * np.mean((classes[answers.labels[:, 0]] == truth)[labels == UNLABELLED]), answers


def _embedded(table: Descriptors, seed: int) -> tuple[Gallery, ShapeSpace]:
    gallery = Gallery.of(table, Orientation.INVARIANT, Learning(seed=seed))
    return gallery, ShapeSpace(gallery.vectors, originals(table), seed)


@cache
def _space(name: str, seed: int) -> tuple[Gallery, ShapeSpace]:
    return _embedded(_table(name)[0], seed)


@cache
def _originals(name: str) -> Array:
    return originals(_table(name)[0])


@cache
def _table(name: str) -> tuple[Descriptors, Array]:
    masks, labels = sets.masks(sets.DATA / name)
    return _described(masks), np.unique(labels, return_inverse=True)[1]


def _described(masks: list[Array]) -> Descriptors:
    return describe_all(masks, Extraction(), {Descriptor.FEATURES, Descriptor.SIGNATURES})[0]


def _spread(values: Array, decimals: int) -> str:
    return f"{np.mean(values):.{decimals}f} ± {np.std(values):.{decimals}f}"
