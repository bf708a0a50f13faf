"""The shapes in a list of files, and their bytes."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from shapeyard.datasets.decode import raster_in
from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.datasets.files.file import ChangedFileError, File
from shapeyard.datasets.files.listing import Listing
from shapeyard.datasets.formats.arrays import ArrayFile
from shapeyard.datasets.formats.image_files import ImageFile
from shapeyard.datasets.formats.source import ShapeSource
from shapeyard.datasets.layout.roles import Reader, Roles, read_image
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import Reading
from shapeyard.datasets.outlines.polygons import Axes
from shapeyard.datasets.payload import Form, pack, pack_mask
from shapeyard.datasets.pixels.label_images import LabelImage, Likeness, as_label_image
from shapeyard.datasets.pixels.regions import regions_of
from shapeyard.errors import UnusableShapeError


class Contents:
    """The result of the second step. Later steps change its entries in place.

    It keeps one file open at a time, so reading is quickest in the order of `entries`.

    Parameters
    ----------
    listing : Listing
        The files.
    reading : Reading
        The user's options.
    stack : ExitStack
        Closes the file that is left open.
    labelled : bool
        Whether the files are one set, with labels. Otherwise they are unrelated inputs.
    """

    def __init__(
        self, listing: Listing, reading: Reading, stack: ExitStack, *, labelled: bool
    ) -> None:
        self.files, self.roots, self.labelled = listing.files, listing.roots, labelled
        #: The unrelated inputs that were named one by one. Each of them gets an answer.
        self.named = set() if labelled else listing.named
        self.entries: list[Entry] = []
        self.skipped: list[Skipped] = list(listing.skipped)
        #: The tables not yet put to use, and the files of arrays that may be labels.
        self.tables: list[File] = []
        self.label_arrays: list[File] = []
        #: Why a table will be skipped if it stays unused, where there is more to say.
        self.unused_causes: dict[str, str] = {}
        #: For each file, the name of its format, and what its coordinates mean.
        self.formats: list[str] = [""] * len(self.files)
        self.axes: dict[int, Axes] = {}
        self._roles = Roles(self.files, reading)
        self.exports = self._roles.exports
        #: The images that are not read, since their shapes are in other files.
        self.photographs = self.exports.left_out - self.named
        self._readers: list[Reader | None] = [None] * len(self.files)
        self._stack = stack.enter_context(ExitStack())
        self._source: tuple[int, ShapeSource] | None = None
        self._label_image: tuple[tuple[int, int], LabelImage | None] | None = None
        for number, file in enumerate(self.files):
            try:
                if file.name not in self.photographs:
                    self._list(number, file)
            except UnusableShapeError as error:
                self.skipped.append(Skipped(file.name, "", str(error)))
                if labelled:
                    file.check_unchanged()

    def _list(self, number: int, file: File) -> None:
        alias = self.exports.aliases.get(file.name)
        if self._roles.is_plain_image(file):
            self._readers[number], self.formats[number] = read_image, ImageFile.format
            self.entries.append(Entry(file.name, file=number, alias=alias))
            return
        with blaming_the_file("unreadable file"):
            if self._roles.is_companion(file):
                return
            self._readers[number] = self._roles.reader_of(file)
            if not self._readers[number]:
                self.tables.append(file)
                return
            source, found = self._open(number), len(self.entries) + len(self.skipped)
            self.formats[number] = source.format
            for position, shape in enumerate(source.shapes()):
                if shape.fault:
                    self.skipped.append(Skipped(file.name, shape.item, shape.fault))
                    continue
                image = shape.image and f"{file.name}#{shape.image}"
                self.entries.append(
                    Entry(
                        file.name, shape.item, shape.label, None, image, number, position, None,
                        shape.content, shape.alias or alias, shape.properties,
                    )
                )  # fmt: skip
                if shape.axes:
                    self.axes.setdefault(number, shape.axes)
        if found == len(self.entries) + len(self.skipped):
            if file.name in self.named or not (isinstance(source, ArrayFile) and source.lists):
                raise UnusableShapeError("it holds no shapes")
            self.label_arrays.append(file)

    def _open(self, number: int) -> ShapeSource:
        if not self._source or self._source[0] != number:
            self._source = None
            self._stack.close()
            reader = self._readers[number]
            assert reader
            self._source = number, reader(self.files[number], self._stack)
        return self._source[1]

    def payload(self, entry: Entry) -> bytes:
        """Return a shape's bytes. For a bad file, the cause travels in the payload."""
        try:
            try:
                with blaming_the_file("unreadable file"):
                    if entry.region is None:
                        return self._open(entry.file).payload(entry.position)
                    found = self.label_image(entry)
                    assert found
                    regions = found.regions
                    return pack_mask(*regions.cut_out(entry.region), regions.values.shape)
            finally:
                self.files[entry.file].check_unchanged()
        except (UnusableShapeError, ChangedFileError) as error:
            # A set that changes may pair labels with other shapes. Unrelated inputs cannot.
            if self.labelled and isinstance(error, ChangedFileError):
                raise
            return pack(Form.FAULT, str(error).encode(errors="replace"))

    def label_image(self, entry: Entry) -> LabelImage | None:
        """Return the regions of the picture that an entry is or lies in, if it has any."""
        if not self._label_image or self._label_image[0] != (entry.file, entry.position):
            self._label_image = found = None
            if raster := raster_in(self.payload(replace(entry, region=None))):
                found = as_label_image(raster)
                if not found and (regions := regions_of(raster)):
                    found = LabelImage(regions, Likeness.UNLIKE)
            self._label_image = (entry.file, entry.position), found
        return self._label_image[1]

    def set_aside(self, sources: set[str], cause: str) -> None:
        """Skip whole files."""
        self.skipped += [Skipped(source, "", cause) for source in sources]
        self.remove(sources)

    def remove(self, sources: set[str]) -> None:
        if sources:
            self.entries[:] = [entry for entry in self.entries if entry.source not in sources]

    def account(self) -> list[str]:
        """Say in sentences which files hold the shapes."""
        counts = Counter(self.formats[file] for file in {entry.file for entry in self.entries})
        formats = ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items()))
        tools = "".join(f"; {tool}" for tool in dict.fromkeys(self.exports.tools))
        notes = [f"Files read: {formats}{tools}."] if formats else []
        if self.photographs:
            notes.append(
                "Images that lie beside their annotations or masks, and are not read: "
                f"{len(self.photographs):,}, such as {min(self.photographs)}."
            )
        return notes
