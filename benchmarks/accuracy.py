"""Every method on every set, and the checks of the default classifier's answers."""

from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import sets
from benchmarks.measuring import heading, row, shapeyard
from shapeyard.inference.describing import describe_all
from shapeyard.learning import protocols
from shapeyard.learning.answers import Answers
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.methods import classifier_type
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction, Learning, Orientation
from shapeyard.ragged import Array

PROTOCOLS = {
    "kimia216": "--protocol loo --split-copies",
    "kimia99": "--protocol loo --split-copies",
    "tetrapod120.zip": "--protocol loo --split-copies",
    "MPEG7dataset.zip": "--protocol split:10 --split-copies",
    "leaves33": "--protocol split:5",
    "nist-digits.zip": "--per-class 120 --protocol split:60",
    "letter-chains": "--per-class 80 --protocol folds:4",
}
REAL_WORK = {
    "hearts.zip": "--protocol split:15",
    "cells.zip": "--protocol folds:2",
    "otoliths.zip": "--protocol folds:2",
    "plankton.zip": "--protocol split:10",
    "caltech-silhouettes.zip": "--split auto",
}
METHODS = {
    "combined": "--method combined",
    "skeleton paths": "--method skeleton-paths",
    "with path length": "--method skeleton-paths --length-weight 1",
    "aligned prototypes": "--method prototypes --compression 0.7",
    "regularity prototypes": "--method prototypes --merge regularity --compression 0.53",
}
#: No setting was chosen on these seeds.
FRESH_SEEDS = (101, 102)


def main(folder: Path) -> None:
    every_method()
    copies_together()
    real_work()
    strong_compression()
    unfamiliar_shapes()
    bulls_eye()


def evaluated(name: str, *options: str) -> dict[str, float]:
    return shapeyard("evaluate", sets.DATA / name, *" ".join(options).split(), "--json").document


def every_method() -> None:
    heading("Accuracy in %", "set", "options", *METHODS, "nearest raw chain code")
    for name, protocol in PROTOCOLS.items():
        scores = [evaluated(name, protocol, options) for options in METHODS.values()]
        shares = [score["accuracy"] for score in scores] + [scores[-1]["uncompressed_accuracy"]]
        row(f"`{name}`", f"`{protocol}`", *map(_percent, shares))


def copies_together() -> None:
    heading("`combined` in %, with copies on one side", "set", "copies", "accuracy")
    for name, protocol in PROTOCOLS.items():
        if "--split-copies" in protocol:
            score = evaluated(name, protocol.removesuffix("--split-copies"))
            row(f"`{name}`", score["duplicates"], _percent(score["accuracy"]))


def real_work() -> None:
    seeds = (0, *FRESH_SEEDS)
    columns = [f"seed {seed}" for seed in seeds]
    heading("`combined` in %", "set", "options", *columns, "largest calibration error")
    with_columns = REAL_WORK["otoliths.zip"] + " --columns length_cm,weight_g,age"
    for name, protocol in (*REAL_WORK.items(), ("otoliths.zip", with_columns)):
        scores = [evaluated(name, protocol, f"--seed {seed}") for seed in seeds]
        worst = max(score["calibration_error"] for score in scores)
        shares = (_percent(score["accuracy"]) for score in scores)
        row(f"`{name}`", f"`{protocol}`", *shares, f"{worst:.3f}")


def strong_compression() -> None:
    heading("Errors in %", "set", "aligned, 90% compression", "all raw codes", "all resampled")
    for name in ("nist-digits.zip", "letter-chains"):
        options = "--method prototypes --per-class 80 --protocol folds:4 --compression"
        merged, whole = (evaluated(name, options, level) for level in ("0.9", "0"))
        shares = merged["accuracy"], merged["uncompressed_accuracy"], whole["accuracy"]
        row(f"`{name}`", *(_percent(1 - share) for share in shares))


def unfamiliar_shapes() -> None:
    """Half of each class trains, but for a fifth of the classes; each fifth takes its turn."""
    table, labels = _table(sets.MPEG7)
    fifths = np.random.default_rng(FRESH_SEEDS[0]).permutation(labels.max() + 1) % 5
    halves = protocols.published("split:10", labels, np.arange(len(labels)), FRESH_SEEDS[0])
    found, foreign = [], []
    for fifth in range(5):
        held = np.union1d(halves[fifth], np.flatnonzero(fifths[labels] == fifth))
        classifier = classifier_type("combined").fit(_training(table, labels, held, Learning()))
        found.append(classifier.answer(table.take(held)))
        foreign.append(fifths[labels[held]] == fifth)
    answers, is_foreign = Answers.concatenate(found), np.concatenate(foreign)
    heading("Unfamiliar shapes, MPEG-7", "AUROC", "foreign shapes flagged", "known shapes flagged")
    flagged = (f"{answers.unfamiliar[rows].mean():.1%}" for rows in (is_foreign, ~is_foreign))
    row(f"{roc_auc_score(is_foreign, -answers.familiarity):.3f}", *flagged)


def bulls_eye() -> None:
    """The share of a shape's 20 class members that are among its 40 most similar shapes."""
    table, labels = _table(sets.MPEG7)
    nearest, _ = Gallery.of(table, Orientation.INVARIANT, Learning()).nearest(table.features, 40)
    print(f"\nBull's-eye score, MPEG-7: {(labels[nearest] == labels[:, None]).mean() * 2:.1%}")


def _described(masks: list[Array]) -> Descriptors:
    return describe_all(masks, Extraction(), set(Descriptor))[0]


def _table(path: Path) -> tuple[Descriptors, Array]:
    masks, labels = sets.masks(path)
    return _described(masks), np.unique(labels, return_inverse=True)[1]


def _training(table: Descriptors, labels: Array, held: Array, learning: Learning) -> Training:
    rows = np.arange(len(labels))
    return Training(table, labels, rows, np.setdiff1d(rows, held), labels.max() + 1, learning)


def _percent(share: float) -> str:
    return f"{100 * share:.2f}"
