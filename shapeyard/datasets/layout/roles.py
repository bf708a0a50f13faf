"""What each file of a set is, and the reader for those that hold shapes."""

import posixpath
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from shapeyard.datasets.files import suffixes
from shapeyard.datasets.files.archives import ARCHIVE_SUFFIX, is_roi_set
from shapeyard.datasets.files.file import File, on_disk, split_name
from shapeyard.datasets.formats import shapefiles, yolo
from shapeyard.datasets.formats.arrays import ArrayFile
from shapeyard.datasets.formats.chains import ChainFile, holds_chains
from shapeyard.datasets.formats.class_masks import ClassMask
from shapeyard.datasets.formats.coordinate_columns import coordinate_columns
from shapeyard.datasets.formats.coordinates import CoordinateFile
from shapeyard.datasets.formats.image_files import ImageFile, TiffPages
from shapeyard.datasets.formats.imagej import open_rois
from shapeyard.datasets.formats.json_files import open_json
from shapeyard.datasets.formats.source import ShapeSource
from shapeyard.datasets.formats.tps import open_tps
from shapeyard.datasets.layout import words
from shapeyard.datasets.layout.exports import recognise_exports
from shapeyard.datasets.options import Instances, LabelSource, Reading
from shapeyard.datasets.pixels.image_file import has_image_signature
from shapeyard.datasets.pixels.tiff import TIFF_SIGNATURES
from shapeyard.errors import DatasetError, UnusableShapeError

#: Opens a file of shapes. What it leaves on the stack is closed when the next file is opened.
Reader = Callable[[File, ExitStack], ShapeSource]
_ONE_IMAGE = suffixes.IMAGE_SUFFIXES - suffixes.TIFF_SUFFIXES
NOTE = "a note about the set"


def _as_reader(read: Callable[[File], ShapeSource]) -> Reader:
    """Make a reader of a function that keeps nothing open."""
    return lambda file, _: read(file)


read_image = _as_reader(ImageFile)
_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys(suffixes.ARRAY_SUFFIXES, ArrayFile),
    **dict.fromkeys((".json", ".geojson"), _as_reader(open_json)),
    ".tps": _as_reader(open_tps),
    ".roi": _as_reader(open_rois),
    ".shp": _as_reader(shapefiles.open_shapefile),
}


class Roles:
    """Tells what each file of a set is, from the tool that wrote it, its suffix or its content."""

    def __init__(self, files: list[File], reading: Reading) -> None:
        self._reading = reading
        asked = reading.labels_from is LabelSource.VALUES
        self.exports = recognise_exports(files, values_are_classes=asked)
        special = [file for file in files if file.name.lower().endswith((".shp", ".yaml", ".yml"))]
        self._shapefiles = {file.name[:-4] for file in special if file.suffix == ".shp"}
        own = (posixpath.basename(file.name) for file in special if file.suffix != ".shp")
        self._yaml_names = list(dict.fromkeys(["data.yaml", "dataset.yaml", *own]))[:20]
        self._projects: dict[object, yolo.YoloProject | None] = {}
        self._label_table = reading.labels and on_disk(str(reading.labels), "").identity

    def is_plain_image(self, file: File) -> bool:
        """Tell this by name alone, so that listing a million images opens none."""
        return file.suffix in _ONE_IMAGE and file.name not in self.exports.class_masks

    def is_companion(self, file: File) -> bool:
        """Tell whether a file is read on behalf of another, as a shapefile's .dbf is."""
        if file.name in self.exports.manifests:
            return True
        if self._shapefiles and (match := shapefiles.SIDECAR.fullmatch(file.name)):
            return match[1] in self._shapefiles
        return file.suffix in suffixes.YAML_SUFFIXES and bool(yolo.read_project(file))

    def reader_of(self, file: File) -> Reader | None:
        """Return None for a table, and raise `UnusableShapeError` for what is of no use."""
        suffix = file.suffix
        if masks := self.exports.class_masks.get(file.name):
            is_whole = self._reading.instances is not Instances.AUTO
            return lambda *_: ClassMask(*masks, whole_classes=is_whole)
        if not (head := file.head(1024)):
            raise UnusableShapeError("empty file")
        if suffix in _BY_SUFFIX:
            return _BY_SUFFIX[suffix]
        if head.startswith(TIFF_SIGNATURES):
            return TiffPages
        if ARCHIVE_SUFFIX.search(file.name):
            if is_roi_set(file):
                return _BY_SUFFIX[".roi"]
            raise UnusableShapeError("an archive within the dataset; pass it by its own path")
        is_table = suffix in suffixes.TABLE_SUFFIXES | suffixes.SPREADSHEET_SUFFIXES
        if suffix in suffixes.TIFF_SUFFIXES or (not is_table and has_image_signature(head)):
            return read_image
        if words.PROSE.fullmatch(file.stem.partition(".")[0]):
            raise UnusableShapeError(NOTE)
        if (reader := self._text_reader(file)) or is_table:
            return reader
        raise UnusableShapeError("not an image, an array, outlines or chain codes")

    def _text_reader(self, file: File) -> Reader | None:
        if file.suffix == ".txt" and yolo.has_yolo_lines(file) and (project := self._project(file)):
            return _as_reader(partial(yolo.open_yolo, project))
        tables = []
        if file.suffix in suffixes.COORDINATE_SUFFIXES | suffixes.SPREADSHEET_SUFFIXES:
            tables = coordinate_columns(file, self._reading.name_column)
        is_headed = any(table.headed for table in tables)
        if file.identity == self._label_table and not (is_headed and tables[0].ids):
            return None
        is_text = file.suffix not in suffixes.SPREADSHEET_SUFFIXES
        if is_text and not is_headed and holds_chains(file):
            return ChainFile
        return (lambda *_: CoordinateFile(tables)) if tables else None

    def _project(self, file: File) -> yolo.YoloProject | None:
        """Find the data.yaml above a file of labels. Without one, its image must vouch for it."""
        folder = file.place, split_name(file.key.replace("\\", "/"))[0]
        if folder not in self._projects:
            paths = ("../" * up + name for up in range(4) for name in self._yaml_names)
            found = map(yolo.read_project, filter(None, map(file.beside, paths)))
            try:
                self._projects[folder] = next(filter(None, found), None)
            except UnusableShapeError as error:
                raise DatasetError(f"the data.yaml of {file.name}: {error}") from None
        if self._projects[folder] or not (folder[1].count("labels") or yolo.image_of(file)):
            return self._projects[folder]
        return yolo.YoloProject({})
