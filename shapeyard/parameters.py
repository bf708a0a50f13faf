"""Every setting that changes a result. The command line makes its options from these fields."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Merge(StrEnum):
    ALIGNED = "aligned"
    REGULARITY = "regularity"


class Orientation(StrEnum):
    AUTO = "auto"
    INVARIANT = "invariant"
    #: Turning a shape keeps its class, but mirroring it may not.
    HANDED = "handed"
    UPRIGHT = "upright"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Extraction(Settings):
    """How a mask becomes skeleton paths."""

    vertices: int = Field(
        14, ge=3, le=64, description="Vertices that discrete curve evolution keeps."
    )
    samples: int = Field(50, ge=2, le=1000, description="Radii along each skeleton path (M).")


class Learning(Settings):
    """How described shapes become classifiers."""

    orientation: Orientation = Field(
        Orientation.AUTO,
        description="invariant ignores turning and mirroring, handed only turning, and upright "
        "neither. auto chooses by cross-validation.",
    )
    use_size: bool = Field(False, description="Let size in pixels count (combined).")
    alpha: float = Field(
        0.005, gt=0, description="Variance of the path likelihood (skeleton-paths)."
    )
    length_weight: float = Field(
        0.0, ge=0, description="Weight of path length as one more term; 0 is the paper's distance."
    )
    merge: Merge = Field(Merge.ALIGNED, description="How prototypes are merged.")
    compression: float | None = Field(
        None, ge=0, lt=1, description="Fewer prototypes: 0.9 keeps one for ten shapes."
    )
    tolerance: float = Field(
        0.5, ge=0, le=1, description="The share of the edit cost that a regularity merge fuses (T)."
    )
    persistence: float = Field(
        0.1, ge=0, le=1, description="The most unknown directions that a regularity merge adds (P)."
    )
    unknown_cost: float = Field(
        0.5, ge=0, le=2, description='Cost of matching "?" when classifying (regularity).'
    )
    columns: tuple[str, ...] = Field(
        (),
        description="Columns of the label table, such as length_cm,age, that count as evidence "
        "beside the shape (combined).",
    )
    split_copies: bool = Field(
        False,
        description="Allow copies of a shape in both training and testing, "
        "as published protocols do.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seed of every split and sample.")

    @field_validator("columns", mode="before")
    @classmethod
    def _split_at_commas(cls, columns: object) -> object:
        names = columns.split(",") if isinstance(columns, str) else columns
        if not isinstance(names, list | tuple):
            return columns
        return tuple(dict.fromkeys(filter(None, (str(name).strip() for name in names))))
