"""Short vectors for every shape of a set, in which near means similar. No label is used."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.learning.combined import views
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.neighbourhoods import neighbour_graph, smoothed, unit_length
from shapeyard.learning.sampling import plain_sample
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array, take_rows

_DIMENSIONS = 64
_PRINCIPAL_COMPONENTS = 200
_FITTED_ON = 1500
# Between plain components (0) and fully whitened ones (1).
_WHITENING = 0.4
# Added to the variance among neighbours in every direction, as a multiple of its mean.
_SHRINKAGE = 2.0
_BATCH = 1024
#: The share of a similarity that comes from the smoothed vectors.
_BY_NEIGHBOURHOOD = 0.7
_GUIDES = 5


@dataclass(frozen=True, eq=False)
class Embedding:
    view: Orientation
    use_size: bool
    scaling: Scaling
    projection: Annotated[Array, "float32[features, dimensions]"]

    @classmethod
    def of(cls, shapes: Descriptors, view: Orientation, learning: Learning) -> Self:
        """Fit on a sample of the shapes."""
        sample = plain_sample(_distinct(shapes)[0], _FITTED_ON, learning.seed)
        return cls.fit(take_rows(shapes.features, sample), view, learning)

    @classmethod
    def fit(cls, features: Array, view: Orientation, learning: Learning) -> Self:
        """Keep the directions in which the set varies much and neighbouring shapes vary little."""
        from scipy.linalg import eigh

        scaling = Scaling.fit(features)
        points = scaling.apply(features, views.weights(view, learning.use_size))
        count = min(_PRINCIPAL_COMPONENTS, max(len(points) // 2, min(len(points), 8)))
        values, vectors = eigh(points @ points.T, driver="evd")
        values, vectors = np.maximum(values[-count:], 1e-3), vectors[:, -count:]
        components = unit_length(vectors * np.sqrt(values))
        directions = np.diag(values**-0.25)[:, -_DIMENSIONS:]
        for _ in range(2):
            graph = neighbour_graph(unit_length(components @ directions), learning.seed)
            directions = _steady_directions(components, graph.toarray()).astype(np.float32)
        projection = points.T @ (vectors / np.sqrt(values) @ directions)
        return cls(view, learning.use_size, scaling, projection)

    def points(self, features: Array) -> Array:
        """Return the scaled features, before they are shortened."""
        return self.scaling.apply(features, views.weights(self.view, self.use_size))

    def apply(self, features: Array) -> Array:
        """Return a unit vector for each row of features, which may lie in a file."""
        vectors = np.empty((len(features), self.projection.shape[1]), np.float32)
        for start in range(0, len(features), _BATCH):
            batch = slice(start, start + _BATCH)
            vectors[batch] = unit_length(self.points(features[batch]) @ self.projection)
        return vectors


@dataclass(frozen=True, eq=False)
class Gallery:
    embedding: Embedding
    vectors: Annotated[Array, "float16[shapes, dimensions]"]
    #: The same vectors, each drawn towards those of its neighbourhood.
    smoothed: Annotated[Array, "float16[shapes, dimensions]"]

    @classmethod
    def of(cls, shapes: Descriptors, view: Orientation, learning: Learning) -> Self | None:
        """Embed the shapes under a view, or return None where they have no features."""
        if not shapes.features.shape[1]:
            return None
        embedding = Embedding.of(shapes, view, learning)
        return cls.among(embedding, embedding.apply(shapes.features), shapes, learning.seed)

    @classmethod
    def among(cls, embedding: Embedding, vectors: Array, shapes: Descriptors, seed: int) -> Self:
        """Return the gallery of shapes whose ``vectors`` are known."""
        firsts, same = _distinct(shapes)
        distinct = vectors[firsts]
        drawn = smoothed(distinct, neighbour_graph(distinct, seed))
        return cls(embedding, vectors.astype(np.float16), drawn.astype(np.float16)[same])

    def nearest(self, features: Array, top: int) -> tuple[Array, Array]:
        """Return the rows of the ``top`` most similar shapes, and their similarities from -1 to 1.

        Two shapes are similar where they look alike and lie in the same neighbourhood of the set.
        """
        own, drawn = (each[:].astype(np.float32) for each in (self.vectors, self.smoothed))
        rows = np.empty((len(features), min(top, len(own))), np.int64)
        similarities = np.empty(rows.shape, np.float32)
        for place, query in enumerate(self.embedding.apply(features)):
            direct = own @ query
            # The query moves as its nearest shapes did, so one of the set lands on its own place.
            guides = _largest(direct, _GUIDES)
            weights = 1 / (np.square(own[guides] - query).sum(axis=1) + 1e-6) ** 2
            moved = query + weights @ (drawn[guides] - own[guides]) / weights.sum()
            found = direct + _BY_NEIGHBOURHOOD * (drawn @ unit_length(moved[None])[0] - direct)
            rows[place] = _largest(found, top)
            similarities[place] = found[rows[place]].clip(-1, 1)
        return rows, similarities


def _distinct(shapes: Descriptors) -> tuple[Array, Array]:
    """Return the first row of each distinct shape, and which of them each row holds.

    Identical shapes count once, or they would be each other's only neighbours.
    """
    _, firsts, same = np.unique(shapes.digests[:], return_index=True, return_inverse=True)
    return firsts, same


def _steady_directions(points: Array, graph: Array) -> Array:
    """Solve for the greatest variance over that along the graph's links (He and Niyogi's LPP)."""
    from scipy.linalg import eigh

    points, degrees = points.astype(np.float64), graph.sum(axis=1)
    local = points.T @ (degrees[:, None] * points - graph @ points) / max(degrees.sum(), 1e-12)
    local += (_SHRINKAGE * local.diagonal().mean() + 1e-9) * np.eye(len(local))
    ratios, directions = eigh(points.T @ points / len(points), local)
    return np.asarray(directions / np.maximum(ratios, 1e-6) ** (_WHITENING / 2))[:, -_DIMENSIONS:]


def _largest(values: Array, count: int) -> Array:
    """Return the positions of the largest values, in falling order, and the first of equal ones."""
    least = np.partition(values, -min(count, len(values)))[-min(count, len(values))]
    rows = np.flatnonzero(values >= least)
    return rows[np.argsort(-values[rows], kind="stable")[:count]]
