"""Records in and out of unit files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from shapeyard.storage.records import read_record, write_record
from shapeyard.storage.shapes import ShapeFile
from shapeyard.tasks.job import Draft, Job
from shapeyard.tasks.plan import Unit

Record = TypeVar("Record")

CATALOGUE = Unit("catalogue")
SHAPES = Unit("gather")
#: Packed with the inputs where the job labels with a given model, and else a stage.
MODEL = Unit("model")


def save(job: Job | Draft, unit: Unit, record: object) -> None:
    with job.writing(unit) as file:
        write_record(file, record)


def load(job: Job, unit: Unit, kind: type[Record], part: str = "/") -> Record:
    with job.reading(unit) as file:
        return read_record(file[part], kind)


@contextmanager
def gathered(job: Job) -> Iterator[ShapeFile]:
    with job.reading(SHAPES) as file:
        yield ShapeFile(file)
