"""Fitting, applying and storing any classifier as a scikit-learn estimator."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from shapeyard import texts
from shapeyard.estimators.inputs import cells_by_name, listed, takes_masks, with_cells
from shapeyard.inference.describing import ShapeInput, describe_all
from shapeyard.inference.threads import Threads
from shapeyard.learning import grouping
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.confidence import Evidence
from shapeyard.learning.copies.finding import originals
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.methods import classifier_type
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction, Learning, Settings
from shapeyard.ragged import Array
from shapeyard.storage.model import open_model
from shapeyard.storage.model_records import (
    Classifiers,
    Examples,
    Model,
    read_examples,
    read_model,
    save_model,
)
from shapeyard.storage.names import Names

_LABEL_TYPES: dict[str, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "bool": "True".__eq__,
}


class ShapeEstimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What the estimators share. A subclass names its ``method``, and takes settings as parameters.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels that `fit` saw, in the order of the columns of `predict_proba`.
    """

    method: ClassVar[str]

    def fit(
        self,
        X: Iterable[ShapeInput],
        y: ArrayLike,
        groups: ArrayLike | None = None,
        columns: Any = None,
    ) -> Self:
        """Train the classifier, by the same steps as a job.

        Parameters
        ----------
        X : sequence of n_shapes masks, images, outlines or paths
            The shapes, which may differ in size.
        y : array-like of shape (n_shapes,)
            Their labels. None may be missing.
        groups : array-like of shape (n_shapes,), default=None
            Shapes with the same value, such as a specimen or a writer, stay on one side of the
            inner cross-validation. Copies of a shape do so without being named here.
        columns : mapping, DataFrame or array-like of shape (n_shapes, n_columns), default=None
            Other evidence on each shape, such as ``{"length_cm": [...], "site": [...]}``: numbers
            or words, with None or NaN where a value is missing. Only `ShapeClassifier` takes it.

        Returns
        -------
        self
        """
        shapes, given = listed(X), np.asarray(y, object).ravel()
        if any(label is None or label != label or label == "" for label in given):
            raise ValueError("y has a missing label; leave unlabelled shapes out of fit")
        y = column_or_1d(y, warn=True)
        check_consistent_length(shapes, y, groups)
        check_classification_targets(y)
        if not shapes:
            raise ValueError("fit needs at least one shape")
        kind = classifier_type(self.method)
        extraction, learning = self._settings(Extraction), self._settings(Learning)
        cells = cells_by_name(columns, len(shapes))
        if cells and not kind.reads_columns:
            raise ValueError(f"{type(self).__name__} cannot learn from columns")
        learning = learning.model_copy(update={"columns": tuple(cells)})
        table, decoding = describe_all(shapes, extraction, kind.needs | {Descriptor.SIGNATURES})
        table = with_cells(table, cells, learning.columns)
        classes, labels = np.unique(y, return_inverse=True)
        class_names = texts.encode(map(str, classes))
        names = _names(shapes, class_names[labels], groups)
        related = grouping.group(
            labels, names.group, names.image, originals(table), split_copies=learning.split_copies
        )
        rows = np.arange(len(table))
        training = Training(table, labels, related.numbers, rows, len(classes), learning)
        with Threads() as pool:
            classifier = kind.fit(training, pool.map)
        self.classes_ = classes
        self.model_ = Model(
            class_names,
            extraction,
            learning,
            decoding,
            label_type=type(classes.tolist()[0]).__name__,
            classifiers=Classifiers({self.method: classifier}),
        )
        # Only `save` needs these, and they take a while.
        self._examples: Examples | Callable[[], Examples]
        self._examples = partial(Examples.of, self.model_, names, table)
        return self

    def predict_proba(self, X: Iterable[ShapeInput], columns: Any = None) -> Array:
        """Return the calibrated probability of each class.

        Parameters
        ----------
        X : sequence of n_shapes masks, images, outlines or paths
            The shapes.
        columns : mapping, DataFrame or array-like of shape (n_shapes, n_columns), default=None
            The columns that `fit` was given, for these shapes.

        Returns
        -------
        ndarray of shape (n_shapes, n_classes)
            The columns are in the order of ``classes_``.
        """
        return self._classifier.calibration.probabilities(self._evidence(X, columns))

    def predict(self, X: Iterable[ShapeInput], columns: Any = None) -> Array:
        """Return the likeliest label of each shape.

        Parameters
        ----------
        X : sequence of n_shapes masks, images, outlines or paths
            The shapes.
        columns : mapping, DataFrame or array-like of shape (n_shapes, n_columns), default=None
            The columns that `fit` was given, for these shapes.

        Returns
        -------
        ndarray of shape (n_shapes,)
        """
        best = self.predict_proba(X, columns).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def familiarity(self, X: Iterable[ShapeInput], columns: Any = None) -> Array:
        """Return the share of known shapes that fit their class worse than each shape fits its.

        Parameters
        ----------
        X : sequence of n_shapes masks, images, outlines or paths
            The shapes.
        columns : mapping, DataFrame or array-like of shape (n_shapes, n_columns), default=None
            The columns that `fit` was given, for these shapes.

        Returns
        -------
        ndarray of shape (n_shapes,)
            Near 0 for a foreign shape, and NaN where the classifier cannot tell.
        """
        return self._classifier.calibration.familiarity(self._evidence(X, columns))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `model.h5`, which `load` and the command line can use.

        Parameters
        ----------
        path : str or path-like
            The file. One that is there is replaced.
        """
        check_is_fitted(self)
        examples = self._examples() if callable(self._examples) else self._examples
        save_model(Path(path), self.model_, examples)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a `model.h5`, from `save` or from a job, of this release or an earlier one.

        Parameters
        ----------
        path : str or path-like
            The file, or the result folder that holds it.

        Returns
        -------
        estimator
            Fitted, and with the parameters that the model was trained with.
        """
        with open_model(path) as file:
            model, examples = read_model(file), read_examples(file, lazy=False)
        model.classifiers.choose(cls.method)
        stored = model.extraction.model_dump(mode="json") | model.learning.model_dump(mode="json")
        estimator = cls(**{name: stored[name] for name in cls().get_params()})
        read = _LABEL_TYPES.get(model.label_type, str)
        estimator.classes_ = np.array([read(name) for name in texts.decode(model.classes)])
        estimator.model_, estimator._examples = model, examples
        return estimator

    def __sklearn_tags__(self) -> Any:
        return takes_masks(super().__sklearn_tags__())

    @property
    def _classifier(self) -> Classifier:
        check_is_fitted(self)
        return self.model_.classifiers[self.method]

    def _evidence(self, X: Iterable[ShapeInput], columns: Any) -> Evidence:
        classifier, model = self._classifier, self.model_
        table, _ = describe_all(listed(X), model.extraction, classifier.needs, model.decoding)
        names = model.learning.columns if classifier.reads_columns else ()
        return classifier.evidence(with_cells(table, cells_by_name(columns, len(table)), names))

    def _settings[Kind: Settings](self, kind: type[Kind]) -> Kind:
        given = self.get_params()
        return kind(**{name: given[name] for name in kind.model_fields if name in given})


def _names(shapes: Sequence[ShapeInput], labels: Array, groups: ArrayLike | None) -> Names:
    """A shape that came from no file is named by its position."""
    sources = [os.fspath(x) if isinstance(x, str | os.PathLike) else "" for x in shapes]
    items = texts.encode("" if source else str(row) for row, source in enumerate(sources))
    blank = np.zeros(len(items), "S1")
    stated = blank if groups is None else texts.encode(map(str, np.ravel(groups)))
    return Names(texts.encode(sources), items, labels, stated, blank)
