"""A job's units, run one after another in the test's own process, where patches reach them."""

import io
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import h5py

from shapeyard.learning import protocols
from shapeyard.storage import unit_files
from shapeyard.tasks.pipeline import stages
from shapeyard.tasks.pipeline.prepare import prepare
from shapeyard.tasks.submission import request_from


class JobInMemory:
    """All that the pipeline asks of a draft and of a job."""

    def __init__(self, out):
        self.out, self.files, self.plan = out, {}, None

    @contextmanager
    def writing(self, unit):
        with unit_files.writing(self.out / "unit.h5") as file:
            yield file
        self.copy_in(unit, self.out / "unit.h5")
        (self.out / "unit.h5").unlink()

    def reading(self, unit):
        return h5py.File(io.BytesIO(self.files[unit]))

    def copy_in(self, unit, path):
        self.files[unit] = path.read_bytes()

    def publishing(self, name):
        return nullcontext(self.out / name)

    def publish_unit(self, unit, name):
        (self.out / name).write_bytes(self.files[unit])

    def stage_seconds(self):
        return {}

    def require_space(self, size):
        pass

    def report_skipped(self, unit, count):
        pass


def two_folds():
    """Cross-validation takes most of a small job's time. This is for tests of other things."""
    return patch.object(protocols, "JOB_FOLDS", 2)


def run_here(dataset, out, **options):
    out.mkdir()
    job = JobInMemory(out)
    job.plan = prepare(request_from(dataset, **options), job, lambda done, total: None)
    for stage in job.plan.stages:
        for unit in job.plan.units(stage.name):
            stages.compute(job, unit, lambda position: nullcontext())
    return job
