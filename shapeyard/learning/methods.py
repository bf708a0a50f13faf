"""The classifiers by name. Naming one imports nothing, so that commands start quickly."""

from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from shapeyard.errors import ShapeyardError

if TYPE_CHECKING:
    from shapeyard.learning.classifier import Classifier
    from shapeyard.learning.descriptors import Descriptor

#: The methods that a job trains by default. Of those that a model holds, the first one answers.
BUILT_IN = {
    "combined": "shapeyard.learning.combined.model:CombinedModel",
    "skeleton-paths": "shapeyard.learning.skeleton_paths:SkeletonPathModel",
    "prototypes": "shapeyard.learning.prototypes.classifier:PrototypeModel",
}
#: The group of entry points in which another package registers a classifier.
ENTRY_POINTS = "shapeyard.classifiers"


class UnknownMethodError(ShapeyardError, ValueError):
    """No classifier is registered under that name."""


def classifier_type(method: str) -> type[Classifier]:
    found: type[Classifier] = resolve_name(_location(method))
    return found


def best_first(methods: Iterable[str]) -> tuple[str, ...]:
    """Return each method once, the built-in ones first. An unknown name raises an error."""
    named = {method: _location(method) for method in methods}
    return (*(each for each in BUILT_IN if each in named), *sorted(named.keys() - BUILT_IN.keys()))


def needs_of(methods: Iterable[str]) -> frozenset[Descriptor]:
    return frozenset(need for method in methods for need in classifier_type(method).needs)


def identifier(method: str) -> str:
    """Return the method's name as it stands in a column's heading or an HDF5 path."""
    return method.replace("-", "_")


def _location(method: str) -> str:
    if location := BUILT_IN.get(method) or _installed().get(method):
        return location
    known = ", ".join(BUILT_IN | _installed())
    raise UnknownMethodError(f"there is no method {method!r}; the methods are {known}")


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)}
