"""How a dataset will be read, without running a job on it."""

from collections import Counter
from dataclasses import dataclass

from shapeyard.datasets.dataset import Dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.entry import Skipped
from shapeyard.datasets.files.file import natural_key
from shapeyard.datasets.sampling import for_at_most, spread
from shapeyard.errors import UnusableShapeError

#: Decoding stops after this long.
_SECONDS = 10


@dataclass(frozen=True)
class Inspection:
    #: Not counting those found unusable.
    shapes: int
    classes: dict[str, int]
    unlabelled: int
    groups: int
    polarity: str | None
    chain_numbering: str | None
    notes: list[str]
    #: How many of the listed shapes were decoded. More of the others may turn out unusable.
    listed: int
    decoded: int
    skipped: list[Skipped]


def inspect_dataset(dataset: Dataset, sample: int) -> Inspection:
    failures, decoded = {}, 0
    chosen = spread(dataset.entries, sample)
    for entry, payload in for_at_most(_SECONDS, zip(chosen, dataset.payloads(chosen), strict=True)):
        decoded += 1
        try:
            decode(payload, dataset.decoding)
        except UnusableShapeError as error:
            failures[entry] = Skipped(entry.source, entry.item, str(error))
    sizes = Counter(entry.label for entry in dataset.entries)
    sizes -= Counter(entry.label for entry in failures)
    return Inspection(
        shapes=sizes.total(),
        classes={label: sizes[label] for label in sorted(filter(None, sizes), key=natural_key)},
        unlabelled=sizes[None],
        groups=len({entry.group for entry in dataset.entries} - {None}),
        polarity=dataset.polarity,
        chain_numbering=dataset.decoding.chain_numbering,
        notes=dataset.notes,
        listed=len(dataset.entries),
        decoded=decoded,
        skipped=[*dataset.skipped, *failures.values()],
    )
