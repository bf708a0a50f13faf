"""Turning a request into a job in a store, by either route."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import ValidationError

from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.parameters import Extraction, Learning
from shapeyard.progress import Progress
from shapeyard.storage.atomic import naming_a_full_disk
from shapeyard.storage.store import Store
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Request

PathLike = str | os.PathLike[str]


def request_from(dataset: PathLike | Sequence[PathLike], **options: Any) -> Request:
    """Return the request that options state, which are named as on the command line."""
    paths = [dataset] if isinstance(dataset, str | os.PathLike) else dataset
    if isinstance(methods := options.pop("methods", None), str):
        methods = [methods]
    if methods is not None:
        options["methods"] = [name.strip() for names in methods for name in names.split(",")]
    for part, model in (("reading", Reading), ("extraction", Extraction), ("learning", Learning)):
        options.setdefault(part, {n: options.pop(n) for n in model.model_fields if n in options})
    try:
        return Request.model_validate({"dataset": [os.fspath(path) for path in paths], **options})
    except ValidationError as error:
        first = error.errors()[0]
        name = [part for part in first["loc"] if isinstance(part, str)][-1]
        unknown = first["type"] == "extra_forbidden"
        reason = "no such option" if unknown else first["msg"].removeprefix("Value error, ")
        raise ShapeyardError(f"{name}: {reason}") from None


def submit_to(store: Store, job_id: str, request: Request, progress: Progress) -> Job:
    """Pack the request's inputs into a store, as a job that is whole or absent."""
    from shapeyard.tasks.pipeline.prepare import prepare  # `status` must not wait for NumPy.

    with naming_a_full_disk(), Draft(store, job_id) as draft:
        return draft.commit(prepare(request, draft, partial(progress, "pack")))
