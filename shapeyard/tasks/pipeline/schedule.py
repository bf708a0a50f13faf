"""How many units each stage gets. They aim at under a second each, and at work for everyone."""

import math

import numpy as np

from shapeyard.learning import protocols
from shapeyard.learning.combined.ridge import MAX_REFERENCES
from shapeyard.learning.prototypes.sizes import MERGE_PART
from shapeyard.parameters import Method
from shapeyard.storage.shapes import Names
from shapeyard.tasks.plan import Request, Stage

#: Within a phase the longest units go first, so that short ones fill the gaps.
_PHASES = (
    ("extract",),
    ("gather",),
    ("split",),
    ("anchor", "match"),
    ("accumulate", "compress", "merge"),
    ("train",),
    ("model", "evaluate"),
    ("label",),
    ("publish",),
)
_QUERIES_A_UNIT = 300
_TESTED_AT_EACH_COMPRESSION = 500
# Each of these units writes a matrix of references by references.
_ACCUMULATED_A_UNIT = 10_000


def batch_size(shapes: int) -> int:
    return min(max(shapes // 24, 8), 128)


def schedule(request: Request, names: Names, batches: int) -> tuple[int, tuple[Stage, ...]]:
    """The number of evaluation rounds, and the stages in their order."""
    units = {"extract": batches, "gather": 1}
    rounds = 0
    labelled = names.take(np.flatnonzero(names.label != b""))
    if request.kind != "label":
        units["split"] = 1
        if len(labelled):
            rounds = _rounds(request, labelled)
            units |= _learning(request, labelled, rounds)
    if request.kind == "train":
        units["model"] = 1
    if request.kind == "train" and 0 < len(labelled) < len(names):
        units["label"] = batches
    units["publish"] = 1
    return rounds, tuple(
        Stage(name=name, units=units[name], phase=phase)
        for phase, stages in enumerate(_PHASES)
        for name in stages
        if units.get(name)
    )


def _rounds(request: Request, labelled: Names) -> int:
    if request.protocol is None:
        return protocols.job_rounds(len(labelled))
    if request.leaves_out_single_shapes:
        return 1
    groups = len(np.unique(protocols.first_equal(labelled.group)))
    return protocols.protocol_rounds(request.protocol, groups)


def _learning(request: Request, labelled: Names, rounds: int) -> dict[str, int]:
    shapes, methods = len(labelled), request.methods
    queries = min(shapes, protocols.MAX_CROSS_VALIDATED)
    if request.leaves_out_single_shapes:
        # The combined classifier answers for every shape from one fit.
        blocks = 1 if methods == (Method.COMBINED,) else min(math.ceil(queries / 108), 32)
        return {"evaluate": len(methods) * blocks}

    fits = rounds + (request.kind == "train")
    units = {}
    if Method.PROTOTYPES in methods:
        classes = len(np.unique(labelled.label))
        units["match"] = fits
        units["merge"] = fits * max(min(classes, math.ceil(8 / fits)), shapes // (2 * MERGE_PART))
    if Method.COMBINED in methods and shapes > MAX_REFERENCES:
        units["anchor"] = fits
        units["accumulate"] = fits * math.ceil(shapes / _ACCUMULATED_A_UNIT)
    units["train"] = fits * len(methods)
    if request.kind == "train" and rounds == 1:
        queries = protocols.HELD_OUT_SAMPLE
    elif not str(request.protocol).startswith("split"):
        queries = math.ceil(queries / rounds)
    units["evaluate"] = rounds * len(methods) * math.ceil(queries / _QUERIES_A_UNIT)
    if request.kind == "train" and Method.PROTOTYPES in methods:
        units["compress"] = min(rounds, math.ceil(_TESTED_AT_EACH_COMPRESSION / queries))
    return units
