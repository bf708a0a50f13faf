"""The shapes in a list of files, and their bytes."""

import posixpath
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace

from shapeyard.datasets.decode import raster_in
from shapeyard.datasets.entry import Content, Entry, Skipped
from shapeyard.datasets.files.file import ChangedFileError, File, split_name
from shapeyard.datasets.formats.arrays import ArrayFile, Stored, labels_for
from shapeyard.datasets.formats.kinds import Kind, is_plain_image, kind_of, open_source
from shapeyard.datasets.formats.source import ShapeSource
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.payload import Form, pack, pack_mask
from shapeyard.datasets.pixels.label_images import as_label_image
from shapeyard.datasets.pixels.regions import Regions, regions_of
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
        self._holder: tuple[int, ShapeSource] | None = None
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
            content = {Kind.CHAINS: Content.CHAIN, Kind.COCO: Content.OUTLINE}.get(
                kind, Content.PIXELS
            )
            holder, found = self._open(number), len(self.entries) + len(self.skipped)
            for position, part in enumerate(holder.parts()):
                if part.fault:
                    self.skipped.append(Skipped(file.name, part.item, part.fault))
                    continue
                label = part.label if self._labelled else None
                image = part.image and f"{file.name}#{part.image}"
                self.entries.append(
                    Entry(file.name, part.item, label, None, image, number, position, None, content)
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

    def _open(self, number: int) -> ShapeSource:
        if not self._holder or self._holder[0] != number:
            self._holder = None
            self._stack.close()
            kind = self.kinds[number] or Kind.IMAGE
            self._holder = number, open_source(self.files[number], kind, self._stack)
        return self._holder[1]

    def payload(self, entry: Entry) -> bytes:
        """Return a shape's bytes. For a bad file, the cause travels in the payload."""
        try:
            try:
                with blaming_the_file("unreadable file"):
                    if entry.region is None:
                        return self._open(entry.file).payload(entry.position)
                    regions = self.regions(entry)
                    assert regions
                    return pack_mask(*regions.cut_out(entry.region), regions.values.shape)
            finally:
                self.files[entry.file].check_unchanged()
        except (UnusableShapeError, ChangedFileError) as error:
            if self._labelled and isinstance(error, ChangedFileError):
                raise
            return pack(Form.FAULT, str(error).encode(errors="replace"))

    def regions(self, entry: Entry) -> Regions | None:
        """The picture that an entry is, or is a region of, read as a label image."""
        if not self._regions or self._regions[0] != (entry.file, entry.position):
            self._regions = None
            raster = raster_in(self.payload(replace(entry, region=None)))
            found = raster and as_label_image(raster)
            self.is_label_image = bool(found)
            regions = found.regions if found else regions_of(raster) if raster else None
            self._regions = (entry.file, entry.position), regions
        return self._regions[1]


def region_entry(entry: Entry, value: int) -> Entry:
    item = posixpath.join(entry.item, str(value))
    image = f"{entry.source}#{entry.item}"
    return replace(entry, item=item, image=image, region=value, content=Content.REGION)
