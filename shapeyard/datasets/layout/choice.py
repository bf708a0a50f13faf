"""Where a set holds both images and outlines or masks, which of them are its shapes."""

from shapeyard.datasets.entry import Content, Entry
from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.files.suffixes import SPREADSHEET_SUFFIXES, TABLE_SUFFIXES
from shapeyard.datasets.formats import arrays, coco, coordinates, labelme, yolo
from shapeyard.datasets.layout.contents import Contents
from shapeyard.datasets.layout.photographs import beside_their_masks
from shapeyard.datasets.options import LabelSource, Reading, ShapesFrom
from shapeyard.errors import DatasetError

#: The images beside these are their photographs, whether or not they are annotated yet.
_ANNOTATIONS = (coco.FORMAT, labelme.FORMAT, yolo.FORMAT)
#: Numbers in these may be anything.
_PLAIN = (coordinates.FORMAT, arrays.FORMAT)
_AMONG_IMAGES = "outlines among more images; pass --shapes-from outlines, or all"


def choose_shapes(contents: Contents, reading: Reading) -> None:
    images = [entry for entry in contents.entries if entry.content is Content.PIXELS]
    outlines = [entry for entry in contents.entries if entry.content is Content.OUTLINE]
    choice = reading.shapes_from
    if choice is ShapesFrom.AUTO and images and outlines:
        choice = _likeliest_choice(contents, images, outlines)
    if choice is ShapesFrom.OUTLINES:
        photographs = {entry.source for entry in images} - {entry.source for entry in outlines}
        _leave_out(contents, photographs)
    elif choice is ShapesFrom.IMAGES:
        _skip_outlines(contents, outlines)
    if contents.labelled and reading.shapes_from is not ShapesFrom.ALL:
        kinds = (Content.PIXELS, Content.REGION)
        sources = dict.fromkeys(
            entry.source for entry in contents.entries if entry.content in kinds
        )
        literal = reading.labels_from is LabelSource.FOLDERS
        _leave_out(contents, beside_their_masks(list(sources), literal_folders=literal))


def _likeliest_choice(contents: Contents, images: list[Entry], outlines: list[Entry]) -> ShapesFrom:
    formats = {contents.formats[entry.file] for entry in outlines}
    if not formats.isdisjoint(_ANNOTATIONS):
        return ShapesFrom.OUTLINES
    names = {_stem(name) for entry in outlines for name in (entry.source, entry.alias) if name}
    if coordinates.FORMAT in formats:
        names |= {entry.item for entry in outlines}
    traced = [entry for entry in images if _stem(entry.source) in names]
    if not formats.issubset(_PLAIN):
        if len(outlines) >= len(images) or len(traced) > 1:
            return ShapesFrom.OUTLINES
        return ShapesFrom.IMAGES if contents.labelled else ShapesFrom.ALL
    if not contents.labelled:
        return ShapesFrom.ALL
    if 2 * len(traced) > len(images) and len(outlines) > 1:
        raise DatasetError(
            f"images such as {traced[0].source} and coordinates such as {outlines[0].source} "
            "seem to show the same shapes; pass --shapes-from images or --shapes-from outlines"
        )
    if len({entry.source for entry in outlines}) > 2:
        return ShapesFrom.ALL
    # A table or an array with rows for every image, or with a few rows, is about the images.
    return ShapesFrom.OUTLINES if len(outlines) > 2 * len(images) else ShapesFrom.IMAGES


def _stem(name: str) -> str:
    return split_name(name.replace("\\", "/"))[1].casefold()


def _leave_out(contents: Contents, photographs: set[str]) -> None:
    photographs = photographs - contents.named
    contents.photographs |= photographs
    contents.remove(photographs)


def _skip_outlines(contents: Contents, outlines: list[Entry]) -> None:
    files = [contents.files[number] for number in sorted({entry.file for entry in outlines})]
    contents.remove({file.name for file in files})
    # Two columns of numbers may as well be the images' ids and labels.
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES | SPREADSHEET_SUFFIXES]
    tables = tables if len(tables) <= 2 else []
    contents.tables += tables
    contents.unused_causes |= dict.fromkeys((file.name for file in tables), _AMONG_IMAGES)
    contents.set_aside(
        {file.name for file in files} - {file.name for file in tables}, _AMONG_IMAGES
    )
