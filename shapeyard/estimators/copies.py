"""The copies among shapes, for scikit-learn's splitters."""

from collections.abc import Iterable

from shapeyard.estimators.inputs import listed
from shapeyard.inference.describing import ShapeInput, describe_all
from shapeyard.learning.copies.finding import originals
from shapeyard.learning.descriptors import Descriptor
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array


def find_copies(X: Iterable[ShapeInput]) -> Array:
    """Find the shapes that are copies: identical, mirrored, turned, rescaled or saved again.

    Parameters
    ----------
    X : sequence of n_shapes masks, images, outlines or paths
        The shapes.

    Returns
    -------
    ndarray of shape (n_shapes,)
        For each shape, the position of the first one that it is a copy of, or else its own. As
        ``groups`` of scikit-learn's splitters, this keeps copies on one side.
    """
    return originals(describe_all(listed(X), Extraction(), {Descriptor.SIGNATURES})[0])
