"""The exports of segmentation tools, each recognised by its own manifest or structure."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from shapeyard.datasets.files.file import File, split_name
from shapeyard.datasets.files.suffixes import IMAGE_SUFFIXES, JPEG_SUFFIXES
from shapeyard.datasets.formats.class_masks import Legend
from shapeyard.datasets.layout.legends import MANIFESTS, NAME_LISTS, PASCAL_VOC, read_legend
from shapeyard.datasets.layout.photographs import beside_their_masks

_VOC_FOLDER = re.compile(
    r"(?P<root>.*/|)(?:Segmentation(?P<role>Class|Object)(?P<form>PNG|Aug|Npy|Visualization|)"
    r"|JPEGImages|ImageSets|Annotations)/(?P<rest>.*)"
)
#: What Cellpose and ilastik add to the name of a micrograph. The first that is there is read.
_RESULTS = ("cp_masks", "masks", "Object_Identities", "Object_Predictions", "Simple_Segmentation")
_BY_PRODUCTS = (
    *("cp_outlines", "cp_output", "cp_flows", "cp_dP", "outlines", "flows", "dP", "rois", "seg"),
    *("Probabilities", "Object_Probabilities", "Uncertainty", "Labels"),
)
_ENDING = re.compile(
    "(.+?)_({})".format("|".join(_RESULTS + _BY_PRODUCTS).replace("_", "[ _]")) + r"(?:_\d+)?"
)


class ClassMaskFiles(NamedTuple):
    """A mask of classes, which may go with a mask of objects."""

    classes: File
    legend: Legend
    objects: File | None = None


@dataclass
class Exports:
    """What tools' exports say of a set's files, by their names."""

    tools: list[str] = field(default_factory=list)
    class_masks: dict[str, ClassMaskFiles] = field(default_factory=dict)
    label_images: set[str] = field(default_factory=set)
    #: The name of the image that a mask was made from.
    aliases: dict[str, str] = field(default_factory=dict)
    #: Photographs, and other views of the same shapes.
    left_out: set[str] = field(default_factory=set)
    #: Files that are read on behalf of others.
    manifests: set[str] = field(default_factory=set)

    def legend_beside(self, file: File, folder: str, names: tuple[str, ...]) -> Legend | None:
        for found in filter(None, (file.beside(folder + name) for name in names)):
            if legend := read_legend(found):
                self.manifests.add(found.name)
                return legend
        return None

    def is_settled(self, name: str) -> bool:
        return name in self.class_masks or name in self.left_out or name in self.manifests


def recognise_exports(files: list[File], *, values_are_classes: bool) -> Exports:
    exports = Exports()
    _voc(files, exports)
    _microscopy(files, exports)
    _with_legends(files, exports, MANIFESTS + (NAME_LISTS if values_are_classes else ()))
    if values_are_classes:
        _all_as_class_masks(files, exports, Legend())
    return exports


def _is_exact_image(file: File) -> bool:
    return file.suffix in IMAGE_SUFFIXES and file.suffix not in JPEG_SUFFIXES


def _voc(files: list[File], exports: Exports) -> None:
    """Read SegmentationClass/ and SegmentationObject/, as VOC, CVAT and LabelMe have them."""
    roots: dict[object, list[tuple[File, re.Match[str]]]] = defaultdict(list)
    for file in files:
        # The key has the folders above the set too, so SegmentationClass/ may be named itself.
        if match := _VOC_FOLDER.fullmatch(file.key.replace("\\", "/")):
            roots[file.place, match["root"]].append((file, match))
    for found in roots.values():
        masks: dict[str, dict[str, File]] = {"Class": {}, "Object": {}}
        for file, match in found:
            if match["role"] and match["form"] != "Visualization" and _is_exact_image(file):
                masks[match["role"]].setdefault(match["rest"].rpartition(".")[0], file)
        if not masks["Class"]:
            continue
        file, match = found[0]
        up = "../" * (match["rest"].count("/") + 1)
        legend = exports.legend_beside(file, up, MANIFESTS + NAME_LISTS)
        legend = legend or (PASCAL_VOC if re.search(r"VOC20\d\d/$", match["root"]) else Legend())
        exports.tools.append("PASCAL VOC's folders")
        for name, classes in masks["Class"].items():
            objects = masks["Object"].pop(name, None)
            exports.class_masks[(objects or classes).name] = ClassMaskFiles(
                classes, legend, objects
            )
        exports.label_images |= {file.name for file in masks["Object"].values()}
        for file, _ in found:
            if file.name not in exports.class_masks and file.name not in exports.label_images:
                is_image = file.suffix in IMAGE_SUFFIXES
                (exports.left_out if is_image else exports.manifests).add(file.name)


def _microscopy(files: list[File], exports: Exports) -> None:
    """Read the results that Cellpose and ilastik save under the name of each micrograph."""
    wells: dict[tuple[str, str], dict[str, list[File]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        if "_" in file.name and (match := _ENDING.fullmatch(file.stem)):
            ending = match[2].replace(" ", "_")
            if ending not in _RESULTS or _is_exact_image(file):
                wells[split_name(file.name)[0], match[1]][ending].append(file)
    # The tools' own endings are sure enough to find micrographs in any folder, which None means.
    micrographs: set[tuple[str | None, str]] = set()
    for (folder, stem), found in wells.items():
        if best := next((ending for ending in _RESULTS if ending in found), None):
            _take_result(best, found, exports)
            exports.aliases |= {file.name: stem for file in found.pop(best)}
            exports.left_out |= {file.name for others in found.values() for file in others}
            micrographs.add((folder if best == "masks" else None, stem))
    if not micrographs:
        return
    images = (file.name for file in files if file.suffix in IMAGE_SUFFIXES)
    names = {name: split_name(name) for name in images if name not in exports.aliases}
    # A micrograph that nobody has segmented yet lies among the others.
    albums = {
        (folder, suffix)
        for folder, stem, suffix in names.values()
        if (None, stem) in micrographs or (folder, stem) in micrographs
    }
    exports.left_out |= {name for name, parts in names.items() if parts[::2] in albums}


def _take_result(ending: str, found: dict[str, list[File]], exports: Exports) -> None:
    results, predictions = found[ending], found.get("Object_Predictions", [])
    if ending == "Object_Identities" and len(predictions) == len(results):
        for objects, classes in zip(results, predictions, strict=True):
            exports.class_masks[objects.name] = ClassMaskFiles(classes, Legend(), objects)
    elif ending in ("Object_Predictions", "Simple_Segmentation"):
        exports.class_masks |= {file.name: ClassMaskFiles(file, Legend()) for file in results}
    elif ending != "masks":
        exports.label_images |= {file.name for file in results}
    if ending != "masks":
        exports.tools.append("Cellpose's masks" if ending == "cp_masks" else "ilastik's results")


def _with_legends(files: list[File], exports: Exports, names: tuple[str, ...]) -> None:
    """Read the masks at and below each legend's folder. The nearest legend counts."""
    found = [file for file in files if file.name.rpartition("/")[2] in names]
    for file in sorted(found, key=lambda each: -each.name.count("/")):
        if not exports.is_settled(file.name) and (legend := read_legend(file)):
            folder = file.name[: file.name.rfind("/") + 1]
            exports.manifests.add(file.name)
            exports.tools.append(f"pixel values named by {file.name.removeprefix(folder)}")
            _all_as_class_masks([f for f in files if f.name.startswith(folder)], exports, legend)


def _all_as_class_masks(files: list[File], exports: Exports, legend: Legend) -> None:
    images = [f for f in files if f.suffix in IMAGE_SUFFIXES and not exports.is_settled(f.name)]
    photographs = beside_their_masks([file.name for file in images])
    for file in images:
        if _is_exact_image(file) and file.name not in photographs:
            exports.class_masks[file.name] = ClassMaskFiles(file, legend)
            exports.label_images.discard(file.name)
        else:
            exports.left_out.add(file.name)
