"""The classifiers as scikit-learn estimators.

``X`` is a sequence of 2-D masks (booleans, or 0 and 1) of any sizes. Other arrays, and paths of
image files, are read as the command line reads images.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from shapeyard import texts
from shapeyard.inference.describing import Shape, describe_all
from shapeyard.learning import methods
from shapeyard.learning.combined import views
from shapeyard.learning.descriptors import Descriptors, Training
from shapeyard.learning.features.vector import column_names, part_columns
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.protocols import connected_groups
from shapeyard.learning.prototypes.model import PrototypeModel
from shapeyard.parameters import Extraction, Learning, Method, Orientation, Settings
from shapeyard.ragged import Array
from shapeyard.storage.model import Examples, Model, open_model, read_examples, save_model
from shapeyard.storage.records import read_record
from shapeyard.storage.shapes import Names

Kind = TypeVar("Kind", bound=Settings)

_EXTRACTION, _LEARNING = Extraction(), Learning()


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _method: ClassVar[Method]

    def fit(self, X: Iterable[Shape], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """``groups`` keeps a specimen or a writer on one side of the inner cross-validation."""
        shapes, given = _listed(X), np.asarray(y, object).ravel()
        if any(label is None or label != label or label == "" for label in given):
            raise ValueError("y has a missing label; leave unlabelled shapes out of fit")
        y = column_or_1d(y, warn=True)
        check_consistent_length(shapes, y, groups)
        check_classification_targets(y)
        if not shapes:
            raise ValueError("fit needs at least one shape")
        extraction, learning = self._settings(Extraction), self._settings(Learning)
        table, decoding = describe_all(shapes, extraction, self._method)
        classes, labels = np.unique(y, return_inverse=True)
        rows = np.arange(len(table))
        named = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        related = connected_groups(named, table.digests)
        training = Training(table, labels, related, rows, len(classes), learning)
        self.classes_ = classes
        self.model_ = Model(
            texts.encode(map(str, classes)),
            extraction,
            learning,
            decoding,
            methods.Classifiers.of([(self._method, methods.fit(self._method, training))]),
            label_type=type(classes.tolist()[0]).__name__,
        )
        sources = [os.fspath(x) if isinstance(x, str | os.PathLike) else "" for x in shapes]
        # Only `save` needs these, and they take a while.
        self._examples: Examples | Callable[[], Examples]
        self._examples = partial(_examples, self.model_, table, sources, labels)
        return self

    def predict_proba(self, X: Iterable[Shape]) -> Array:
        """(shapes, classes) in the order of ``classes_``."""
        return self._score(X)[0]

    def predict(self, X: Iterable[Shape]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `model.h5` that the command line can use."""
        check_is_fitted(self)
        examples = self._examples() if callable(self._examples) else self._examples
        save_model(path, self.model_, examples)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a `model.h5`, from `save` or from a job."""
        with open_model(path) as file:
            model, examples = read_record(file, Model), read_examples(file, lazy=False)
        model.classifiers.choose(cls._method)
        stored = model.extraction.model_dump(mode="json") | model.learning.model_dump(mode="json")
        estimator = cls(**{name: stored[name] for name in cls().get_params()})
        read = _LABEL_TYPES.get(model.label_type, str)
        estimator.classes_ = np.array([read(name) for name in texts.decode(model.classes)])
        estimator.model_, estimator._examples = model, examples
        return estimator

    def __sklearn_tags__(self) -> Any:
        return _takes_masks(super().__sklearn_tags__())

    def _score(self, X: Iterable[Shape]) -> tuple[Array, Array | None]:
        check_is_fitted(self)
        model = self.model_
        table, _ = describe_all(_listed(X), model.extraction, self._method, model.decoding)
        return methods.score(model.classifiers[self._method], table)

    def _settings(self, kind: type[Kind]) -> Kind:
        given = self.get_params()
        return kind(**{name: given[name] for name in kind.model_fields if name in given})


class ShapeClassifier(_Classifier):
    """The combined classifier: the most accurate, with nothing to tune.

    ``orientation`` is "auto", "invariant", "handed" or "upright". With ``use_size``, a shape's
    size in pixels counts too.
    """

    _method = Method.COMBINED

    def __init__(
        self,
        *,
        orientation: str = _LEARNING.orientation.value,
        use_size: bool = _LEARNING.use_size,
        seed: int = _LEARNING.seed,
    ) -> None:
        self.orientation = orientation
        self.use_size = use_size
        self.seed = seed

    @property
    def orientation_(self) -> str:
        """The orientation that the fit settled on."""
        assert self.model_.classifiers.combined
        return self.model_.classifiers.combined.view.value

    def familiarity(self, X: Iterable[Shape]) -> Array:
        """The share of known shapes that fit their class worse: near 0 for a foreign shape."""
        return np.asarray(self._score(X)[1])


class SkeletonPathClassifier(_Classifier):
    """The Bayesian classifier on skeleton paths of Yang, Bai, Yu and Latecki."""

    _method = Method.SKELETON_PATHS

    def __init__(
        self,
        *,
        alpha: float = _LEARNING.alpha,
        length_weight: float = _LEARNING.length_weight,
        vertices: int = _EXTRACTION.vertices,
        samples: int = _EXTRACTION.samples,
        seed: int = _LEARNING.seed,
    ) -> None:
        self.alpha = alpha
        self.length_weight = length_weight
        self.vertices = vertices
        self.samples = samples
        self.seed = seed


class PrototypeClassifier(_Classifier):
    """The nearest contour prototype. ``merge="regularity"`` is Abreu and Rico-Juan's method."""

    _method = Method.PROTOTYPES

    def __init__(
        self,
        *,
        merge: str = _LEARNING.merge.value,
        compression: float | None = _LEARNING.compression,
        tolerance: float = _LEARNING.tolerance,
        persistence: float = _LEARNING.persistence,
        unknown_cost: float = _LEARNING.unknown_cost,
        orientation: str = _LEARNING.orientation.value,
        seed: int = _LEARNING.seed,
    ) -> None:
        self.merge = merge
        self.compression = compression
        self.tolerance = tolerance
        self.persistence = persistence
        self.unknown_cost = unknown_cost
        self.orientation = orientation
        self.seed = seed

    @property
    def prototypes_(self) -> PrototypeModel:
        """The prototypes, with their classes and the training rows that each came from."""
        assert self.model_.classifiers.prototypes
        return self.model_.classifiers.prototypes


class ShapeFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The combined classifier's features, one row of fixed length for each shape.

    Nothing is fitted. ``orientation`` is "invariant", "handed" or "upright".
    """

    def __init__(self, *, orientation: str = "invariant", use_size: bool = False) -> None:
        self.orientation = orientation
        self.use_size = use_size

    def fit(self, X: Iterable[Shape], y: ArrayLike | None = None) -> Self:
        self._columns()
        return self

    def transform(self, X: Iterable[Shape]) -> Array:
        table, _ = describe_all(_listed(X), _EXTRACTION, Method.COMBINED)
        return table.features[:, self._columns()].astype(np.float32)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        return np.array(column_names(), object)[self._columns()]

    def __sklearn_tags__(self) -> Any:
        tags = _takes_masks(super().__sklearn_tags__())
        tags.requires_fit = False
        return tags

    def _columns(self) -> Array:
        view = Orientation(self.orientation)
        if view is Orientation.AUTO:
            raise ValueError("features cannot choose an orientation; name one")
        parts = map(part_columns, views.weights(view, self.use_size))
        return np.concatenate([np.arange(part.start, part.stop) for part in parts])


_LABEL_TYPES: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "bool": "True".__eq__,
}


def _listed(X: Iterable[Shape]) -> list[Shape]:
    if isinstance(X, str | os.PathLike):
        raise TypeError("X is a list of masks or of files; for one file, pass [path]")
    return list(X)


def _takes_masks(tags: Any) -> Any:
    tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
    return tags


def _examples(model: Model, table: Descriptors, sources: Sequence[str], labels: Array) -> Examples:
    """A mask that came from no file is named by its position."""
    items = texts.encode("" if source else str(row) for row, source in enumerate(sources))
    names = Names(texts.encode(sources), items, model.classes[labels], np.zeros(len(items), "S1"))
    return Examples(
        names, table.drawings, Gallery.of(table, model.classifiers.combined, model.learning)
    )
