"""Which shapes stay on one side of every split. Jobs and estimators share this rule.

A group holds the shapes that the user grouped, the shapes of one image, and the copies of a shape.
A class that lies within one group cannot be tested. There, shapes of one image are parted, and if
need be copies too, and the accuracy is called optimistic. What the user grouped is never parted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class Grouping:
    #: The group number of each row.
    numbers: Array
    #: The classes whose shapes were parted although they come from one image.
    of_one_image: Array
    #: The classes whose shapes were parted although they are copies of one shape.
    of_one_shape: Array


def group(
    labels: Array, stated: Array, images: Array, originals: Array, *, split_copies: bool
) -> Grouping:
    """Group the rows. Equal values in ``stated``, ``images`` or ``originals`` link two rows.

    An empty text links nothing, and with ``split_copies`` neither do the originals.
    """
    copies = np.arange(len(labels)) if split_copies else originals
    links = [first_equal(keys) for keys in (stated, images, copies)]
    parted = []
    for weakest in (1, 2):
        lone = lone_classes(labels, connected(*links))
        freed = np.isin(labels, lone)
        # Rows that stay linked must not lose each other with the row that they pointed to.
        links[weakest] = first_equal(np.where(freed, -1 - np.arange(len(freed)), links[weakest]))
        parted.append(np.setdiff1d(lone, lone_classes(labels, connected(*links))))
    return Grouping(connected(*links), *parted)


def lone_classes(labels: Array, groups: Array) -> Array:
    """Return the classes whose shapes all lie in one group."""
    labelled = labels != UNLABELLED
    pairs = np.unique(labels[labelled] * np.int64(groups.max(initial=0) + 1) + groups[labelled])
    return np.flatnonzero(np.bincount(pairs // (groups.max(initial=0) + 1)) == 1)


def testable(labels: Array, groups: Array) -> Array:
    """Tell for each labelled shape whether its class remains when its group is held out."""
    return ~np.isin(labels, lone_classes(labels, groups))


def first_equal(keys: Array) -> Array:
    """Return the first row with the same key as each row. An empty text is equal to no other."""
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    alone = keys == b"" if keys.dtype.kind == "S" else False
    return np.where(alone, np.arange(len(keys)), firsts[numbers])


def connected(*links: Array) -> Array:
    """Number the rows so that linked ones share a number. Each array names a row for every row."""
    count = len(links[0])
    ends = np.tile(np.arange(count), len(links)), np.concatenate(links)
    graph = coo_array((np.ones(len(ends[0])), ends), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])
