"""Calling each kernel once, which compiles it or loads it from Numba's cache."""

from collections.abc import Collection

import numpy as np

from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.descriptors import Descriptors, Training, extract
from shapeyard.learning.prototypes import training as prototypes
from shapeyard.learning.skeleton_paths import SkeletonPathModel
from shapeyard.parameters import Extraction, Learning, Method


def warm_up(methods: Collection[Method]) -> None:
    shape = extract(Silhouette(np.tri(8, dtype=bool)), Extraction(), methods)
    table, only = Descriptors.of([shape], Extraction(), methods), np.zeros(1, np.int64)
    if Method.COMBINED in methods:
        Scaling.fit(table.features)
    if Method.SKELETON_PATHS in methods:
        SkeletonPathModel.fit(Training(table, only, only, only, 1, Learning())).probabilities(table)
    if Method.PROTOTYPES in methods:
        prototypes.warm_up()
