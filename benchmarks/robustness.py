"""The default classifier on damaged shapes, and with one example a class."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import sets
from benchmarks.damage import DAMAGE
from benchmarks.measuring import heading, row
from shapeyard.inference.describing import describe_all
from shapeyard.learning import metrics, protocols
from shapeyard.learning.answers import Answers
from shapeyard.learning.combined.model import DAMAGE as DAMAGE_STEP
from shapeyard.learning.combined.model import CombinedModel
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.training import Fit, Training, stored_in
from shapeyard.parameters import Extraction, Learning
from shapeyard.ragged import Array

#: No setting was chosen on this seed.
SEED = 104
_WAYS, _TESTED_OF_EACH, _RUNS = 20, 10, 40


def main(folder: Path) -> None:
    damaged(sets.LEAVES, "split:5", rounds=5)
    damaged(sets.MPEG7, "split:10", rounds=5)
    one_example()


def damaged(path: Path, protocol: str, rounds: int) -> None:
    """Train on whole shapes, and test on the others under each kind of damage."""
    (masks, labels), random = _numbered(path), np.random.default_rng(SEED)
    tables = {"none": _described(masks)}
    for kind, damage in {"turned and rescaled": sets.turned, **DAMAGE}.items():
        pairs = ((damage(mask, random), mask) for mask in masks)
        tables[kind] = _described([new if new.any() else old for new, old in pairs])
    found, right = defaultdict(list), defaultdict(list)
    for held in protocols.published(protocol, labels, np.arange(len(labels)), SEED)[:rounds]:
        trained = np.setdiff1d(np.arange(len(labels)), held)
        model = CombinedModel.fit(_training(tables["none"], labels, trained))
        for kind, table in tables.items():
            found[kind].append(model.answer(table.take(held)))
            right[kind].append(found[kind][-1].labels[:, 0] == labels[held])
    heading(f"`{path.name}`, {rounds} halves", "damage", "right", "calibration error", "unfamiliar")
    for kind in tables:
        answers = Answers.concatenate(found[kind])
        error = metrics.calibration_error(np.concatenate(right[kind]), answers.confidence[:, 0])
        accuracies = _spread(np.mean(right[kind], axis=1))
        row(kind, accuracies, f"{error:.3f}", f"{answers.unfamiliar.mean():.0%}")


def one_example() -> None:
    heading("One example a class", "set", "`auto`", "`invariant`", "`upright`")
    random = np.random.default_rng(SEED)
    masks, names = sets.masks(sets.DATA / "omniglot.zip")
    table, labels = _described(masks), np.unique(names, return_inverse=True)[1]
    alphabets = np.array([name.rpartition("-")[0] for name in names])
    chosen = random.choice(np.unique(alphabets), _RUNS)
    runs = [random.permutation(np.unique(labels[alphabets == each]))[:_WAYS] for each in chosen]
    row("Omniglot", *_by_orientation(table, table, labels, runs))
    masks, labels = _numbered(sets.LEAVES)
    table, runs = _described(masks), [np.unique(labels)] * 10
    turned = _described([sets.turned(mask, random) for mask in masks])
    row("leaves", *_by_orientation(table, table, labels, runs))
    row("turned leaves", *_by_orientation(table, turned, labels, runs))


def _by_orientation(
    table: Descriptors, tested: Descriptors, labels: Array, runs: list[Array]
) -> Iterator[str]:
    random, right = np.random.default_rng(SEED), defaultdict(list)
    for classes in runs:
        drawn = [random.permutation(np.flatnonzero(labels == each)) for each in classes]
        trained = np.sort([rows[0] for rows in drawn])
        held = np.concatenate([rows[1 : 1 + _TESTED_OF_EACH] for rows in drawn])
        copies = list(Fit(_training(table, labels, trained)).results(DAMAGE_STEP))
        for view in ("auto", "invariant", "upright"):
            training = _training(table, labels, trained, orientation=view)
            fit = Fit(training, stored_in({DAMAGE_STEP: copies}))
            answers = CombinedModel.assemble(fit).answer(tested.take(held))
            right[view].append(np.mean(answers.labels[:, 0] == labels[held]))
    return map(_spread, right.values())


def _numbered(path: Path) -> tuple[list[Array], Array]:
    masks, names = sets.masks(path)
    return masks, np.unique(names, return_inverse=True)[1]


def _described(masks: list[Array]) -> Descriptors:
    return describe_all(masks, Extraction(), CombinedModel.needs)[0]


def _training(table: Descriptors, labels: Array, rows: Array, **settings: str) -> Training:
    groups = np.arange(len(labels))
    return Training(table, labels, groups, rows, labels.max() + 1, Learning(**settings))


def _spread(shares: Array) -> str:
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1):.1f}"
