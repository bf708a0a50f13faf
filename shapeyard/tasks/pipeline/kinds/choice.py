"""The kinds of job by name, and which of them answers a request."""

from shapeyard.errors import DatasetError
from shapeyard.tasks.pipeline.kinds.evaluate import Evaluate
from shapeyard.tasks.pipeline.kinds.explore import DESCRIBED_FOR, Explore
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.pipeline.kinds.label import Label
from shapeyard.tasks.pipeline.kinds.train import Train
from shapeyard.tasks.plan import DEFAULT_FOLDS, OWN_SPLIT_OR_FOLDS, Request, SetSize

KINDS: dict[str, JobKind] = {kind.name: kind() for kind in (Train, Label, Evaluate, Explore)}


def kind_for(request: Request) -> JobKind:
    """Return the kind that the request asks for, which decides how its set is read."""
    return Label() if request.model else Evaluate() if request.protocol else Train()


def fitted_to_set(request: Request, size: SetSize) -> tuple[JobKind, Request]:
    """Return the kind and the request once it is known what labels and parts the set has."""
    if request.protocol == OWN_SPLIT_OR_FOLDS:
        request = request.model_copy(update={"protocol": None if size.withheld else DEFAULT_FOLDS})
    kind = kind_for(request)
    if isinstance(kind, Train) and not size.labelled:
        return Explore(), request.model_copy(update={"methods": DESCRIBED_FOR})
    if request.morphotypes:
        way = "leave out --model" if request.model else "--labels-from none sets its labels aside"
        raise DatasetError(f"--morphotypes is for a set without labels; {way}")
    return kind, request
