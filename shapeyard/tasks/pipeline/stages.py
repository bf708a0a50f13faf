"""The pipeline as a worker sees it."""

from shapeyard.datasets.objects import warm_up as cutting
from shapeyard.learning import warm_up as learning
from shapeyard.learning.methods import BUILT_IN
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.kinds.choice import KINDS
from shapeyard.tasks.pipeline.work import Watch as Watch
from shapeyard.tasks.plan import Plan, Unit


def compute(job: Job, unit: Unit, watch: Watch) -> None:
    phases = KINDS[job.plan.kind].phases(job.plan.request, job.plan.size)
    (work,) = (each for phase in phases for each in phase if each.name == unit.stage)
    work.units[unit.number](job, unit, watch)


def warm_up(plan: Plan | None) -> None:
    """Compile or load the kernels that this plan needs, or all there are."""
    cutting.warm_up(separate=plan is None or bool(plan.decoding.cutting.separate))
    learning.warm_up(plan.request.methods if plan else tuple(BUILT_IN))
