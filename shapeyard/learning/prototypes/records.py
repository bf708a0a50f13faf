"""What the stages of prototype learning hand to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.parameters import Orientation
from shapeyard.ragged import Array, Ragged


@dataclass(frozen=True)
class Matching:
    """How contours are compared."""

    orientation: Orientation
    #: Whether cross-validation chose the orientation, rather than the user.
    chosen: bool = False
    #: The edit distance sees chain codes at ``1 / shortening`` of their length.
    shortening: int = 1


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Some prototypes, one to a row of each field.

    Attributes:
        directions: extended chain codes as float32, with NaN for "?".
        members: the rows of the shapes that each was merged from.
        variation: for each direction, the members' deviation from it, in eighths of a turn.
            The regularity merge knows only 0, and 2 for "?".
        features: what the aligned merge compares, ``(prototypes, channels, points)``.
            The regularity merge has no points.
    """

    directions: Annotated[Ragged, "float32[steps]"]
    members: Annotated[Ragged, "int64[members]"]
    variation: Annotated[Ragged, "float32[steps]"]
    features: Annotated[Array, "float32[prototypes, channels, points]"]

    def __len__(self) -> int:
        return len(self.members)

    def take(self, rows: ArrayLike) -> Self:
        rows = np.asarray(rows, np.int64)
        ragged = (self.directions, self.members, self.variation)
        directions, members, variation = (field.take(rows) for field in ragged)
        return type(self)(directions, members, variation, self.features[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Prototypes]) -> Self:
        return cls(
            Ragged.concatenate([part.directions for part in parts]),
            Ragged.concatenate([part.members for part in parts]),
            Ragged.concatenate([part.variation for part in parts]),
            np.concatenate([part.features for part in parts]),
        )
