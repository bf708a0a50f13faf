"""Everything that lets this release open the files of earlier ones.

No old file is ever changed, and no image is needed: whatever is missing or outdated is computed
from the outlines that every file stores. An old model is migrated once, into the user's cache.
An old shapes file is read where it lies, and what it lacks is computed as it is asked for.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
from platformdirs import user_cache_path

from shapeyard import texts
from shapeyard.errors import StoredFileError
from shapeyard.geometry.description import Description
from shapeyard.geometry.measures import Measures
from shapeyard.geometry.silhouette import PIXELS
from shapeyard.learning import grouping, methods
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.confidence import Calibration
from shapeyard.learning.copies import signature
from shapeyard.learning.copies.finding import originals
from shapeyard.learning.descriptors import (
    IMAGE_FACTS,
    UNIT_TEXT,
    UNLABELLED,
    VERSIONS,
    Descriptor,
    Descriptors,
    Drawings,
    Extracted,
)
from shapeyard.learning.prototypes.records import Matching
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array
from shapeyard.storage import unit_files
from shapeyard.storage.header import FORMAT_VERSION, format_version, is_current
from shapeyard.storage.model_records import (
    Classifiers,
    Examples,
    Model,
    classifier_groups,
    save_model,
)
from shapeyard.storage.names import Names
from shapeyard.storage.records import append_table, read_record

_BATCH = 256


def is_outdated(model: h5py.File) -> bool:
    """Tell whether a model file would give other answers today than it was saved to give."""
    has_gallery = "examples/gallery" in model
    return (
        format_version(model) < FORMAT_VERSION
        or not all(_still_holds(model, *each) for each in classifier_groups(model).items())
        or (has_gallery and not is_current(model, [Descriptor.FEATURES]))
    )


@contextmanager
def migrated_model(path: Path, model: h5py.File) -> Iterator[Path]:
    """Give the path of the model in today's format."""
    today = [FORMAT_VERSION, VERSIONS]
    today += [methods.classifier_type(method).version for method in classifier_groups(model)]
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps(today).encode())
    cache = user_cache_path("shapeyard", appauthor=False) / "models"
    with suppress(OSError):
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="shapeyard-") as scratch:
        folder = cache if os.access(cache, os.W_OK) else Path(scratch)
        copy = folder / f"{digest.hexdigest()[:32]}.h5"
        if not unit_files.is_intact(copy):
            with h5py.File(Path(scratch, "shapes.h5"), "w") as described:
                save_model(copy, *_migrated(model, described))
        yield copy


def read_names(group: h5py.Group, *, lazy: bool) -> Names:
    """Read the names of any release. Format 1 did not say which shapes share an image."""
    if "image" in group:
        return read_record(group, Names, lazy=lazy)
    return read_record(group, Names, lazy=lazy, image=np.zeros(len(group["source"]), "S1"))


def read_descriptors(file: h5py.File, extraction: Extraction) -> Descriptors:
    """Read the descriptors of any release's shapes file, lazily. Stored values stay as they are."""
    count = len(file["digests"])
    drawings = read_record(file["drawings"], Drawings, lazy=True)
    given: dict[str, Any] = {}
    if format_version(file) == 1:
        given["placements"] = np.broadcast_to(np.array(PIXELS[:-1]), (count, 5))
        cleaned = [Measures._fields.index(name) for name in IMAGE_FACTS[:2]]
        given["image_facts"] = _Computed(
            (count, len(IMAGE_FACTS)), np.int32, lambda row: [*file["measures"][row][cleaned], 0]
        )
        given["cells"] = np.empty((count, 0), "S1")
        given["units"] = np.broadcast_to(np.array(PIXELS.unit, UNIT_TEXT), count)
    if not is_current(file, [Descriptor.FEATURES]):
        given["features"] = np.empty((count, 0), np.float16)
    if not is_current(file, [Descriptor.SIGNATURES]):
        given["signatures"] = _Computed(
            (count, signature.LENGTH),
            np.float16,
            lambda row: signature.signatures([drawings.outlines(row)])[0],
        )
    if 0 < file["measures"].shape[1] < len(Measures._fields):

        def measures(row: int) -> list[float]:
            stored = file["measures"][row].tolist()
            today = Description(drawings.outlines(row), extraction).measures
            return [*stored, *today[len(stored) :]]

        given["measures"] = _Computed((count, len(Measures._fields)), np.float64, measures)
    return read_record(file, Descriptors, lazy=True, **given)


