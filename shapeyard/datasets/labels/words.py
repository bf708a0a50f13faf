"""Words in folder and file names that say how a set is organised, and not what a shape is."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    """Matches a name made only of these words, joined by separators or followed by numbers."""
    word = f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})s?"
    return re.compile(rf"[\W_\d]*+(?:{word}[\W_\d]*+){{1,6}}", re.IGNORECASE)


_SPLITS = "train training test testing val valid validation dev eval evaluation holdout fold split"
_CONTAINERS = "image img data dataset set file png jpg jpeg gif tif tiff bmp original raw all"
_MASKS = "mask silhouette segmentation seg binary gt groundtruth label labelled labeled annotation"
_WITHOUT_LABEL = "unlabelled unlabeled unsorted unclassified unidentified query to.?label"
_CAMERA = "img image im dsc dscn dscf imgp pxl scan photo pic picture untitled"
_FIGURES = (
    "fig figure plot chart screenshot thumb thumbnail preview overview montage doc contact sheet "
    "confusion matrix legend logo readme"
)

SPLIT = _any_of(_SPLITS)
#: A folder that only organises.
STRUCTURE = _any_of(f"{_SPLITS} {_CONTAINERS} {_MASKS} {_WITHOUT_LABEL} shape new")
MASKS = _any_of(f"{_MASKS} {_SPLITS}")
PHOTOGRAPHS = _any_of("image img photo photograph jpeg jpg rgb original raw")
UNLABELLED_FOLDER = _any_of(_WITHOUT_LABEL)
#: A file name that is never a class, and one that is none unless real classes stand beside it.
UNLABELLED_NAME = _any_of(f"{_CAMERA} {_WITHOUT_LABEL} unknown test")
GENERIC_NAME = _any_of(
    f"{_CAMERA} {_SPLITS} {_CONTAINERS} {_MASKS} {_WITHOUT_LABEL} "
    "shape sample specimen object frame slice page crop stack array arr x chain code unknown"
)
#: Numbered like this, even such words are classes.
NUMBERED_CLASS = re.compile(r"(shape|label|object)[\W_]?\d{1,3}", re.IGNORECASE)
FIGURE = _any_of(_FIGURES)
