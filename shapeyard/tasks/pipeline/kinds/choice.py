"""The kinds of job by name, and which of them answers a request."""

from shapeyard.tasks.pipeline.kinds.evaluate import Evaluate
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.pipeline.kinds.label import Label
from shapeyard.tasks.pipeline.kinds.train import Train
from shapeyard.tasks.plan import Request

KINDS: dict[str, JobKind] = {kind.name: kind() for kind in (Train, Label, Evaluate)}


def kind_for(request: Request) -> JobKind:
    return Label() if request.model else Evaluate() if request.protocol else Train()
