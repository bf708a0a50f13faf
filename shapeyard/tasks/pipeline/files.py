"""Records in and out of unit files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from shapeyard.learning.descriptors import Descriptors
from shapeyard.storage.model_records import Model, read_model
from shapeyard.storage.records import read_record, write_record
from shapeyard.storage.shapes import ShapeFile
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Unit

#: The files that were found unusable before anything was packed.
UNPACKED = Unit("unpacked")
#: The corrections that name objects which only the workers can find.
PENDING = Unit("pending")
SHAPES = Unit("gather")
#: Packed with the inputs where the job labels with a given model, and else a stage.
MODEL = Unit("model")
OVERVIEW = Unit("map")

_MOST_BYTES_IN_MEMORY = 32 << 20


def save(job: Job | Draft, unit: Unit, record: object) -> None:
    with job.writing(unit) as file:
        write_record(file, record)


def load[Record](job: Job, unit: Unit, kind: type[Record], part: str = "/") -> Record:
    with job.reading(unit) as file:
        return read_record(file[part], kind)


@contextmanager
def gathered(job: Job) -> Iterator[ShapeFile]:
    with job.reading(SHAPES) as file:
        yield ShapeFile(file)


@contextmanager
def descriptors_of(job: Job) -> Iterator[Descriptors]:
    """A small set is kept between units: opening its columns takes longer than most of them."""
    if (table := _in_memory(job)) is not None:
        yield table
        return
    with gathered(job) as shapes:
        yield shapes.descriptors


@lru_cache(maxsize=1)
def _in_memory(job: Job) -> Descriptors | None:
    with job.reading(SHAPES) as file:
        if file.id.get_filesize() > _MOST_BYTES_IN_MEMORY:
            return None
        return read_record(file, Descriptors)


@lru_cache(maxsize=1)
def read_job_model(job: Job) -> Model:
    """It is kept between units: loading and indexing it takes longer than labelling a shard."""
    with job.reading(MODEL) as file:
        return read_model(file)
