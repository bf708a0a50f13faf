"""Which shapes of one set are copies of those of another, of which only the outlines are known."""

from dataclasses import replace

import numpy as np

from shapeyard.learning.copies import signature
from shapeyard.learning.copies.finding import originals
from shapeyard.learning.descriptors import Descriptors, Drawings
from shapeyard.ragged import Array

_BATCH = 4096


def copies_of(shapes: Descriptors, others: Drawings, rows: Array) -> Array:
    """Tell for each of ``shapes`` whether it is a copy of one of those ``rows`` of ``others``."""
    signatures = np.empty((len(rows) + len(shapes), signature.LENGTH), np.float16)
    for start in range(0, len(rows), _BATCH):
        batch = others.take(rows[start : start + _BATCH])
        signatures[start : start + len(batch)] = signature.signatures(list(batch))
    signatures[len(rows) :] = shapes.signatures[:]
    # Identical shapes have identical signatures, so those can stand in for the digests.
    digests = signatures.view(f"V{signatures[0].nbytes}").ravel()
    firsts = originals(replace(shapes, digests=digests, signatures=signatures))
    return np.asarray(firsts[len(rows) :] < len(rows))
