"""`summary.json`: what a job found, in a few numbers."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from shapeyard.parameters import Extraction, Learning


class Confusion(BaseModel):
    """How many shapes of one class were taken for another."""

    given_label: str
    label: str
    shapes: int


class Mistake(BaseModel):
    """A tested shape that the default method got wrong."""

    source: str
    item: str
    given_label: str
    label: str
    confidence: float


class Score(BaseModel):
    """One method's result under the job's protocol."""

    accuracy: float
    correct: int
    total: int
    balanced_accuracy: float
    #: Wilson's 95% interval. A shape that is tested in several rounds counts once.
    interval: tuple[float, float]
    calibration_error: float
    #: For prototypes, the share of the training contours that was merged away.
    compression: float | None = None
    uncompressed_accuracy: float | None = None
    notes: list[str] = []
    #: The 100 commonest.
    confusions: list[Confusion] = []


class Summary(BaseModel):
    """Fields are only ever added, each with a default, so that every earlier file still reads."""

    name: str
    #: The kind of job: train, label, evaluate or explore.
    kind: str
    shapes: int
    skipped: int
    classes: int
    #: Shapes that came without a label, or all of them where a given model labels the set.
    labelled_by_model: int = 0
    unfamiliar: int = 0
    #: Shapes that are copies of an earlier one.
    duplicates: int = 0
    doubtful_labels: int = 0
    #: How many groups a set without labels was cut into.
    morphotypes: int = 0
    #: How many shapes have a rank in the column `ask`.
    asked: int = 0
    #: Test shapes that are left out of the scores, since the model lacks their class.
    of_unknown_classes: int = 0
    #: Test shapes that are left out of the scores, since they are copies of training shapes.
    copies_of_training: int = 0
    #: In words. None where no accuracy could be measured.
    protocol: str | None = None
    #: Whether shapes were tested by a model that had seen their copy or their image.
    optimistic: bool = False
    #: The default method first.
    scores: dict[str, Score] = {}
    #: The 100 surest.
    mistakes: list[Mistake] = []
    notes: list[str] = []
    #: Of the model.h5 that labelled the set.
    model_sha256: str | None = None
    extraction: Extraction
    learning: Learning

    @classmethod
    def of(cls, result: Path) -> Self:
        return cls.model_validate_json((result / "summary.json").read_bytes())
