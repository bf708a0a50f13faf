"""The stages that explore a set without labels: its morphotypes, its map, and what to label."""

import numpy as np

from shapeyard.learning import orientation
from shapeyard.learning.exploring.overview import Overview
from shapeyard.learning.exploring.prototypes import prototypes_of
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.report.sections.gallery import MAX_CLASSES
from shapeyard.storage.model_records import read_examples
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import MODEL, OVERVIEW, load, save
from shapeyard.tasks.pipeline.rounds import rounds_of
from shapeyard.tasks.pipeline.table import descriptors_of
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import Unit

_MERGING_UNITS = 4


def gallery_of(job: Job) -> Gallery | None:
    """Return the gallery of the job's model."""
    with job.reading(MODEL) as file:
        return read_examples(file, lazy=False).gallery


def morphotype_prototypes(job: Job) -> list[Prototypes]:
    """Return the prototypes of each morphotype that the report draws."""
    found: dict[int, Prototypes] = {}
    for unit in job.plan.units(MORPHOTYPES.name):
        with job.reading(unit) as file:
            found |= {int(name): read_record(group, Prototypes) for name, group in file.items()}
    return [found[number] for number in sorted(found)]


def _explore(job: Job, unit: Unit) -> None:
    request, gallery = job.plan.request, gallery_of(job)
    assert gallery
    space = ShapeSpace(gallery.vectors, rounds_of(job).originals, request.learning.seed)
    with descriptors_of(job) as shapes:
        found = Overview.without_labels(space, shapes, gallery, request.morphotypes)
    save(job, unit, found)


def _merge_morphotypes(job: Job, unit: Unit) -> None:
    structure, learning = load(job, OVERVIEW, Overview).structure, job.plan.request.learning
    assert structure
    groups, view = structure.morphotypes, orientation.candidates(learning)[0]
    with descriptors_of(job) as shapes, job.writing(unit) as file:
        for number in range(unit.number, min(groups.max() + 1, MAX_CLASSES), _MERGING_UNITS):
            members = np.flatnonzero(groups == number)
            merged = prototypes_of(shapes.chain_codes, members, view, learning.seed)
            write_record(file.create_group(str(number)), merged)


EXPLORE = Work.of(OVERVIEW.stage, "morphotypes, odd shapes, the map and what to label", [_explore])
MORPHOTYPES = Work.of(
    "morphotypes", "merging each morphotype into prototypes", [_merge_morphotypes] * _MERGING_UNITS
)
