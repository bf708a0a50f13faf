"""The stages that find copies."""

from collections.abc import Iterable

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.copies.finding import Copies, CopySearch
from shapeyard.learning.copies.links import Links, Neighbours
from shapeyard.learning.copies.signature import magnitudes
from shapeyard.learning.neighbours import TREES
from shapeyard.storage.model_records import read_examples
from shapeyard.storage.records import read_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import MODEL, load, save
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import SetSize, Unit

_SEARCH, _COPIES = Unit("copies-signatures"), Unit("copies")
_TREE, _LINKS = "copies-tree", "copies-links"
#: One unit searches a set of up to this many shapes.
MOST_IN_ONE_UNIT = 20_000
#: Each of these units reads all the signatures.
_MOST_LINKING_UNITS = 12


def stages(size: SetSize) -> list[Work]:
    """Return the stages in their order. Each needs the one before it."""
    last = "finding copies"
    if size.shapes <= MOST_IN_ONE_UNIT:
        return [Work.of(_COPIES.stage, last, [_find_alone])]
    linking = min(size.shapes // MOST_IN_ONE_UNIT + 1, _MOST_LINKING_UNITS)
    return [
        Work.of(_SEARCH.stage, "collecting what copies are told by", [_collect]),
        Work.of(_TREE, "finding each shape's most similar others", [_search_tree] * TREES),
        Work.of(_LINKS, "aligning each shape with those", [_link] * linking),
        Work.of(_COPIES.stage, last, [_find_by_links]),
    ]


def found(job: Job) -> Copies:
    """Return the job's copies. The known shapes are those that a tested model learned from."""
    return load(job, _COPIES, Copies)


def _find_alone(job: Job, unit: Unit) -> None:
    save(job, unit, _search_of(job).copies())


def _collect(job: Job, unit: Unit) -> None:
    save(job, unit, _search_of(job))


def _search_tree(job: Job, unit: Unit) -> None:
    points = magnitudes(load(job, _SEARCH, CopySearch).signatures)
    save(job, unit, Neighbours.of(points, unit.number))


def _link(job: Job, unit: Unit) -> None:
    signatures, trees = load(job, _SEARCH, CopySearch).signatures, []
    rows = np.array_split(np.arange(len(signatures)), len(job.plan.units(_LINKS)))[unit.number]
    for tree in job.plan.units(_TREE):
        with job.reading(tree) as file:
            trees.append(read_record(file, Neighbours, lazy=True).take(rows))
    save(job, unit, Links.of(signatures, rows, trees))


def _find_by_links(job: Job, unit: Unit) -> None:
    links = Links.concatenate([load(job, each, Links) for each in job.plan.units(_LINKS)])
    save(job, unit, load(job, _SEARCH, CopySearch).copies(links))


def _search_of(job: Job) -> CopySearch:
    digests, signatures = [], []
    for shard in job.plan.units("extract"):
        with job.reading(shard) as file:
            digests.append(file["descriptors/digests"][()])
            signatures.append(file["descriptors/signatures"][()])
    return CopySearch.among(np.concatenate(digests), np.concatenate(signatures), _known_shapes(job))


def _known_shapes(job: Job) -> Iterable[Outlines]:
    plan = job.plan
    if not (plan.request.model and (plan.size.labelled or plan.size.withheld)):
        return ()
    with job.reading(MODEL) as model:
        examples = read_examples(model)
        return examples.drawings.take(np.flatnonzero(examples.names.label[:] != b""))
