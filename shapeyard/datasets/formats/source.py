"""What every form of file offers the dataset."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol


class ListedShape(NamedTuple):
    """One shape of a file, or one thing in it that should have been a shape."""

    item: str = ""
    label: str | None = None
    #: The picture that it was outlined in.
    image: str | None = None
    #: Why it cannot be used.
    fault: str | None = None


class ShapeSource(Protocol):
    """An open file. Its parts are numbered from 0 in the order of `parts`, faulty ones too."""

    def parts(self) -> Iterator[ListedShape]: ...

    def payload(self, part: int) -> bytes: ...
