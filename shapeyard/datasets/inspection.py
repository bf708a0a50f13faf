"""How a dataset will be read, without running a job on it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from shapeyard.datasets.dataset import Dataset
from shapeyard.datasets.decode import decode_all
from shapeyard.datasets.entry import Content, Entry, Skipped
from shapeyard.datasets.files.file import natural_key
from shapeyard.datasets.objects.cutting import Cut
from shapeyard.datasets.objects.naming import entries_of
from shapeyard.datasets.objects.tally import notes_on, tally_of
from shapeyard.datasets.sampling import for_at_most, spread
from shapeyard.errors import UnusableShapeError

#: Decoding stops after this long, or after that long where only it can count the shapes.
_SECONDS, _SECONDS_FOR_SHEETS = 10, 120


@dataclass(frozen=True)
class Inspection:
    """What `shapeyard inspect` prints."""

    #: Not counting those found unusable. An image that was not decoded counts as one.
    shapes: int
    classes: dict[str, int]
    unlabelled: int
    groups: int
    polarity: str | None
    chain_numbering: str | None
    notes: list[str]
    #: How many of the listed inputs were decoded. More of the others may turn out unusable.
    listed: int
    decoded: int
    skipped: list[Skipped]


def cuts_of(dataset: Dataset, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Cut | str]]:
    """Yield each entry with its shapes, or with the cause of its having none."""
    for entry in entries:
        (payload,) = dataset.payloads([entry])
        try:
            yield entry, decode_all(payload, dataset.decoding)
        except UnusableShapeError as error:
            yield entry, str(error)


def every_shape(dataset: Dataset, sample: int) -> Iterator[Entry]:
    """Yield an entry for each shape. Images are cut if they are sheets, or at most ``sample``."""
    is_cut = dataset.decoding.splits_images or len(dataset.entries) <= sample
    for entry in dataset.entries:
        if is_cut and entry.content is Content.PIXELS:
            ((_, found),) = cuts_of(dataset, [entry])
            yield from [entry] if isinstance(found, str) else entries_of(entry, found.shapes)
        else:
            yield entry


def inspect_dataset(dataset: Dataset, sample: int) -> Inspection:
    """Decode at most ``sample`` of a set's inputs, and count its shapes and classes."""
    sizes = Counter(entry.label for entry in dataset.entries)
    groups = {entry.group for entry in dataset.entries}
    tally: Counter[str] = Counter()
    failures, decoded = [], 0
    seconds = _SECONDS_FOR_SHEETS if dataset.decoding.splits_images else _SECONDS
    for entry, found in for_at_most(seconds, cuts_of(dataset, spread(dataset.entries, sample))):
        decoded += 1
        sizes[entry.label] -= 1
        if isinstance(found, str):
            failures.append(Skipped(entry.source, entry.item, found))
            continue
        tally.update(tally_of(found))
        for shape in entries_of(entry, found.shapes):
            sizes[shape.label] += 1
            groups.add(shape.group)
    sizes = +sizes
    return Inspection(
        shapes=sizes.total(),
        classes={label: sizes[label] for label in sorted(filter(None, sizes), key=natural_key)},
        unlabelled=sizes[None],
        groups=len(groups - {None}),
        polarity=dataset.polarity,
        chain_numbering=dataset.decoding.chain_numbering,
        notes=[*dataset.notes, *notes_on(tally)],
        listed=len(dataset.entries),
        decoded=decoded,
        skipped=[*dataset.skipped, *failures],
    )
