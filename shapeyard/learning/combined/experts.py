"""Answers for damaged shapes, from linear regressions on damaged copies of the training shapes.

One regression knows broken shapes and one coarse ones. A third tells a query's condition, which
decides how much each has to say. So whole shapes keep the answers of the regression on whole ones.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from shapeyard.learning.combined import mixing
from shapeyard.learning.combined.damage import COPY_BLOCKS, Condition, DamagedCopies
from shapeyard.learning.combined.linear import LearnedRows, LinearRegression
from shapeyard.learning.combined.regression import KernelRegression
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.confidence import Calibration, Evidence, softmax
from shapeyard.learning.features.vector import BLOCKS, RESOLUTION_COLUMN, SIZE_COLUMN, columns_of
from shapeyard.learning.half_floats import as_float32
from shapeyard.learning.training import Training
from shapeyard.ragged import Array

#: How much more or less than in a whole shape each block counts.
_BROKEN = {
    "arcs": 2.0,
    "margin": 1.4,
    "rhythm": 1.4,
    "discs": 1.5,
    "pairs": 1.7,
    "harmonics": 0.6,
    "rings": 0.3,
}
_COARSE = {
    "arcs": 1.5,
    "margin": 0.0,
    "rhythm": 0.55,
    "discs": 1.2,
    "pairs": 2.5,
    "hull": 3.0,
    "harmonics": 1.4,
}
#: Each regression reads only the features whose means differ most between its classes.
_FEATURES, _GATE_FEATURES = 3200, 600
#: Of the pose hint's weights. More helps fragments that lie as usual, and harms turned ones.
_POSE_SHARE = 0.1
_LEVELS = 4
_SAMPLED_FOR_SCALING = 2000
#: Beside the gate, a query counts as broken where that regression is the surer of its class, and
#: where it is unlike whole shapes. These weigh the two signs, in units of log-odds.
_SURENESS_WEIGHT, _STRANGENESS_WEIGHT = 15.0, 2.0
#: The log-odds start here, and fall with the share of mistakes on whole shapes: in a hard set,
#: whole shapes often show both signs.
_READINESS, _READINESS_PER_ERROR = -1.0, 24.0
#: They fall further where the gate can hardly tell damage from variety, as in handwriting.
_MOST_FOR_A_WHOLE_SHAPE = -5.5
#: That bar falls with the examples of a class, from which a kernel gains more than a line does.
_FEW_EXAMPLES, _FALL_PER_LOGARITHM, _MOST_FALL = 10, 2.0, 8.0
_COARSER_THAN_THE_SET, _COARSER_THAN_ITS_CLASS = 2.5, 2.0
#: How sharp that bar is, in the logarithm of the size.
_RESOLUTION_BLUR = 0.1
#: A damaged shape is unfamiliar only if it is less typical than this share of the damaged copies.
_UNFAMILIAR_COPIES = 0.1


@dataclass(frozen=True, eq=False)
class DamageExperts:
    gate: LinearRegression
    broken: LinearRegression
    coarse: LinearRegression
    #: Added to the gate's logits, so that the number of copies in each condition does not count.
    gate_offsets: Annotated[Array, "float64[conditions]"]
    #: The log-odds of a broken query, before any sign.
    readiness: float
    #: The logarithm of the size in pixels below which a query may be a coarse one of each class.
    coarse_below: Annotated[Array, "float64[classes]"]

    @classmethod
    def fit(cls, training: Training, whole: KernelRegression, copies: DamagedCopies) -> Self | None:
        """Return None unless every class has copies in every condition."""
        table, originals = training.descriptors, np.unique(copies.rows)
        classes = np.count_nonzero(whole.known)
        for condition in (Condition.BROKEN, Condition.COARSE):
            copied = copies.rows[copies.conditions == condition]
            if len(np.unique(training.labels[copied])) < classes:
                return None
        own = whole.inputs(table, originals)
        # A copy has the size and the cells of its original.
        seen = np.r_[columns_of(COPY_BLOCKS), SIZE_COLUMN : own.shape[1]]
        cells = own[:, SIZE_COLUMN:][np.searchsorted(originals, copies.rows)]
        inputs = np.block([[own[:, seen]], [copies.features, cells]])
        rows = np.r_[originals, copies.rows]
        conditions = np.r_[np.full(len(originals), Condition.WHOLE), copies.conditions]
        labels, groups = training.labels[rows], training.groups[rows]
        lengths = [block.length for block in COPY_BLOCKS] + [1, *whole.columns.lengths]
        is_held = np.isin(
            groups, _held_groups(training.labels[originals], training.groups[originals])
        )

        def regression(
            among: Array,
            wanted: Array,
            count: int,
            weights: Array,
            width: int,
            to_ignore: Array | None = None,
        ) -> LinearRegression:
            places = np.flatnonzero(among)
            sample = places[:: len(places) // _SAMPLED_FOR_SCALING + 1]
            scaling, early = Scaling.fit(inputs[sample], lengths), int(np.sum(among & ~is_held))
            places = places[np.argsort(is_held[places], kind="stable")]
            learned = LearnedRows(inputs, places, early, wanted[places], count, scaling, to_ignore)
            fitted = LinearRegression.fit(learned, weights / weights.sum(), width)
            return replace(fitted, columns=seen[fitted.columns])  # Queries have every block.

        is_coarse = conditions == Condition.COARSE
        sharp, coarse = np.searchsorted(originals, rows[is_coarse]), np.flatnonzero(is_coarse)
        resolutions = inputs[:, seen == RESOLUTION_COLUMN].ravel()
        staircase = _effects_of_resolution(inputs, sharp, coarse, resolutions[coarse])
        of_shape = np.r_[
            [block.weight for block in COPY_BLOCKS], [0] * (len(lengths) - len(COPY_BLOCKS))
        ]
        every = np.full(len(rows), True)
        gate = regression(every, conditions, len(Condition), of_shape, _GATE_FEATURES)
        offsets = -np.log(np.bincount(conditions))
        logits = gate.calibration.sharpness * gate.evidence(own).scores + offsets
        usual = np.median(logits[:, Condition.BROKEN] - logits[:, Condition.WHOLE])
        readiness = _READINESS - _READINESS_PER_ERROR * (1 - whole.accuracy)
        plenty = np.log(len(training.rows) / classes / _FEW_EXAMPLES)
        most = _MOST_FOR_A_WHOLE_SHAPE - np.clip(_FALL_PER_LOGARITHM * plenty, 0, _MOST_FALL)
        return cls(
            gate,
            regression(
                ~is_coarse, labels, training.classes, _weights(whole, _BROKEN), _FEATURES, staircase
            ),
            regression(is_coarse, labels, training.classes, _weights(whole, _COARSE), _FEATURES),
            offsets,
            float(min(readiness, most - usual)),
            _coarse_below(
                own[:, RESOLUTION_COLUMN].astype(float),
                training.labels[originals],
                training.classes,
            ),
        )

    def blended(self, evidence: Evidence, inputs: Array, calibration: Calibration) -> Evidence:
        """Blend the scores for whole shapes, whose ``calibration`` is given, with the others."""
        broken, coarse = self.broken.evidence(inputs), self.coarse.evidence(inputs)
        is_broken, is_coarse = self._conditions(evidence, broken, inputs, calibration)
        known = np.isfinite(evidence.scores)
        scores, typicality = np.where(known, evidence.scores, 0), evidence.typicality
        for expert, found, shares in (
            (self.broken, broken, is_broken),
            (self.coarse, coarse, is_coarse),
        ):
            scale = expert.calibration.sharpness / calibration.sharpness
            scores += shares * (scale * found.scores - scores)
            if len(expert.calibration.fits) and len(calibration.fits):
                alike = _on_the_scale_of(calibration, found.typicality, expert.calibration)
                is_own = shares.mean(axis=1) > 0.5
                typicality = np.where(is_own, np.maximum(typicality, alike), typicality)
        return Evidence(np.where(known, scores, -np.inf), typicality)

    def looks_broken(self, evidence: Evidence, inputs: Array, calibration: Calibration) -> Array:
        shares, _ = self._conditions(evidence, self.broken.evidence(inputs), inputs, calibration)
        return np.asarray(shares[:, 0] > 0.5)

    def _conditions(
        self, whole: Evidence, broken: Evidence, inputs: Array, calibration: Calibration
    ) -> tuple[Array, Array]:
        """Return the chance that each query is broken, and that it is coarse for each class."""
        logits = self.gate.calibration.sharpness * self.gate.evidence(inputs).scores
        logits += self.gate_offsets
        strange = -np.log(np.nan_to_num(calibration.familiarity(whole), nan=0.5) + 0.01)
        surer = broken.scores.max(axis=1) - whole.scores.max(axis=1)
        case = self.readiness + logits[:, Condition.BROKEN] - logits[:, Condition.WHOLE]
        case += _SURENESS_WEIGHT * surer + _STRANGENESS_WEIGHT * strange
        shortfall = self.coarse_below - inputs[:, [RESOLUTION_COLUMN]].astype(np.float64)
        coarse = softmax(logits)[:, [Condition.COARSE]] * _logistic(shortfall / _RESOLUTION_BLUR)
        return _logistic(case)[:, None], coarse


def _coarse_below(resolutions: Array, labels: Array, classes: int) -> Array:
    """A coarse query is much smaller than the set's larger shapes, and than a class's own."""
    own = np.bincount(labels, resolutions, classes) / np.maximum(
        np.bincount(labels, None, classes), 1
    )
    in_the_set = np.quantile(resolutions, 0.75) - np.log(_COARSER_THAN_THE_SET)
    return np.asarray(np.minimum(own - np.log(_COARSER_THAN_ITS_CLASS), in_the_set))


def _logistic(log_odds: Array) -> Array:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def _weights(whole: KernelRegression, factors: dict[str, float]) -> Array:
    """Return the weights of the blocks that copies have, of the size and of the columns."""
    names = [block.name for block in BLOCKS]
    learned = whole.weights + (_POSE_SHARE * whole.hint.weights if whole.hint else 0)
    weights = [learned[names.index(b.name)] * factors.get(b.name, 1) for b in COPY_BLOCKS]
    return np.concatenate([weights, learned[len(BLOCKS) - 1 :]])


def _effects_of_resolution(inputs: Array, sharp: Array, coarse: Array, resolutions: Array) -> Array:
    """Return the mean change of the inputs on the way down to each of a few resolutions.

    ``coarse`` names the rows of the coarse copies, and ``sharp`` those of their originals.
    Where each class has a resolution of its own, that is the one thing which damage leaves, and a
    regression on broken shapes would learn nothing else.
    """
    levels = np.array_split(np.argsort(resolutions, kind="stable"), _LEVELS)
    means = [
        [as_float32(inputs, each[rows]).mean(axis=0) for each in (coarse, sharp)]
        for rows in levels
        if len(rows)
    ]
    return np.array([after - before for after, before in means])


def _held_groups(labels: Array, groups: Array) -> Array:
    """Return a quarter of the groups, but none that takes a class's last shape with it."""
    fold = next(mixing.folds(labels, groups, 4))
    lost = ~np.isin(labels[fold], np.delete(labels, fold))
    return np.setdiff1d(groups[fold], groups[fold][lost])


def _on_the_scale_of(whole: Calibration, typicality: Array, own: Calibration) -> Array:
    """Map an expert's typicality so that its bar for unfamiliar shapes meets that of whole ones."""
    low, middle = np.quantile(own.fits, [_UNFAMILIAR_COPIES, 0.5])
    bar, usual = whole.bar, np.median(whole.fits)
    return np.asarray(bar + (typicality - low) * (usual - bar) / max(middle - low, 1e-6) / 2)
