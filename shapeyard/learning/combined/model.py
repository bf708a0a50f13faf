"""Fitting and applying the combined classifier."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np

from shapeyard.learning.combined import mixing, ridge, views
from shapeyard.learning.combined.calibration import Calibration
from shapeyard.learning.combined.mixing import Fit
from shapeyard.learning.combined.ridge import MAX_REFERENCES, Solution, Sums
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.descriptors import Training
from shapeyard.learning.sampling import balanced_sample
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array, take_rows

_BATCH = 2000
_CALIBRATION_SHAPES = 1000
_IN_WORDS = {
    Orientation.INVARIANT: "turning or mirroring a shape changes nothing",
    Orientation.HANDED: "turning a shape changes nothing, but mirroring it does",
    Orientation.UPRIGHT: "shapes are compared as they stand",
}


@dataclass(frozen=True, eq=False)
class CombinedModel:
    view: Orientation
    #: Whether cross-validation chose the view, rather than the user.
    chosen: bool
    #: Whether the coefficients are mixed among related classes.
    mixed: bool
    use_size: bool
    scaling: Scaling
    #: The features of the training shapes, or of a sample of them.
    references: Array
    #: (references, classes).
    coefficients: Array
    #: Which classes had training shapes.
    known: Array
    calibration: Calibration
    shapes: int

    @classmethod
    def fit(cls, training: Training) -> Self:
        model = cls.fit_sample(training)
        if len(training.rows) <= MAX_REFERENCES:
            return model
        return model.refitted(training, [model.accumulate(training, 0, 1)])

    @classmethod
    def fit_sample(cls, training: Training) -> Self:
        """The exact fit on at most `MAX_REFERENCES` shapes, which settles the view."""
        learning, rows = training.learning, training.rows
        if len(rows) > MAX_REFERENCES:
            rows = np.setdiff1d(rows, _calibration_rows(training))
            rows = rows[balanced_sample(training.labels[rows], MAX_REFERENCES, learning.seed)]
        features = take_rows(training.descriptors.features, rows)
        labels, groups = training.labels[rows], training.groups[rows]
        scaling = Scaling.fit(features)
        wanted = ridge.targets(labels, training.classes)

        among, fits = dict(kernels(features, scaling, learning)), {}
        for view, kernel in among.items():
            solution = Solution.of(kernel, wanted)
            fits[view] = Fit(solution.coefficients, solution.held_out(groups))
        view = views.choose({v: fit.scores.argmax(axis=1) == labels for v, fit in fits.items()})
        mixed = mixing.improved(among[view], fits[view], labels, groups)
        coefficients, scores = mixed or fits[view]
        nearest = among[view].max(axis=1, where=groups[:, None] != groups, initial=0)
        telling = ridge.has_relatives(labels, groups)
        return cls(
            view=view,
            chosen=learning.orientation is Orientation.AUTO,
            mixed=mixed is not None,
            use_size=learning.use_size,
            scaling=scaling,
            references=features,
            coefficients=coefficients,
            known=np.isin(np.arange(training.classes), training.labels[training.rows]),
            calibration=Calibration.of(scores[telling], nearest[telling], labels[telling]),
            shapes=len(training.rows),
        )

    def accumulate(self, training: Training, block: int, blocks: int) -> Sums:
        """The sums of one block of a large training set."""
        rows = np.setdiff1d(training.rows, _calibration_rows(training))
        return self.sums(training, np.array_split(rows, blocks)[block])

    def refitted(self, training: Training, blocks: Iterable[Sums]) -> Self:
        """Fit on every training shape. A few join only once they have calibrated the rest."""
        sums, among = reduce(add, blocks), self.kernel(self.references)
        calibration, late = self.calibration, _calibration_rows(training)

        def solved(sums: Sums, rows: Array) -> Array:
            if self.mixed:
                return mixing.through_references(sums, among, training.labels[rows])
            return sums.solve(among, sums.responses)

        if len(late):
            kernel = self.kernel(take_rows(training.descriptors.features, late))
            scores = kernel @ solved(sums, np.setdiff1d(training.rows, late))
            calibration = Calibration.of(scores, kernel.max(axis=1), training.labels[late])
            sums += self.sums(training, late)
        return replace(self, coefficients=solved(sums, training.rows), calibration=calibration)

    def score(self, features: Array) -> tuple[Array, Array]:
        """Each shape's class probabilities and its familiarity."""
        scores, nearest = np.empty((len(features), len(self.known))), np.empty(len(features))
        for start in range(0, len(features), _BATCH):
            batch = slice(start, start + _BATCH)
            kernel = self.kernel(features[batch])
            scores[batch], nearest[batch] = kernel @ self.coefficients, kernel.max(axis=1)
        scores[:, ~self.known] = -np.inf
        return self.calibration.probabilities(scores), self.calibration.familiarity(scores, nearest)

    def kernel(self, features: Array) -> Array:
        points = self.scaling.apply(features, views.weights(self.view, self.use_size))
        return ridge.gaussian(ridge.squared_distances(points, self._points))

    @property
    def notes(self) -> list[str]:
        notes = [orientation_note(self.view, self.chosen), *[mixing.NOTE] * self.mixed]
        if self.shapes > len(self.references):
            notes.append(f"Fitted on all shapes, through {len(self.references):,} references.")
        if not len(self.calibration.fits):
            notes.append(
                "No class has two unrelated shapes, so the confidence is not calibrated, "
                "and no shape is flagged as unfamiliar."
            )
        return notes

    @cached_property
    def _points(self) -> Array:
        return self.scaling.apply(self.references, views.weights(self.view, self.use_size))

    def sums(self, training: Training, rows: Array) -> Sums:
        return reduce(
            add,
            (
                Sums.of(
                    self.kernel(take_rows(training.descriptors.features, batch)),
                    ridge.targets(training.labels[batch], training.classes),
                )
                for batch in np.array_split(rows, len(rows) // _BATCH + 1)
            ),
        )


def kernels(
    features: Array, scaling: Scaling, learning: Learning
) -> Iterator[tuple[Orientation, Array]]:
    """The kernel among the shapes under each view. The views share their parts' distances."""
    parts = {}
    for view in views.candidates(learning):
        weights = views.weights(view, learning.use_size)
        for part in weights:
            if part not in parts:
                points = scaling.apply(features, {part: 1.0})
                parts[part] = ridge.squared_distances(points, points)
        yield view, ridge.gaussian(reduce(add, (w * parts[part] for part, w in weights.items())))


def orientation_note(view: Orientation, chosen: bool) -> str:
    reason = "chosen by cross-validation on the training shapes" if chosen else "as asked"
    return f"Orientation {view} ({reason}): {_IN_WORDS[view]}."


def _calibration_rows(training: Training) -> Array:
    """Whole groups, up to a tenth of the shapes, none of which holds its class's first shape."""
    groups, labels = training.groups[training.rows], training.labels[training.rows]
    names, sizes = np.unique(groups, return_counts=True)
    free = np.flatnonzero(~np.isin(names, groups[np.unique(labels, return_index=True)[1]]))
    free = np.random.default_rng(training.learning.seed).permutation(free)
    taken = free[np.cumsum(sizes[free]) <= min(_CALIBRATION_SHAPES, len(groups) // 10)]
    return np.asarray(training.rows[np.isin(groups, names[taken])])
