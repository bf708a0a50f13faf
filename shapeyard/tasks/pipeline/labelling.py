"""Labelling shapes that came without a label, and reading those answers back."""

from collections.abc import Iterator

import h5py

from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.methods import Classifiers, Predictions, answer
from shapeyard.parameters import Method
from shapeyard.ragged import Array
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import MODEL, load

_last_used: dict[str, Classifiers] = {}


def write_answers(job: Job, file: h5py.File, positions: Array, shapes: Descriptors) -> None:
    """Each method's answers for the shapes at these positions of the catalogue."""
    group = file.create_group("answers")
    for method in job.plan.request.methods if len(shapes) else ():
        answers = answer(_classifiers(job)[method], shapes)
        write_record(group.create_group(str(method)), Predictions(positions, answers))


def read_answers(job: Job) -> Iterator[tuple[Method, Predictions]]:
    for unit in job.plan.units("extract" if job.plan.request.model else "label"):
        with job.reading(unit) as file:
            for method, group in file["answers"].items():
                yield Method(method), read_record(group, Predictions)


def _classifiers(job: Job) -> Classifiers:
    """Kept between units: loading and indexing a model takes longer than labelling a shard."""
    key = job.plan.fingerprint
    if key not in _last_used:
        _last_used.clear()
        _last_used[key] = load(job, MODEL, Classifiers, "classifiers")
    return _last_used[key]
