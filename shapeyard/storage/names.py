"""What a stored shape is called, and what the user said about it."""

from dataclasses import dataclass
from typing import Annotated

from shapeyard.columns import Table
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class Names(Table):
    """An empty label or group means that the shape has none."""

    source: Annotated[Array, "text[shapes]"]
    item: Annotated[Array, "text[shapes]"]
    label: Annotated[Array, "text[shapes]"]
    group: Annotated[Array, "text[shapes]"]
    #: The picture that the shape shares with others, or empty where it had one to itself.
    image: Annotated[Array, "text[shapes]"]
