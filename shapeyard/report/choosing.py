"""Which shapes and prototypes are shown first, where there is no room for all."""

import numpy as np

from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.learning.sampling import rank_in_class
from shapeyard.ragged import Array
from shapeyard.storage.predictions import Findings


def surest_first(findings: Findings, rows: Array) -> Array:
    """Sort rows by the confidence of the model's answer."""
    return np.asarray(rows[np.argsort(-findings.best.confidence[rows, 0], kind="stable")])


def in_turns(groups: Array) -> Array:
    """Return an order in which every group has its first item before any has its second."""
    return np.argsort(rank_in_class(groups), kind="stable")


def evenly_spread(rows: Array, most: int) -> Array:
    """Return up to ``most`` of the rows, evenly spaced from the first to the last."""
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)])


def prototypes_by_size(model: PrototypeModel, label: int) -> Array:
    """Return the numbers of a class's prototypes, first that with the most members."""
    own = np.flatnonzero(model.labels == label)
    return own[np.argsort(-model.prototypes.members.lengths[own], kind="stable")]
