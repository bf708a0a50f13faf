"""Short vectors for every training shape, in which near means similar. No label is used."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.learning.combined import views
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.sampling import balanced_sample
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array, take_rows

_DIMENSIONS = 64
_FITTED_ON = 1500
# Between plain principal components (0) and fully whitened ones (1).
_WHITENING = 0.5
_BATCH = 4096


@dataclass(frozen=True, eq=False)
class Embedding:
    view: Orientation
    use_size: bool
    scaling: Scaling
    projection: Annotated[Array, "float32[features, dimensions]"]

    @classmethod
    def fit(cls, features: Array, view: Orientation, use_size: bool) -> Self:
        scaling = Scaling.fit(features)
        points = scaling.apply(features, views.weights(view, use_size))
        values, vectors = np.linalg.eigh(points @ points.T)
        values, vectors = np.maximum(values[-_DIMENSIONS:], 1e-3), vectors[:, -_DIMENSIONS:]
        projection = points.T @ (vectors / values ** ((1 + _WHITENING) / 2))
        return cls(view, use_size, scaling, projection)

    def apply(self, features: Array) -> Array:
        """Return a unit vector for each row of features."""
        points = self.scaling.apply(features, views.weights(self.view, self.use_size))
        vectors = points @ self.projection
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))


@dataclass(frozen=True, eq=False)
class Gallery:
    embedding: Embedding
    vectors: Annotated[Array, "float16[shapes, dimensions]"]

    @classmethod
    def of(cls, shapes: Descriptors, view: Orientation, learning: Learning) -> Self | None:
        """Embed the shapes under a view, or return None where they have no features."""
        count, width = shapes.features.shape
        if not width:
            return None
        sample = balanced_sample(np.zeros(count, int), _FITTED_ON, learning.seed)
        embedding = Embedding.fit(take_rows(shapes.features, sample), view, learning.use_size)
        vectors = [
            embedding.apply(shapes.features[start : start + _BATCH]).astype(np.float16)
            for start in range(0, count, _BATCH)
        ]
        return cls(embedding, np.concatenate(vectors))

    def nearest(self, features: Array, top: int) -> tuple[Array, Array]:
        """Return the rows of the ``top`` most similar shapes, and their cosine similarities."""
        queries = self.embedding.apply(features)
        similarities = (queries @ self.vectors[:].astype(np.float32).T).clip(-1, 1)
        rows = np.argsort(-similarities, axis=1, kind="stable")[:, :top]
        return rows, np.take_along_axis(similarities, rows, axis=1)
