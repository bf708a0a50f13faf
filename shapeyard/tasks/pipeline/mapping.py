"""The stages that map a set that a model has labelled, and rank what is most worth labelling."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from shapeyard.learning.answers import Predictions
from shapeyard.learning.exploring import sampled
from shapeyard.learning.exploring.asking import doubts
from shapeyard.learning.exploring.overview import Overview, coarse_vectors
from shapeyard.learning.exploring.sampled import Places, SampledOverview
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.ragged import Array
from shapeyard.storage.records import read_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import copies, labelling
from shapeyard.tasks.pipeline.files import OVERVIEW, load, save
from shapeyard.tasks.pipeline.gathering import roster_of
from shapeyard.tasks.pipeline.table import descriptors_of
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import SetSize, Unit

_PLACE = "place"
_PLACED_A_UNIT = 20_000
#: Gives each shape's vector in a model's gallery, or None where no features were computed.
Vectors = Callable[[Job], Array | None]


def phases(size: SetSize, vectors: Vectors, answered_in: str) -> Phases:
    """List the stages. ``answered_in`` names the stage that wrote the model's answers."""
    purpose = "the map, and the shapes most worth labelling"
    return [
        [Work.of(OVERVIEW.stage, purpose, [partial(_map, vectors, answered_in)])],
        [Work.of(_PLACE, "placing each shape on the map", [_place] * _placing_units(size))],
    ]


def overview_of(job: Job) -> Overview | None:
    """Return the job's overview, if it is of a kind that makes one."""
    if not job.plan.units(OVERVIEW.stage):
        return None
    with job.reading(OVERVIEW) as file:
        if "landmarks" not in file:
            return read_record(file, Overview)
        found = read_record(file, SampledOverview, lazy=True)
        parts = [load(job, unit, Places) for unit in job.plan.units(_PLACE)]
        # A set of sheets may be far larger than its plan guessed.
        places = Places.concatenate(parts or [found.places(np.arange(len(found.ask)))])
        return Overview(places.coordinates, found.ask[:], places.neighbours, structure=None)


def _placing_units(size: SetSize) -> int:
    return math.ceil(size.shapes / _PLACED_A_UNIT) if size.shapes > sampled.MOST_POINTS else 0


def _map(vectors_of: Vectors, answered_in: str, job: Job, unit: Unit) -> None:
    if (vectors := vectors_of(job)) is None:
        with descriptors_of(job) as shapes:
            vectors = coarse_vectors(shapes)
    originals, seed = copies.found(job).originals, job.plan.request.learning.seed
    labelled = roster_of(job).names.label != b""
    doubt = _doubt(job, labelling.read_answers(job, answered_in), len(labelled))
    if sampled.is_large(originals):
        save(job, unit, SampledOverview.of(vectors, originals, labelled, doubt, seed))
    else:
        save(job, unit, Overview.of(ShapeSpace(vectors, originals, seed), labelled, doubt))


def _doubt(job: Job, answers: Iterable[tuple[str, Predictions]], count: int) -> Array:
    doubt = np.ones(count)
    for method, found in answers:
        if method == job.plan.request.methods[0]:
            doubt[found.rows] = doubts(found.answers)
    return doubt


def _place(job: Job, unit: Unit) -> None:
    with job.reading(OVERVIEW) as file:
        if "landmarks" not in file:  # The set turned out small, and is placed already.
            save(job, unit, Places(np.empty((0, 2)), np.empty((0, 0))))
            return
        found = read_record(file, SampledOverview, lazy=True)
        shares = np.array_split(np.arange(len(found.ask)), len(job.plan.units(_PLACE)))
        save(job, unit, found.places(shares[unit.number]))
