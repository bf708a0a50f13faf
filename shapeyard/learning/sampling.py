"""Seeded samples: plain ones, and those that keep small classes whole."""

import numpy as np

from shapeyard.ragged import Array


def balanced_sample(labels: Array, size: int, seed: int) -> Array:
    """Sorted positions of at most ``size`` items, taken from the classes in turn."""
    if len(labels) <= size:
        return np.arange(len(labels))
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    turns = rank_in_class(labels[shuffled])
    return np.sort(shuffled[np.argsort(turns, kind="stable")[:size]])


def rank_in_class(labels: Array) -> Array:
    """How many earlier items have the same label."""
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def plain_sample(rows: Array, size: int, seed: int) -> Array:
    """At most ``size`` of the rows, sorted. Classes keep their shares, as calibration needs."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:size])
