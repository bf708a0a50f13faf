"""`shapes.h5` as a dataset: alone, with others, or beside files that are yet to be described."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import batched, groupby
from pathlib import Path

from shapeyard import texts
from shapeyard.datasets.entry import Content, Entry
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array
from shapeyard.storage.shapes import ShapeFile, is_shapes_file, open_shapes

_BATCH = 256


@dataclass(frozen=True, eq=False)
class StoredShapes:
    """Some rows of a shapes file."""

    descriptors: Descriptors
    #: The names of the descriptors that the file holds as they would be computed now.
    usable: Array

    def completed(self, extraction: Extraction, needs: Collection[Descriptor]) -> Descriptors:
        """Return what describing the shapes would give. What is missing comes from the outlines."""
        usable = set(map(Descriptor, texts.decode(self.usable)))
        return self.descriptors.keeping(needs).completed(extraction, set(needs) - usable)


@dataclass(frozen=True)
class StoredSets:
    """The open shapes files of a dataset. An entry's ``file`` and ``position`` lead into them."""

    files: list[ShapeFile]
    entries: list[Entry]
    #: The dataset's paths that are no shapes files.
    other_paths: list[str]
    notes: list[str]

    def batches(
        self, entries: Iterable[Entry], extraction: Extraction, size: int
    ) -> Iterator[tuple[list[Entry], StoredShapes]]:
        """Yield up to ``size`` entries of one file at a time, with what is stored of them."""
        for number, of_file in groupby(entries, lambda entry: entry.file):
            file = self.files[number]
            # Other settings give other paths, and other features and measures with them.
            is_alike = file.extraction == extraction
            usable = texts.encode(sorted(file.current & {*(Descriptor if is_alike else ())}))
            for some in map(list, batched(of_file, size, strict=False)):
                yield some, StoredShapes(file.descriptors.take([e.position for e in some]), usable)

    def described(
        self, extraction: Extraction, needs: Collection[Descriptor]
    ) -> Iterator[tuple[list[Entry], list[str | None], Descriptors]]:
        """Yield batches of all the shapes, as `describe_dataset` does for files."""
        for entries, shapes in self.batches(self.entries, extraction, _BATCH):
            yield entries, [None] * len(entries), shapes.completed(extraction, needs)


def open_stored_sets(paths: Sequence[str], stack: ExitStack) -> StoredSets:
    """Open those of the paths that are shapes files.

    A shape that several hold under one name counts once, with the last label that it has.
    Different shapes under one name are told apart by the name of the later file's folder.
    """
    stored = list(dict.fromkeys(filter(is_shapes_file, paths)))
    files = [stack.enter_context(open_shapes(path)) for path in stored]
    found: dict[tuple[str, str], Entry] = {}
    digests, repeated, notes = [file.descriptors.digests[:] for file in files], 0, []
    for number, (path, file) in enumerate(zip(stored, files, strict=True)):
        new, different = [], False
        for entry in _entries(file, number):
            old = found.get((entry.source, entry.item))
            if old and digests[old.file][old.position] == digests[number][entry.position]:
                found[old.source, old.item] = old.marked(
                    entry.label or old.label, entry.group or old.group
                )
                repeated += 1
            else:
                new.append(entry)
                different |= bool(old)
        if different:
            new, note = apart_from(list(found.values()), new, Path(path).resolve().parent.name)
            notes += note
        found |= {(entry.source, entry.item): entry for entry in new}
    if stored:
        notes.insert(0, f"Stored shapes: {len(found):,}, from {len(stored):,} shapes.h5.")
    if repeated:
        notes.append(f"Shapes that several of them hold, and that count once: {repeated:,}.")
    return StoredSets(files, list(found.values()), [p for p in paths if p not in stored], notes)


def apart_from(old: list[Entry], new: list[Entry], folder: str) -> tuple[list[Entry], list[str]]:
    """Put the new entries' names under a folder if any is taken, and say so."""
    taken = {entry.source for entry in old}
    if not any(entry.source in taken for entry in new):
        return new, []
    while any(f"{folder}/{entry.source}" in taken for entry in new):
        folder += "+"
    renamed = [
        replace(
            each, source=f"{folder}/{each.source}", image=each.image and f"{folder}/{each.image}"
        )
        for each in new
    ]
    return renamed, [f"Some names occur in two of the sets, so the later's begin with {folder}/."]


def _entries(file: ShapeFile, number: int) -> list[Entry]:
    names = file.names
    columns = map(texts.decode, (names.source, names.item, names.label, names.group, names.image))
    rows = zip(*columns, file.properties, strict=True)
    return [
        Entry(
            source, item, label or None, group or None, image or None, number, position,
            content=Content.STORED, properties=properties or None,
        )
        for position, (source, item, label, group, image, properties) in enumerate(rows)
    ]  # fmt: skip
