"""The shapes in a list of files, and their bytes."""

import posixpath
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace

from shapeyard.datasets.decode import picture_in
from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.datasets.forms.arrays import ArrayFile, Stored, labels_for
from shapeyard.datasets.forms.holder import Holder
from shapeyard.datasets.forms.kinds import Kind, is_plain_image, kind_of, open_holder
from shapeyard.datasets.images.regions import Regions, regions_of
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.payload import Form, pack, pack_mask
from shapeyard.datasets.sources.file import File, split_name
from shapeyard.errors import UnusableShapeError


class Contents:
    """Keeps one file open at a time, so reading is quickest in the order of `entries`."""

    def __init__(self, files: list[File], stack: ExitStack, *, labelled: bool) -> None:
        self.files = files
        self.entries: list[Entry] = []
        self.skipped: list[Skipped] = []
        self.tables: list[File] = []
        self.kinds: list[Kind | None] = [None] * len(files)
        self._labelled = labelled
        self._stack = stack.enter_context(ExitStack())
        self._holder: tuple[int, Holder] | None = None
        self._regions: tuple[tuple[int, int], Regions | None] | None = None
        # Arrays of one axis by folder, which may label a stack in a file beside them.
        self._lists: dict[str, list[int]] = defaultdict(list)
        for number, file in enumerate(files):
            try:
                self._list(number, file)
            except UnusableShapeError as error:
                self.skipped.append(Skipped(file.name, "", str(error)))
        if labelled and self._lists:
            self._label_stacks()

    def _list(self, number: int, file: File) -> None:
        if is_plain_image(file):
            self.kinds[number] = Kind.IMAGE
            self.entries.append(Entry(file.name, file=number))
            return
        with blaming_the_file("unreadable file"):
            kind = self.kinds[number] = kind_of(file)
            if kind is Kind.TABLE:
                self.tables.append(file)
                return
            holder, found = self._open(number), len(self.entries) + len(self.skipped)
            for position, part in enumerate(holder.parts()):
                if part.fault:
                    self.skipped.append(Skipped(file.name, part.item, part.fault))
                    continue
                label = part.label if self._labelled else None
                image = part.image and f"{file.name}#{part.image}"
                self.entries.append(
                    Entry(file.name, part.item, label, None, image, number, position)
                )
        if found == len(self.entries) + len(self.skipped):
            if not (self._labelled and isinstance(holder, ArrayFile) and holder.lists):
                raise UnusableShapeError("it holds no shapes")
            self._lists[split_name(file.name)[0]].append(number)

    def _label_stacks(self) -> None:
        """From ``labels.npy`` beside ``masks.npy``."""
        stacks: dict[int, list[int]] = defaultdict(list)
        for position, entry in enumerate(self.entries):
            if self.kinds[entry.file] is Kind.ARRAYS and entry.item and entry.label is None:
                stacks[entry.file].append(position)
        for number, positions in stacks.items():
            folder, stem, _ = split_name(self.files[number].name)
            with ExitStack() as stack:
                lists: list[Stored] = []
                for other in self._lists[folder]:
                    lists += ArrayFile(self.files[other], stack).lists
                labels = labels_for(stem, len(positions), lists) or []
            for position, label in zip(positions, labels, strict=False):
                self.entries[position] = replace(self.entries[position], label=label)

    def _open(self, number: int) -> Holder:
        if not self._holder or self._holder[0] != number:
            self._holder = None
            self._stack.close()
            kind = self.kinds[number] or Kind.IMAGE
            self._holder = number, open_holder(self.files[number], kind, self._stack)
        return self._holder[1]

    def payload(self, entry: Entry) -> bytes:
        """Never raises for a bad file: its cause travels in the payload."""
        try:
            with blaming_the_file("unreadable file"):
                if entry.region is None:
                    return self._open(entry.file).payload(entry.part)
                if not (regions := self.regions(entry)):
                    raise UnusableShapeError("the file changed while it was read")
                return pack_mask(*regions.cut_out(entry.region))
        except UnusableShapeError as error:
            return pack(Form.FAULT, str(error).encode(errors="replace"))

    def regions(self, entry: Entry) -> Regions | None:
        """The picture that an entry is, or is a region of, read as a label image."""
        if not self._regions or self._regions[0] != (entry.file, entry.part):
            self._regions = None
            picture = picture_in(self.payload(replace(entry, region=None)))
            self._regions = (entry.file, entry.part), regions_of(picture) if picture else None
        return self._regions[1]


def region_entry(entry: Entry, value: int) -> Entry:
    item = posixpath.join(entry.item, str(value))
    return replace(entry, item=item, image=f"{entry.source}#{entry.item}", region=value)
