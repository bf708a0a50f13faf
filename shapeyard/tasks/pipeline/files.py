"""Records in and out of unit files."""

from functools import lru_cache

from shapeyard.storage.model_records import Model, read_model
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Unit

#: The files that were found unusable before anything was packed.
UNPACKED = Unit("unpacked")
#: The corrections that name objects which only the workers can find.
PENDING = Unit("pending")
SHAPES = Unit("shapes")
#: Packed with the inputs where the job labels with a given model, and else a stage.
MODEL = Unit("model")
OVERVIEW = Unit("map")


def save(job: Job | Draft, unit: Unit, record: object) -> None:
    with job.writing(unit) as file:
        write_record(file, record)


def load[Record](job: Job, unit: Unit, kind: type[Record], part: str = "/") -> Record:
    with job.reading(unit) as file:
        return read_record(file[part], kind)


@lru_cache(maxsize=1)
def read_job_model(job: Job) -> Model:
    """It is kept between units: loading and indexing it takes longer than labelling a shard."""
    with job.reading(MODEL) as file:
        return read_model(file)
