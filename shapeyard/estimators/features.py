"""The features of shapes, for other estimators to learn from."""

from collections.abc import Iterable
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from shapeyard.estimators.inputs import listed, takes_masks
from shapeyard.inference.describing import ShapeInput, describe_all
from shapeyard.learning.combined import views
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.features.vector import BLOCKS, column_names, columns_of
from shapeyard.parameters import Extraction, Orientation
from shapeyard.ragged import Array


class ShapeFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The combined classifier's features, one row of fixed length for each shape.

    Nothing is fitted.

    Parameters
    ----------
    orientation : {"invariant", "handed", "upright"}, default="invariant"
        Whether to add the features that mirroring ("handed") or turning ("upright") changes.
    use_size : bool, default=False
        Whether to add the logarithm of the shape's size.
    """

    def __init__(self, *, orientation: str = "invariant", use_size: bool = False) -> None:
        self.orientation = orientation
        self.use_size = use_size

    def fit(self, X: Iterable[ShapeInput], y: ArrayLike | None = None) -> Self:
        """Check the parameters.

        Parameters
        ----------
        X, y : ignored
            They are here so that a pipeline can pass them.
        """
        self._columns()
        return self

    def transform(self, X: Iterable[ShapeInput]) -> Array:
        """Return the features as a float32 array of shape (n_shapes, n_features).

        Parameters
        ----------
        X : sequence of n_shapes masks, images, outlines or paths
            The shapes.
        """
        table, _ = describe_all(listed(X), Extraction(), {Descriptor.FEATURES})
        return table.features[:, self._columns()].astype(np.float32)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of each column of `transform`.

        Parameters
        ----------
        input_features : ignored
            It is here so that a pipeline can pass it.
        """
        return np.array(column_names(), object)[self._columns()]

    def __sklearn_tags__(self) -> Any:
        tags = takes_masks(super().__sklearn_tags__())
        tags.requires_fit = False
        return tags

    def _columns(self) -> Array:
        view = Orientation(self.orientation)
        if view is Orientation.AUTO:
            raise ValueError("features cannot choose an orientation; name one")
        return columns_of(list(compress(BLOCKS, views.weights(view, self.use_size))))
