"""Users' files as a list of labelled shapes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shapeyard.datasets.contents import Contents, region_entry
from shapeyard.datasets.decode import decode, raster_in
from shapeyard.datasets.entry import Content, Entry, Skipped
from shapeyard.datasets.files.file import natural_key
from shapeyard.datasets.files.listing import list_dataset, list_inputs
from shapeyard.datasets.files.path_list import paths_listed_in
from shapeyard.datasets.formats.kinds import Kind
from shapeyard.datasets.formats.numbering import tell_numbering
from shapeyard.datasets.labels.labelling import Labelling, label
from shapeyard.datasets.labels.photographs import photographs
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import Decoding, Instances, Reading
from shapeyard.datasets.payload import unpack
from shapeyard.datasets.pixels import survey
from shapeyard.datasets.pixels.label_images import is_numbered
from shapeyard.datasets.sampling import SAMPLE_SIZE, for_at_most, spread
from shapeyard.errors import DatasetError, UnusableShapeError

__all__ = ["Dataset", "Entry", "Skipped", "open_dataset"]
_UNUSED_TEXT = "text that gave no labels for these files, and holds no chain codes"
_DEFAULTS = Reading()


@dataclass
class Dataset:
    """A listed dataset. Use it in a ``with`` block, which closes its archives."""

    #: In natural order (x2 before x10), the same on every machine.
    entries: list[Entry]
    #: What is known to be unusable without decoding it.
    skipped: list[Skipped]
    decoding: Decoding
    #: How the set was read, in sentences.
    notes: list[str]
    #: "light", "dark", "mixed", or None where no shape comes from light and dark pixels.
    polarity: str | None
    _contents: Contents
    _stack: ExitStack

    def payloads(self, entries: Iterable[Entry]) -> Iterator[bytes]:
        """Self-contained bytes for `decode`, which is also where a bad file raises its error."""
        return map(self._contents.payload, entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def open_dataset(
    paths: Sequence[str | Path],
    reading: Reading = _DEFAULTS,
    *,
    labelled: bool = True,
    trained_on: Decoding | None = None,
) -> Dataset:
    """List the shapes in folders, archives and files.

    With ``labelled``, the paths are one set: sources are named from its root, labels are looked
    for, and a set with nothing usable raises `DatasetError`. Without, sources are named as given,
    and a path that fails is only skipped. ``trained_on`` is a model's memory of its set, for
    inputs that are ambiguous alone.
    """
    given, trained = [os.fspath(path) for path in paths], trained_on or Decoding()
    if not given:
        raise DatasetError("no dataset was named")
    with ExitStack() as stack:
        named = paths_listed_in(given, with_list=labelled)
        listing = (list_dataset if labelled else list_inputs)(named, stack)
        contents = Contents(listing.files, stack, labelled=labelled)
        found = Labelling(contents.entries, contents.skipped, contents.tables)
        found.skipped[:0] = listing.skipped
        found.notes += listing.notes
        if labelled:
            _leave_out_photographs(contents, found)
        pictures = survey.survey_of(
            [e for e in found.entries if e.content is Content.PIXELS],
            lambda entry: raster_in(contents.payload(entry)),
        )
        asked = reading.instances is Instances.YES
        if asked or (pictures.found_instances and not survey.merges_instances(reading, trained)):
            found.entries[:] = split_instances(contents, found.entries, asked)
            found.notes.append("Instances: one shape for each pixel value of a label image.")
        if labelled and found.entries:
            label(found, reading)
        found.skipped += [Skipped(table.name, "", _UNUSED_TEXT) for table in found.tables]
        numbering = reading.chain_numbering or chain_numbering(
            contents, found.entries, trained.chain_numbering
        )
        decoding = survey.settle(pictures, reading, numbering, trained)
        found.notes += filter(None, [survey.polarity_note(pictures, decoding)])
        if has_chains := any(contents.kinds[entry.file] is Kind.CHAINS for entry in found.entries):
            how = "as asked" if reading.chain_numbering else "told from how the chains close"
            found.notes.append(f"Chain numbering: {numbering}, {how}.")
        if labelled:
            found.skipped.sort(key=lambda each: natural_key(f"{each.source}/{each.item}"))
            if all(each.edged for each in pictures.votes) and not has_chains:
                _require_a_shape(contents, found, decoding)
        for position, entry in enumerate(found.entries):
            if (repeat := listing.files[entry.file].repeat) > 1:
                found.entries[position] = replace(entry, source=f"{entry.source}#{repeat}")
        return Dataset(
            found.entries,
            found.skipped,
            decoding,
            found.notes,
            survey.polarity(pictures, decoding),
            contents,
            stack.pop_all(),
        )


def _leave_out_photographs(contents: Contents, found: Labelling) -> None:
    """Images beside their COCO annotations or their masks are not silhouettes."""
    entries, kinds = found.entries, contents.kinds
    if Kind.COCO in kinds and any(kinds[entry.file] is Kind.COCO for entry in entries):
        sources = {
            entry.source for entry in entries if kinds[entry.file] in (Kind.IMAGE, Kind.TIFF)
        }
    else:
        sources = photographs(list(dict.fromkeys(entry.source for entry in entries)))
    if sources:
        entries[:] = [entry for entry in entries if entry.source not in sources]
        found.notes.append(
            f"Not read: {len(sources):,} images, such as {min(sources)}, "
            "that lie beside their annotations or masks."
        )


def _require_a_shape(contents: Contents, found: Labelling, decoding: Decoding) -> None:
    failures = []
    for entry in for_at_most(3, found.entries):
        try:
            decode(contents.payload(entry), decoding)
        except UnusableShapeError as error:
            failures.append(Skipped(entry.source, entry.item, str(error)))
        else:
            return
    if len(failures) < len(found.entries):
        return
    failures += found.skipped
    example = "".join(f"; {each.source}: {each.cause}" for each in failures[:1])
    raise DatasetError(f"the dataset holds no usable shape ({len(failures):,} skipped){example}")


def split_instances(contents: Contents, entries: list[Entry], asked: bool) -> Iterator[Entry]:
    """Yield every label image as its regions. This has to read every picture."""
    for entry in entries:
        values = []
        if entry.content is Content.PIXELS:
            try:
                with blaming_the_file("unusable pixel values"):
                    regions = contents.regions(entry)
                    if regions and (asked or contents.is_label_image or is_numbered(regions)):
                        regions.check_size()
                        values = regions.labels
            except UnusableShapeError as error:
                contents.skipped.append(Skipped(entry.source, entry.item, str(error)))
                continue
        yield from [region_entry(entry, value) for value in values] or [entry]


def chain_numbering(contents: Contents, entries: list[Entry], expected: str | None) -> str | None:
    chains = [entry for entry in entries if entry.content is Content.CHAIN]
    if not chains:
        return expected
    sample = [unpack(contents.payload(entry))[1] for entry in spread(chains, SAMPLE_SIZE)]
    if numbering := tell_numbering([each for each in sample if each.isdigit()], expected):
        return numbering
    raise DatasetError(
        f"no numbering of directions closes the chains in {chains[0].source}; "
        "pass --chain-numbering, such as e-ccw for Freeman's (0 is east, counter-clockwise)"
    )
