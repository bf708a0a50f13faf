"""The stage that finds copies. It reads the shards, so that it can run beside `gather`."""

from collections.abc import Iterable

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.copies.between_sets import Copies
from shapeyard.storage.model_records import read_examples
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import MODEL, load, save
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import Unit

_UNIT = Unit("copies")


def found(job: Job) -> Copies:
    """Return the job's copies. The known shapes are those that a tested model learned from."""
    return load(job, _UNIT, Copies)


def _find(job: Job, unit: Unit) -> None:
    digests, signatures = [], []
    for shard in job.plan.units("extract"):
        with job.reading(shard) as file:
            digests.append(file["descriptors/digests"][()])
            signatures.append(file["descriptors/signatures"][()])
    copies = Copies.find(np.concatenate(digests), np.concatenate(signatures), _known_shapes(job))
    save(job, unit, copies)


def _known_shapes(job: Job) -> Iterable[Outlines]:
    plan = job.plan
    if not (plan.request.model and (plan.size.labelled or plan.size.withheld)):
        return ()
    with job.reading(MODEL) as model:
        examples = read_examples(model)
        return examples.drawings.take(np.flatnonzero(examples.names.label[:] != b""))


STAGE = Work.of(_UNIT.stage, "finding copies", [_find])
