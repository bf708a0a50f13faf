"""The command that trains on a job's stored shapes with the corrections from its review page."""

import shlex

from shapeyard.datasets.labels.parts import AUTO
from shapeyard.tasks.plan import Request


def retraining_command(request: Request) -> str:
    """Return it as it is run in the result's folder, with the job's settings of learning."""
    words = ["shapeyard", "run", "shapes.h5", "--corrections", "corrections.csv", "--out", "next"]
    words += ["--split", request.split] * (request.split != AUTO)
    for part in (request.extraction, request.learning):
        for name, value in part.model_dump(mode="json", exclude_defaults=True).items():
            text = ",".join(value) if isinstance(value, list) else str(value)
            words += ["--" + name.replace("_", "-"), *[text] * (value is not True)]
    return shlex.join(words)
