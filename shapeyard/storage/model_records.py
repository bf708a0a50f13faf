"""What `model.h5` holds: the classifiers, how to read a shape for them, and the training shapes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import h5py

from shapeyard.datasets.options import Decoding
from shapeyard.errors import ShapeyardError
from shapeyard.learning import methods, orientation
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.descriptors import Descriptor, Descriptors, Drawings
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.parameters import Extraction, Learning, Orientation
from shapeyard.ragged import Array
from shapeyard.storage import unit_files
from shapeyard.storage.atomic import replacing
from shapeyard.storage.header import write_header
from shapeyard.storage.names import Names
from shapeyard.storage.records import read_record, write_record


class Classifiers(dict[str, Classifier]):
    """By the name of their method, the best first."""

    def choose(self, method: str | None) -> str:
        """Return the method that was asked for, or else the best one here."""
        if not self:
            raise ShapeyardError("this model's shapes had no labels; it serves `similar` only")
        if method is not None and method not in self:
            held = ", ".join(self)
            raise ShapeyardError(f"this model was trained without {method}; it holds {held}")
        return method or next(iter(self))

    @property
    def prototypes(self) -> PrototypeModel | None:
        """The classifier whose prototypes can be drawn and exported, if there is one."""
        return next((each for each in self.values() if isinstance(each, PrototypeModel)), None)


@dataclass(frozen=True, eq=False)
class ModelInfo:
    """All that a model holds beside its classifiers and its examples."""

    #: The classes' names, in the order of their numbers.
    classes: Annotated[Array, "text[classes]"]
    extraction: Extraction
    learning: Learning
    decoding: Decoding
    #: The Python type of the labels that an estimator was fitted on.
    label_type: str = "str"
    #: Says what was fitted again, where the model was migrated from an earlier release's.
    migration_note: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ModelInfo):
    classifiers: Classifiers

    @property
    def gallery_view(self) -> Orientation:
        """The gallery compares shapes in the orientation of the classifier that reads features."""
        views = [c.orientation for c in self.classifiers.values() if Descriptor.FEATURES in c.needs]
        return (views or orientation.candidates(self.learning))[0]


@dataclass(frozen=True, eq=False)
class Examples:
    """The shapes of the training set. The classifiers name them by their rows here."""

    names: Names
    drawings: Drawings
    gallery: Gallery | None

    @classmethod
    def of(cls, model: Model, names: Names, shapes: Descriptors) -> Self:
        return cls(names, shapes.drawings, Gallery.of(shapes, model.gallery_view, model.learning))


def write_model(file: h5py.File, model: Model, examples: Examples) -> None:
    write_header(file, "model")
    write_record(file, model, ModelInfo)
    classifiers = file.create_group("classifiers")
    for method, classifier in model.classifiers.items():
        group = classifiers.create_group(methods.identifier(method))
        group.attrs.update(method=method, version=classifier.version)
        write_record(group, classifier)
    write_record(file.create_group("examples"), examples)


def save_model(path: Path, model: Model, examples: Examples) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary, unit_files.writing(temporary) as file:
        write_model(file, model, examples)


def read_model(file: h5py.File) -> Model:
    groups = classifier_groups(file)
    read = {name: read_record(each, methods.classifier_type(name)) for name, each in groups.items()}
    return read_record(file, Model, classifiers=Classifiers(read))


def read_examples(file: h5py.File, *, lazy: bool = True) -> Examples:
    return read_record(file["examples"], Examples, lazy=lazy)


def classifier_groups(file: h5py.File) -> dict[str, h5py.Group]:
    """Return the group of each stored classifier by its method, the best first."""
    groups = {
        str(group.attrs.get("method", name.replace("_", "-"))): group
        for name, group in file["classifiers"].items()
    }
    return {method: groups[method] for method in methods.best_first(groups)}
