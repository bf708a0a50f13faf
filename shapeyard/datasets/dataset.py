"""Users' files as a list of labelled shapes.

Reading has five steps, each with a folder here: ``files``, their ``layout``, ``pixels`` or
``outlines``, ``objects``, and ``labels``. ``formats`` has the readers of single files.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shapeyard.datasets.decode import decode, raster_in
from shapeyard.datasets.entry import Content, Entry, Skipped
from shapeyard.datasets.files.file import natural_key, on_disk
from shapeyard.datasets.files.listing import Listing, list_dataset, list_inputs
from shapeyard.datasets.files.path_list import paths_listed_in
from shapeyard.datasets.files.suffixes import YAML_SUFFIXES
from shapeyard.datasets.formats.coordinate_columns import coordinate_columns
from shapeyard.datasets.formats.numbering import tell_numbering
from shapeyard.datasets.labels.for_a_model import label_inputs
from shapeyard.datasets.labels.from_tables import TableUse
from shapeyard.datasets.labels.labelling import ignore_label_files, label
from shapeyard.datasets.layout.choice import choose_shapes
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.layout.instances import split_label_images
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.options import Decoding, Instances, Reading
from shapeyard.datasets.outlines.drawing import axes_note
from shapeyard.datasets.payload import unpack
from shapeyard.datasets.pixels import survey
from shapeyard.datasets.sampling import SAMPLE_SIZE, for_at_most, spread
from shapeyard.errors import DatasetError, UnusableShapeError

_UNUSED_TABLE = (
    "text that gave no labels for these files, and holds no chain codes or columns x and y"
)
#: How long to look for one usable shape. If that is not enough, the job will tell.
_SECONDS_TO_FIND_A_SHAPE = 3
_DEFAULTS, _LABELS_ONLY = Reading(), TableUse()


@dataclass
class Dataset:
    """A listed dataset. Use it in a ``with`` block, which closes its archives."""

    #: In natural order (x2 before x10), the same on every machine.
    entries: list[Entry]
    #: What is known to be unusable without decoding it.
    skipped: list[Skipped]
    decoding: Decoding
    #: How the set was read, in sentences, step by step.
    notes: list[str]
    #: "light", "dark", "mixed", or None where no shape comes from light and dark pixels.
    polarity: str | None
    _contents: Contents
    _stack: ExitStack

    def payloads(self, entries: Iterable[Entry]) -> Iterator[bytes]:
        """Yield self-contained bytes for `decode`, which is where a bad file raises its error."""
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
    tables: TableUse = _LABELS_ONLY,
    classes: Collection[str] = (),
) -> Dataset:
    """List the shapes in folders, archives and files.

    Parameters
    ----------
    paths : sequence of str or Path
        Folders, archives or files, or one file that lists files.
    reading : Reading, optional
        What the user says about how to read them.
    labelled : bool, default=True
        If true, the paths are one set: sources are named from its root, labels are looked for,
        and a set with nothing usable raises `DatasetError`. If false, sources are named as given,
        and a path that fails is only skipped.
    trained_on : Decoding, optional
        A model's memory of its own set, for inputs that are ambiguous alone.
    tables : TableUse, optional
        What is wanted of the set's tables beside labels and groups.
    classes : collection of str, optional
        A model's classes. With them, labels are looked for even if ``labelled`` is false.
    """
    trained = trained_on or Decoding()
    with ExitStack() as stack:
        listing = _list([os.fspath(path) for path in paths], stack, labelled=labelled)
        contents = Contents(listing, reading, stack, labelled=labelled)
        choose_shapes(contents, reading)
        pictures, pixel_notes = _survey_pictures(contents, reading, trained)
        numbering, chain_notes = _chain_numbering(contents, reading, trained)
        decoding = survey.settle(pictures, reading, numbering, trained)
        if labelled:
            label_notes = label(contents, reading, tables)
        else:
            label_notes = label_inputs(contents, reading, tables, classes)
            ignore_label_files(contents)
        axes = {contents.axes.get(entry.file) for entry in contents.entries}
        notes = [
            *listing.notes,
            *contents.account(),
            *pixel_notes,
            survey.polarity_note(pictures, decoding),
            axes_note(filter(None, axes), decoding),
            *label_notes,
            *chain_notes,
        ]
        _finish(contents)
        if labelled:
            survey.require_clear_objects(pictures, decoding)
        if labelled and all(each.edged for each in pictures.votes):
            _require_a_shape(contents, decoding)
        return Dataset(
            contents.entries,
            contents.skipped,
            decoding,
            list(filter(None, notes)),
            survey.polarity(pictures, decoding),
            contents,
            stack.pop_all(),
        )


def _list(paths: list[str], stack: ExitStack, *, labelled: bool) -> Listing:
    if not paths:
        raise DatasetError("no dataset was named")
    if len(paths) == 1 and os.path.isfile(paths[0]):  # noqa: PTH113
        file = on_disk(paths[0], paths[0])
        listed = paths_listed_in(file)
        # A long table of coordinates may name the images that it was traced on.
        with suppress(UnusableShapeError), blaming_the_file("unreadable table"):
            if listed and (file.suffix in YAML_SUFFIXES or not coordinate_columns(file)):
                # The list may hold the labels too.
                paths = listed + (paths if labelled and file.suffix not in YAML_SUFFIXES else [])
    return (list_dataset if labelled else list_inputs)(paths, stack)


def _survey_pictures(
    contents: Contents, reading: Reading, trained: Decoding
) -> tuple[survey.Survey, list[str]]:
    """Look at a sample of the pictures, and split them if they are label images."""
    entries = [entry for entry in contents.entries if entry.content is Content.PIXELS]
    pictures = survey.survey_of(entries, lambda entry: raster_in(contents.payload(entry)))
    asked = reading.instances is Instances.YES
    found = pictures.found_instances or contents.exports.label_images
    if not asked and (not found or survey.merges_instances(reading, trained)):
        return pictures, []
    split_label_images(contents, asked=asked)
    return pictures, ["Instances: one shape for each pixel value of a label image."]


def _chain_numbering(
    contents: Contents, reading: Reading, trained: Decoding
) -> tuple[str | None, list[str]]:
    chains = [entry for entry in contents.entries if entry.content is Content.CHAIN]
    if not chains:
        return reading.chain_numbering or trained.chain_numbering, []
    if reading.chain_numbering:
        return reading.chain_numbering, [f"Chain numbering: {reading.chain_numbering}, as asked."]
    sample = [unpack(contents.payload(entry))[1] for entry in spread(chains, SAMPLE_SIZE)]
    if found := tell_numbering(
        [each for each in sample if each.isdigit()], trained.chain_numbering
    ):
        return found, [f"Chain numbering: {found}, told from how the chains close."]
    raise DatasetError(
        f"no numbering of directions closes the chains in {chains[0].source}; "
        "pass --chain-numbering, such as e-ccw for Freeman's (0 is east, counter-clockwise)"
    )


def _finish(contents: Contents) -> None:
    """Report the tables that were of no use, and tell members with a repeated name apart."""
    contents.skipped += [
        Skipped(file.name, "", contents.unused_causes.get(file.name, _UNUSED_TABLE))
        for file in contents.tables
    ]
    if contents.labelled:
        contents.skipped.sort(key=lambda each: natural_key(f"{each.source}/{each.item}"))
    for position, entry in enumerate(contents.entries):
        if (repeat := contents.files[entry.file].repeat) > 1:
            contents.entries[position] = replace(entry, source=f"{entry.source}#{repeat}")


def _require_a_shape(contents: Contents, decoding: Decoding) -> None:
    failures = []
    for entry in for_at_most(_SECONDS_TO_FIND_A_SHAPE, contents.entries):
        if entry.content is Content.CHAIN:
            return  # It is known to be usable, and drawing it would load the compiler.
        try:
            decode(contents.payload(entry), decoding)
        except UnusableShapeError as error:
            failures.append(Skipped(entry.source, entry.item, str(error)))
        else:
            return
    if len(failures) == len(contents.entries):
        # A table is of no use without shapes, so any other cause says more.
        failures += sorted(contents.skipped, key=lambda each: each.cause == _UNUSED_TABLE)
        example = "".join(f"; {each.source}: {each.cause}" for each in failures[:1])
        raise DatasetError(
            f"the dataset holds no usable shape ({len(failures):,} skipped){example}"
        )
