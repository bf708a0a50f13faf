"""Things other than shape that follow the classes, and that a classifier may learn instead."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.hull import hull_of
from shapeyard.learning.descriptors import IMAGE_FACTS, UNLABELLED, Descriptors
from shapeyard.learning.sampling import rank_in_class
from shapeyard.ragged import Array, take_rows
from shapeyard.report.text import percent, shown

#: So many shapes are looked at, and of a class at least that many.
_SAMPLE, _LEAST_IN_CLASS = 3000, 5
#: A difference between classes is no chance below this probability.
_CHANCE = 0.01
#: It matters where two classes' shares lie this far apart, or their sizes by that factor, and
#: where the classes explain this share of the variation.
_SHARES_APART, _SIZES_APART, _EXPLAINED = 0.25, 1.5, 0.15
#: An outline is ragged if, along this share of it, it turns both ways by that angle.
_RAGGED_SHARE, _TURN = 0.2, np.radians(35)
#: Turns lie between chords of this many steps, and are compared within that many.
_CHORD, _STRETCH = 3, 10


def shortcuts(shapes: Descriptors, labels: Array, classes: Array) -> Iterator[str]:
    """Yield a warning for each thing that differs between the classes but is not their shape."""
    rows = np.flatnonzero(labels != UNLABELLED)
    rows = rows[np.bincount(labels[rows])[labels[rows]] >= _LEAST_IN_CLASS]
    most = max(_SAMPLE // max(len(np.unique(labels[rows])), 1), _LEAST_IN_CLASS)
    # Shuffled, since the first shapes of a class may all come from one image.
    rows = np.random.default_rng(0).permutation(rows)
    rows = np.sort(rows[rank_in_class(labels[rows]) < most])
    present, members = np.unique(labels[rows], return_inverse=True)
    if len(present) < 2:
        return
    names = [shown(name) for name in classes[present]]
    touching = take_rows(shapes.image_facts, rows)[:, IMAGE_FACTS.index("touches_frame")]
    drawings = list(shapes.drawings.take(rows))

    pixels = np.log([hull_of(outlines.points(0)).length for outlines in drawings])
    if extremes := _classes_apart(pixels, members, np.log(_SIZES_APART), 4 * _EXPLAINED):
        (low, small), (high, large) = extremes
        yield (
            f"Resolution follows the classes: shapes are about {np.exp(large):,.0f} pixels long in "
            f"{names[high]} and {np.exp(small):,.0f} in {names[low]}. If they were imaged at "
            "different scales, the classifier may be learning that."
        )
    ragged = np.array([_winding_share(outlines) > _RAGGED_SHARE for outlines in drawings])
    in_pieces = np.array([np.count_nonzero(outlines.areas > 0) > 1 for outlines in drawings])
    for subject, values, predicate, cause in (
        ("Raggedness", ragged, "are ragged", "noise or the threshold"),
        ("Touching the frame", touching, "touch it", "the cropping"),
        ("The number of pieces", in_pieces, "are in pieces", "dust or breaks"),
    ):
        if extremes := _classes_apart(values.astype(float), members, _SHARES_APART, _EXPLAINED):
            (low, few), (high, many) = extremes
            yield (
                f"{subject} follows the classes: {percent(many, 0)} of the shapes in {names[high]} "
                f"{predicate}, and {percent(few, 0)} in {names[low]}. If that comes from {cause}, "
                "the classifier may be learning it."
            )


def _classes_apart(
    values: Array, members: Array, least_gap: float, least_explained: float
) -> tuple[tuple[int, float], tuple[int, float]] | None:
    """Return the classes of the lowest and the highest mean, and those means, if they matter."""
    from scipy.special import fdtrc

    sizes = np.bincount(members)
    means = np.bincount(members, values) / sizes
    if np.ptp(means) < least_gap:
        return None
    explained = min(float(means[members].var() / values.var()), 1 - 1e-12)
    between, within = len(sizes) - 1, len(values) - len(sizes)
    chance = fdtrc(between, within, explained / (1 - explained) * within / between)
    if chance > _CHANCE or explained < least_explained:
        return None
    low, high = int(means.argmin()), int(means.argmax())
    return (low, float(means[low])), (high, float(means[high]))


def _winding_share(outlines: Outlines) -> float:
    """Return the share of an outline that zigzags. A tip or a corner turns only one way."""
    points = outlines.points(0) @ (1j, 1)
    if len(points) < 10 * _STRETCH:
        return 0.0
    chords = np.roll(points, -_CHORD) - points
    turns = np.angle(np.roll(chords, -_CHORD) * chords.conj())
    stretches = sliding_window_view(np.append(turns, turns[: _STRETCH - 1]), _STRETCH)
    return float(np.mean((stretches.max(axis=1) > _TURN) & (stretches.min(axis=1) < -_TURN)))
