"""Exploring shapes that have no labels, as a scikit-learn clusterer."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_scalar

from shapeyard.estimators.inputs import listed, takes_masks
from shapeyard.inference.describing import ShapeInput, describe_all
from shapeyard.learning import orientation as orientations
from shapeyard.learning.answers import Answers
from shapeyard.learning.copies.finding import originals
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.exploring.asking import ask_ranks, doubts, ranked_rows
from shapeyard.learning.exploring.overview import Overview
from shapeyard.learning.exploring.prototypes import prototypes_of
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.prototypes.pictures import outline_of
from shapeyard.parameters import Extraction, Learning, Merge
from shapeyard.ragged import Array


class ShapeExplorer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Find the morphotypes, the odd shapes and the map of a set, and the shapes to label first.

    It gives what a job gives for a set without labels.

    Parameters
    ----------
    morphotypes : int, default=None
        How many groups to make. By default their number is found from the data.
    orientation : {"invariant", "handed", "upright"}, default="invariant"
        Whether shapes that differ by mirroring ("handed") or by turning ("upright") are unlike.
    use_size : bool, default=False
        Whether shapes that differ in size are unlike.
    seed : int, default=0
        The seed of every sample.

    Attributes
    ----------
    labels_ : ndarray of shape (n_shapes,)
        Each shape's morphotype, numbered from 0 by falling size.
    typicality_ : ndarray of shape (n_shapes,)
        Each shape's mean similarity to the members of its morphotype, up to 1.
    oddness_ : ndarray of shape (n_shapes,)
        1 for a shape as far from its neighbours as most are. Higher is odder.
    embedding_ : ndarray of shape (n_shapes, 2)
        Each shape's place on the map, from 0 to 1.
    """

    def __init__(
        self,
        morphotypes: int | None = None,
        *,
        orientation: str = "invariant",
        use_size: bool = False,
        seed: int = 0,
    ) -> None:
        self.morphotypes = morphotypes
        self.orientation = orientation
        self.use_size = use_size
        self.seed = seed

    def fit(self, X: Iterable[ShapeInput], y: ArrayLike | None = None) -> Self:
        """Explore a set.

        Parameters
        ----------
        X : sequence of n_shapes masks, images, outlines or paths
            The shapes, which may differ in size.
        y : ignored
            It is here so that a pipeline can pass it.

        Returns
        -------
        self
        """
        if self.morphotypes is not None:
            check_scalar(self.morphotypes, "morphotypes", Integral, min_val=1)
        settings = {name: getattr(self, name) for name in ("orientation", "use_size", "seed")}
        learning, shapes = Learning(**settings), listed(X)
        if not shapes:
            raise ValueError("fit needs at least one shape")
        needs = {Descriptor.FEATURES, Descriptor.SIGNATURES}
        table, self._decoding = describe_all(shapes, Extraction(), needs)
        gallery = Gallery.of(table, orientations.candidates(learning)[0], learning)
        assert gallery
        self._gallery, self._chain_codes = gallery, table.chain_codes
        self._space = ShapeSpace(gallery.vectors, originals(table), learning.seed)
        overview = Overview.without_labels(self._space, table, gallery, self.morphotypes)
        assert overview.structure
        self.labels_ = overview.structure.morphotypes
        self.typicality_ = overview.structure.typicality
        self.oddness_ = overview.structure.oddness
        self.embedding_ = overview.coordinates
        return self

    def ask(self, labelled: ArrayLike = (), probabilities: ArrayLike | None = None) -> Array:
        """Return the positions of the tenth of the shapes that is most worth labelling next.

        Parameters
        ----------
        labelled : array-like of int or bool, default=()
            The positions of the shapes that have a label already, or a mask of them.
        probabilities : array-like of shape (n_shapes, n_classes), default=None
            A classifier's `predict_proba` for all the shapes. Those that it doubts then count more.

        Returns
        -------
        ndarray of int
            The worthiest first. None of them is ``labelled``.
        """
        check_is_fitted(self)
        known, doubt = np.zeros(len(self.labels_), bool), np.ones(len(self.labels_))
        if np.size(labelled):
            known[np.asarray(labelled)] = True
        if probabilities is not None:
            if np.ndim(probabilities) != 2 or np.shape(probabilities)[0] != len(known):
                raise ValueError(f"probabilities needs a row for each of the {len(known)} shapes")
            doubt = doubts(Answers.of(np.asarray(probabilities), doubt, top=2))
        return ranked_rows(ask_ranks(self._space, known, doubt))

    def similar(self, X: Iterable[ShapeInput], top: int = 10) -> tuple[Array, Array]:
        """Find the fitted shapes that are most like each of some others.

        Parameters
        ----------
        X : sequence of n_queries masks, images, outlines or paths
            The shapes to look for.
        top : int, default=10
            How many to give for each.

        Returns
        -------
        positions : ndarray of shape (n_queries, top)
            Among the fitted shapes, the most similar first.
        similarities : ndarray of shape (n_queries, top)
            From -1 to 1.
        """
        check_is_fitted(self)
        check_scalar(top, "top", Integral, min_val=1)
        table, _ = describe_all(listed(X), Extraction(), {Descriptor.FEATURES}, self._decoding)
        return self._gallery.nearest(table.features, top)

    def prototypes(self, morphotype: int) -> list[Array]:
        """Return up to three outlines that sum up a morphotype, the commonest first.

        Parameters
        ----------
        morphotype : int
            A value of ``labels_``.

        Returns
        -------
        list of ndarray of shape (n_points, 2)
            Closed lines of (row, column) points, centred on the origin.
        """
        check_is_fitted(self)
        check_scalar(morphotype, "morphotype", Integral, min_val=0, max_val=self.labels_.max())
        members, view = np.flatnonzero(self.labels_ == morphotype), self._gallery.embedding.view
        merged = prototypes_of(self._chain_codes, members, view, self._space.seed)
        return [outline_of(merged, each, Merge.ALIGNED).points for each in range(len(merged))]

    def __sklearn_tags__(self) -> Any:
        return takes_masks(super().__sklearn_tags__())
