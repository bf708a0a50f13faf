"""The files in which segmentation tools name the pixel values of their masks."""

import re

from shapeyard.datasets.files.file import File
from shapeyard.datasets.files.rows import Row, cell, grids_of, plain_heading
from shapeyard.datasets.formats.class_masks import Legend, is_no_class
from shapeyard.datasets.formats.numbers import is_number
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.pixels.regions import packed_colour
from shapeyard.errors import DatasetError, UnusableShapeError

#: These say by their form that pixel values are classes: Roboflow's, CVAT's and CamVid's.
MANIFESTS = ("_classes.csv", "labelmap.txt", "label_colors.txt", "class_dict.csv", "classes.csv")
#: These are bare lists of names, from value 0 on, which count only beside masks of classes.
NAME_LISTS = ("class_names.txt", "classes.txt")
PASCAL_VOC = Legend(
    dict(
        enumerate(
            "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog "  # noqa: SIM905
            "horse motorbike person pottedplant sheep sofa train tvmonitor".split()
        )
    ),
    origin="PASCAL VOC",
)
_MAX_BYTES = 2**20
_VALUE = re.compile("(pixel|gr[ae]y|mask)(value|level|id)?")
_NAME = re.compile("(class|label|category|)(name|)s?")
_CVAT_LINE = re.compile(r"(?P<name>[^#].*?):\s*(?P<colour>\d+\s*,\s*\d+\s*,\s*\d+)\s*(:.*)?")
_CAMVID_LINE = re.compile(r"(?P<colour>\d+\s+\d+\s+\d+)\s+(?P<name>.+)")


def read_legend(file: File) -> Legend | None:
    """Return None for a file that is no legend, though it is named like one."""
    try:
        with blaming_the_file("unreadable legend"):
            if file.size > _MAX_BYTES:
                return None
            legend = _from_table(file) if file.suffix == ".csv" else _from_lines(file)
    except UnusableShapeError:
        return None
    file.check_unchanged()
    if legend and "\ufffd" in "".join([*legend.by_value.values(), *legend.by_colour.values()]):
        raise DatasetError(f"{file.name}: the text is not UTF-8; save it as UTF-8")
    return legend


def _from_lines(file: File) -> Legend | None:
    with file.text() as text:
        lines = [line for line in map(str.strip, text) if line and not line.startswith("#")]
    if file.name.endswith(NAME_LISTS):
        # LabelMe's list may begin with the name of -1.
        names = lines[1:] if lines[:1] == ["__ignore__"] else lines
        # Without the background first, the names could count from 0 or from 1.
        is_sure = names and is_no_class(names[0])
        return Legend(dict(enumerate(names)), origin=file.name) if is_sure else None
    found = [
        m for line in lines if (m := _CVAT_LINE.fullmatch(line) or _CAMVID_LINE.fullmatch(line))
    ]
    known = [([*map(int, re.findall(r"\d+", m["colour"]))], m["name"].strip()) for m in found]
    return _of_colours(known, file.name) if known else None


def _from_table(file: File) -> Legend | None:
    (grid,) = grids_of(file, lambda rows: sum(map(_is_header, rows)))
    rows = grid.first_rows(2**16)
    start = next((number for number, row in enumerate(rows) if _is_header(row)), None)
    if start is None:
        return None
    name, value, channels = _columns(rows[start])
    known = [
        ([round(float(text.replace(",", "."))) for text in cells], cell(row, name))
        for row in rows[start + 1 :]
        for cells in [[cell(row, column) for column in channels or [value]]]
        if all(map(is_number, cells)) and cell(row, name)
    ]
    if known and channels:
        return _of_colours(known, file.name)
    return Legend({n[0]: text for n, text in known}, origin=file.name) if known else None


def _of_colours(known: list[tuple[list[int], str]], origin: str) -> Legend:
    """Name each colour, and for masks of indices, each place in the list."""
    by_value = dict(enumerate(name for _, name in known))
    return Legend(by_value, {packed_colour(colour): name for colour, name in known}, origin)


def _columns(row: Row) -> tuple[int | None, int | None, list[int | None]]:
    """Return the columns of the name, of the value, and of red, green and blue."""
    plain = list(map(plain_heading, row))

    def find(pattern: re.Pattern[str] | str) -> int | None:
        return next(
            (n for n, text in enumerate(plain) if text and re.fullmatch(pattern, text)), None
        )

    channels = [find(pattern) for pattern in ("r|red", "g|green", "b|blue")]
    return find(_NAME), find(_VALUE), [] if None in channels else channels


def _is_header(row: Row) -> bool:
    name, value, channels = _columns(row)
    return name is not None and (value is not None or bool(channels))
