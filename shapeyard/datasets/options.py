"""What a user may say about how to read a dataset, and what listing it settles for decoding."""

import re
from enum import StrEnum
from pathlib import Path

from pydantic import Field, field_validator

from shapeyard.datasets.objects.options import Cutting, Objects
from shapeyard.parameters import Settings

#: In the order of Shapeyard's own directions 0 to 7.
COMPASS = ("e", "ne", "n", "nw", "w", "sw", "s", "se")


class Foreground(StrEnum):
    AUTO = "auto"
    LIGHT = "light"
    DARK = "dark"


class LabelSource(StrEnum):
    AUTO = "auto"
    FOLDERS = "folders"
    NAMES = "names"
    VALUES = "values"
    NONE = "none"


class Instances(StrEnum):
    AUTO = "auto"
    YES = "yes"
    NO = "no"


class ShapesFrom(StrEnum):
    AUTO = "auto"
    IMAGES = "images"
    OUTLINES = "outlines"
    ALL = "all"


class YAxis(StrEnum):
    AUTO = "auto"
    UP = "up"
    DOWN = "down"


class Coordinates(StrEnum):
    AUTO = "auto"
    PLANAR = "planar"
    DEGREES = "degrees"


class Reading(Cutting):
    """How a user's files become labelled shapes."""

    labels: Path | None = Field(None, description="A table or spreadsheet of names and labels.")
    name_column: str | None = Field(None, description="The column that names the files or shapes.")
    label_column: str | None = Field(None, description="The column or property of labels.")
    groups: str | None = Field(
        None,
        description="The column or property, such as a specimen or a writer, "
        "whose shapes are never divided between training and testing.",
    )
    labels_from: LabelSource = Field(
        LabelSource.AUTO,
        description="Take labels from folders, file names or masks' pixel values, or use none.",
    )
    label_pattern: str | None = Field(
        None,
        description="A regular expression whose first group is the label. "
        "It is tried on each file's name, on its path, and on the shape's own name.",
    )
    shapes_from: ShapesFrom = Field(
        ShapesFrom.AUTO, description="What to read where a set holds both images and outlines."
    )
    foreground: Foreground = Field(
        Foreground.AUTO, description="Whether shapes are lighter or darker than their ground."
    )
    instances: Instances = Field(
        Instances.AUTO, description="Whether images hold one shape for each pixel value."
    )
    y_axis: YAxis = Field(
        YAxis.AUTO,
        description="Which way y points in outlines. "
        "auto: down in QuPath, LabelMe, YOLO and ImageJ files, and up in all others.",
    )
    coordinates: Coordinates = Field(
        Coordinates.AUTO, description="Whether outlines are planar, or in longitude and latitude."
    )
    chain_numbering: str | None = Field(
        None,
        description="Direction 0 of chain-code files and the way they count, "
        "such as e-ccw (Freeman's) or nw-cw.",
    )

    @property
    def names_labels(self) -> bool:
        """Whether the user says where the labels are, or that there are none."""
        named = self.labels or self.label_column or self.label_pattern
        return bool(named) or self.labels_from is not LabelSource.AUTO

    @field_validator("label_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @field_validator("chain_numbering")
    @classmethod
    def _known_numbering(cls, numbering: str | None) -> str | None:
        if numbering and not re.fullmatch(f"({'|'.join(COMPASS)})-c?cw", numbering.lower()):
            raise ValueError("give a compass point and cw or ccw, such as e-ccw or nw-cw")
        return numbering and numbering.lower()


class Decoding(Settings):
    """All that decoding one shape needs to know of its set."""

    #: As the user forced it.
    foreground: Foreground = Foreground.AUTO
    #: For images that are ambiguous alone; AUTO where the set has no usual polarity.
    usual_foreground: Foreground = Foreground.AUTO
    #: Whether the set's images are cropped to the ink, which helps where polarities are mixed.
    cropped: bool = False
    #: Whether an instance label image is one shape, as the user may ask.
    merge_instances: bool = False
    #: None where the set holds no chain codes.
    chain_numbering: str | None = None
    #: As the user forced them for outlines.
    y_axis: YAxis = YAxis.AUTO
    coordinates: Coordinates = Coordinates.AUTO
    cutting: Cutting = Cutting()
    #: What settles the images that may hold one shape in pieces, or several objects: whether the
    #: set's shapes are often in pieces, and whether most of its images hold several objects.
    in_pieces: bool = False
    sheets: bool = False

    @property
    def splits_images(self) -> bool:
        """Whether the set's images are expected to give several shapes each."""
        objects = self.cutting.objects
        is_implied = objects is Objects.AUTO and bool(self.sheets or self.cutting.separate)
        return objects is Objects.EACH or is_implied

    def for_one_shape(self) -> Decoding:
        """Return the settings for a caller that needs one answer for each input.

        Where images were cut into objects, that is an image's largest object.
        """
        is_cut = self.splits_images or self.cutting.objects is Objects.LARGEST
        objects = Objects.LARGEST if is_cut else Objects.ONE
        cutting = self.cutting.model_copy(update={"objects": objects})
        return self.model_copy(update={"cutting": cutting})


class SetPart(StrEnum):
    TRAINING = "train"
    VALIDATION = "val"
    TEST = "test"


class Split(Settings):
    """How a job keeps a set's own parts. The model learns from the training part only."""

    #: The property that names each shape's part.
    heading: str
    #: The part that is scored.
    tested: SetPart


class EvidenceColumns(Settings):
    """Where a set has the columns that count as evidence, and how their cells are written."""

    headings: tuple[str, ...] = ()
    #: For each column, what a comma stands for: "." or "" in numbers, and "," in words.
    commas: tuple[str, ...] = ()
    #: Of the longest cell, in bytes. Batches are appended to one column of that width.
    width: int = 1
