"""How each dataset of a batch stands, and the table that compares them."""

from pathlib import Path

from pydantic import BaseModel

from shapeyard.storage.atomic import replacing
from shapeyard.storage.summary import Summary
from shapeyard.storage.tables import write_table
from shapeyard.tasks.status import Status

HEADER = ["dataset", "job", "state", "shapes", "classes", "skipped", "protocol"]


class DatasetOutcome(BaseModel):
    """How one dataset of a batch stands.

    Attributes
    ----------
    name : str
        The dataset's name in the batch.
    state : {"waiting", "packing", "queued", "running", "done", "failed", "cancelled"}
        A dataset is done once its result is in `folder`.
    job : str or None
        The id of its job, if it has one.
    status : Status or None
        The latest status of that job.
    folder : Path or None
        Where its result is.
    summary : Summary or None
        What the result's ``summary.json`` says.
    error : str or None
        Why it was refused, failed, or could not be fetched.
    """

    name: str
    state: str = "waiting"
    job: str | None = None
    status: Status | None = None
    folder: Path | None = None
    summary: Summary | None = None
    error: str | None = None


def write_comparison(path: Path, outcomes: list[DatasetOutcome]) -> None:
    """Write one row for each dataset, with each method's accuracy and its 95% interval."""
    summaries = [each.summary for each in outcomes if each.summary]
    methods = list(dict.fromkeys(method for summary in summaries for method in summary.scores))
    figures = [
        f"{name}_{m}".replace("-", "_") for m in methods for name in ("accuracy", "low", "high")
    ]

    def row(outcome: DatasetOutcome) -> list[object]:
        cells: list[object] = [outcome.name, outcome.job, outcome.state]
        if found := outcome.summary:
            cells += [found.shapes, found.classes, found.skipped, found.protocol]
            for score in map(found.scores.get, methods):
                cells += (
                    [round(x, 4) for x in (score.accuracy, *score.interval)]
                    if score
                    else [None] * 3
                )
        return [*cells, *[None] * (len(HEADER) + len(figures) - len(cells)), outcome.error]

    with replacing(path) as temporary:
        write_table(temporary, [*HEADER, *figures, "error"], map(row, outcomes))
