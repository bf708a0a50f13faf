"""How long work reports its progress to a caller."""

from collections.abc import Callable

#: Is told what is going on, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


def silent(activity: str, done: int, total: int) -> None:
    """Ignore a report of progress."""
