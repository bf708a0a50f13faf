"""The packed inputs of a job."""

from dataclasses import dataclass

from shapeyard.columns import Table
from shapeyard.ragged import Array, Ragged
from shapeyard.storage.names import Names


@dataclass(frozen=True, eq=False)
class Skips(Table):
    source: Array
    item: Array
    cause: Array


@dataclass(frozen=True, eq=False)
class Batch:
    #: The position of the first payload in the dataset.
    first: int
    names: Names
    payloads: Ragged