class _Computed:
    """Stands for an HDF5 dataset that a file lacks, and computes the rows that are read."""

    def __init__(self, shape: tuple[int, int], dtype: type, row: Callable[[int], Any]) -> None:
        self.shape, self._dtype, self._row = shape, dtype, row

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: int | slice) -> Array:
        rows = range(len(self))[key]
        if isinstance(rows, int):
            return np.array(self._row(rows), self._dtype)
        return np.array([self._row(row) for row in rows], self._dtype).reshape(-1, self.shape[1])


def _still_holds(model: h5py.File, method: str, group: h5py.Group) -> bool:
    kind, version = methods.classifier_type(method), int(group.attrs.get("version", 1))
    if version > kind.version:
        raise StoredFileError(
            f"{model.filename} holds version {version} of {method}, and this release reads up to "
            f"{kind.version}; upgrade Shapeyard"
        )
    return version == kind.version and is_current(model, kind.needs)


def _migrated(file: h5py.File, scratch: h5py.File) -> tuple[Model, Examples]:
    model = read_record(file, Model, classifiers=Classifiers(), migration_note="")
    names = read_names(file["examples/names"], lazy=False)
    drawings = read_record(file["examples/drawings"], Drawings)
    groups = classifier_groups(file)
    refitted = [method for method, group in groups.items() if not _still_holds(file, method, group)]
    needs = methods.needs_of(refitted) | {Descriptor.SIGNATURES}
    if "examples/gallery" in file:
        needs |= {Descriptor.FEATURES}
    shapes = _described(drawings, model.extraction, needs, scratch)
    training = _training(model, names, shapes)
    for method, group in groups.items():
        kind = methods.classifier_type(method)
        model.classifiers[method] = kind.fit(training) if method in refitted else _kept(group, kind)
    if refitted:
        note = (
            f"This model is from Shapeyard {file.attrs['written_by']}, so {' and '.join(refitted)} "
            "had to be fitted again from its stored outlines. Confidences may have moved."
        )
        model = replace(model, migration_note=note)
    return model, replace(Examples.of(model, names, shapes), drawings=drawings)


def _kept(group: h5py.Group, kind: type[Classifier]) -> Classifier:
    """Read a classifier whose answers stay the same, in whichever layout it was stored."""
    given: dict[str, Any] = {}
    if format_version(group.file) == 1:
        given["calibration"] = Calibration.usual(float(group.attrs["sharpness"]))
        if "matching" in group:
            chosen = bool(group["matching"].attrs["trials"])
            given["matching"] = read_record(group["matching"], Matching, chosen=chosen)
    return read_record(group, kind, **given)


def _described(
    drawings: Drawings, extraction: Extraction, needs: frozenset[Descriptor], scratch: h5py.File
) -> Descriptors:
    """Describe the outlines again, through a file, since a large set's features exceed memory."""
    for start in range(0, len(drawings), _BATCH):
        rows = range(start, min(start + _BATCH, len(drawings)))
        shapes = [Extracted.of(Description(drawings.outlines(r), extraction), needs) for r in rows]
        append_table(scratch, Descriptors.of(shapes, extraction, needs))
    return read_record(scratch, Descriptors, lazy=True)


def _training(model: Model, names: Names, shapes: Descriptors) -> Training:
    numbers = {name: number for number, name in enumerate(texts.decode(model.classes))}
    labels = np.array([numbers.get(name, UNLABELLED) for name in texts.decode(names.label)])
    groups = grouping.group(
        labels,
        names.group,
        names.image,
        originals(shapes),
        split_copies=model.learning.split_copies,
    )
    rows = np.flatnonzero(labels != UNLABELLED)
    return Training(shapes, labels, groups.numbers, rows, len(numbers), model.learning)
