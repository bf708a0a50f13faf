"""The pipeline as a worker sees it."""

from collections.abc import Callable

from shapeyard.learning import warm_up as learning
from shapeyard.parameters import Method
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import (
    compression,
    evaluation,
    extraction,
    publishing,
    rounds,
    training,
)
from shapeyard.tasks.pipeline.extraction import Watch as Watch
from shapeyard.tasks.plan import Plan, Unit

_STAGES: dict[str, Callable[[Job, Unit], None]] = {
    "gather": extraction.gather,
    "split": rounds.split,
    "match": training.match,
    "merge": training.merge,
    "anchor": training.anchor,
    "accumulate": training.accumulate,
    "train": training.train,
    "evaluate": evaluation.evaluate,
    "compress": compression.compress,
    "model": training.build_model,
    "label": extraction.label_batch,
    "publish": publishing.publish,
}


def compute(job: Job, unit: Unit, watch: Watch) -> None:
    if unit.stage == "extract":
        extraction.extract_batch(job, unit, watch)
    else:
        _STAGES[unit.stage](job, unit)


def warm_up(plan: Plan | None) -> None:
    """Compile what this plan needs, or all there is, so that forked processes need not."""
    learning.warm_up(plan.request.methods if plan else tuple(Method))
