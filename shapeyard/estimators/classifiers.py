"""The built-in classifiers, with their parameters."""

from typing import cast

from shapeyard.estimators.base import ShapeEstimator
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.parameters import Extraction, Learning

_EXTRACTION, _LEARNING = Extraction(), Learning()


class ShapeClassifier(ShapeEstimator):
    """The combined classifier: the most accurate, with nothing to tune.

    Parameters
    ----------
    orientation : {"auto", "invariant", "handed", "upright"}, default="auto"
        Whether turning or mirroring a shape keeps its class. "handed" allows turning only, and
        "upright" neither. "auto" stays invariant unless cross-validation shows a clear gain.
    use_size : bool, default=False
        Whether a shape's size counts too.
    split_copies : bool, default=False
        Whether copies of a shape may fall on both sides of the inner cross-validation.
    seed : int, default=0
        The seed of every split and sample.
    """

    method = "combined"

    def __init__(
        self,
        *,
        orientation: str = _LEARNING.orientation.value,
        use_size: bool = _LEARNING.use_size,
        split_copies: bool = _LEARNING.split_copies,
        seed: int = _LEARNING.seed,
    ) -> None:
        self.orientation = orientation
        self.use_size = use_size
        self.split_copies = split_copies
        self.seed = seed

    @property
    def orientation_(self) -> str:
        """The orientation that the fit settled on."""
        return self._classifier.orientation.value


class SkeletonPathClassifier(ShapeEstimator):
    """The Bayesian classifier on skeleton paths of Yang, Bai, Yu and Latecki.

    Parameters
    ----------
    alpha : float, default=0.005
        The variance of the likelihood of a path (eq. 4).
    length_weight : float, default=0.0
        The weight of a path's length as one more term. 0 gives the paper's distance.
    vertices : int, default=14
        How many vertices discrete curve evolution keeps, which bounds the skeleton's ends.
    samples : int, default=50
        How many radii each path has (M).
    split_copies : bool, default=False
        Whether a shape's copies may vouch for it when the confidence is calibrated.
    seed : int, default=0
        The seed of every sample.
    """

    method = "skeleton-paths"

    def __init__(
        self,
        *,
        alpha: float = _LEARNING.alpha,
        length_weight: float = _LEARNING.length_weight,
        vertices: int = _EXTRACTION.vertices,
        samples: int = _EXTRACTION.samples,
        split_copies: bool = _LEARNING.split_copies,
        seed: int = _LEARNING.seed,
    ) -> None:
        self.alpha = alpha
        self.length_weight = length_weight
        self.vertices = vertices
        self.samples = samples
        self.split_copies = split_copies
        self.seed = seed


class PrototypeClassifier(ShapeEstimator):
    """The nearest contour prototype.

    Parameters
    ----------
    merge : {"aligned", "regularity"}, default="aligned"
        How contours are merged. "regularity" is the method of Abreu and Rico-Juan.
    compression : float, default=None
        The share of each class to merge away, such as 0.9. By default the aligned merge keeps a
        tenth of a class, and the regularity merge stops at ``persistence``.
    tolerance : float, default=0.5
        T of the regularity merge: the share of two contours' distance that counts as similar.
    persistence : float, default=0.1
        P of the regularity merge: the share of symbols that one merge may turn into "?".
    unknown_cost : float, default=0.5
        What matching "?" costs when a regularity prototype classifies.
    orientation : {"auto", "invariant", "handed", "upright"}, default="auto"
        As for `ShapeClassifier`. The regularity merge is always upright.
    split_copies : bool, default=False
        Whether copies of a shape may fall on both sides of the inner cross-validation.
    seed : int, default=0
        The seed of every split and sample.
    """

    method = "prototypes"

    def __init__(
        self,
        *,
        merge: str = _LEARNING.merge.value,
        compression: float | None = _LEARNING.compression,
        tolerance: float = _LEARNING.tolerance,
        persistence: float = _LEARNING.persistence,
        unknown_cost: float = _LEARNING.unknown_cost,
        orientation: str = _LEARNING.orientation.value,
        split_copies: bool = _LEARNING.split_copies,
        seed: int = _LEARNING.seed,
    ) -> None:
        self.merge = merge
        self.compression = compression
        self.tolerance = tolerance
        self.persistence = persistence
        self.unknown_cost = unknown_cost
        self.orientation = orientation
        self.split_copies = split_copies
        self.seed = seed

    @property
    def prototypes_(self) -> PrototypeModel:
        """The prototypes, with their classes and the training rows that each came from."""
        return cast(PrototypeModel, self._classifier)
