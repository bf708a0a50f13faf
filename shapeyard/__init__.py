"""Classify 2D shapes and boil each class down to prototypes that a person can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapeyard.distance.edit import edit_distances as edit_distances
    from shapeyard.distance.path import path_distances as path_distances
    from shapeyard.errors import ShapeyardError as ShapeyardError
    from shapeyard.estimators.classifiers import PrototypeClassifier as PrototypeClassifier
    from shapeyard.estimators.classifiers import ShapeClassifier as ShapeClassifier
    from shapeyard.estimators.classifiers import SkeletonPathClassifier as SkeletonPathClassifier
    from shapeyard.estimators.copies import find_copies as find_copies
    from shapeyard.estimators.explorer import ShapeExplorer as ShapeExplorer
    from shapeyard.estimators.features import ShapeFeatures as ShapeFeatures
    from shapeyard.geometry.description import Description as Description
    from shapeyard.geometry.description import describe as describe
    from shapeyard.inference.specimens import Specimen as Specimen
    from shapeyard.inference.specimens import find_objects as find_objects
    from shapeyard.storage.shapes import open_shapes as open_shapes
    from shapeyard.tasks.client import Client as Client
    from shapeyard.workers.running import run as run

__version__ = "0.2.0"

# Loaded on first use, so that `shapeyard status` does not wait for NumPy and Numba.
_HOMES = {
    "Client": "tasks.client",
    "Description": "geometry.description",
    "PrototypeClassifier": "estimators.classifiers",
    "ShapeClassifier": "estimators.classifiers",
    "ShapeExplorer": "estimators.explorer",
    "ShapeFeatures": "estimators.features",
    "ShapeyardError": "errors",
    "SkeletonPathClassifier": "estimators.classifiers",
    "Specimen": "inference.specimens",
    "describe": "geometry.description",
    "edit_distances": "distance.edit",
    "find_copies": "estimators.copies",
    "find_objects": "inference.specimens",
    "open_shapes": "storage.shapes",
    "path_distances": "distance.path",
    "run": "workers.running",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapeyard' has no attribute {name!r}")
    return getattr(import_module(f"shapeyard.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
