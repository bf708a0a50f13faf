"""Words in folder and file names that say how a set is organised, and not what a shape is."""

import re


def _word(words: str) -> str:
    """Return a pattern for one of these words, the longest first, or for its plural."""
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})s?"


def _made_of(words: str) -> re.Pattern[str]:
    """Match a name made only of these words, joined by separators or followed by numbers."""
    return re.compile(rf"[\W_\d]*+(?:{_word(words)}[\W_\d]*+){{1,6}}", re.IGNORECASE)


def _containing(words: str) -> re.Pattern[str]:
    """Find one of these words within a name, set apart by separators, digits or a capital."""
    return re.compile(f"(?:(?<![A-Za-z])|(?=[A-Z][a-z]))(?i:{_word(words)})(?![a-z])")


_SPLITS = "train training test testing val valid validation dev eval evaluation holdout fold split"
_CONTAINERS = "image img data dataset set file png jpg jpeg gif tif tiff bmp original raw all"
_MASKS = (
    "mask silhouette segmentation segmentationobject seg binary gt groundtruth "
    "label labelled labeled annotation"
)
_PHOTOS = "image img photo photograph jpeg jpg rgb original raw"
_WITHOUT_LABEL = (
    "unlabelled unlabeled unsorted unclassified unidentified query to.?(?:label|classify|predict)"
)
_CAMERA = "img image im dsc dscn dscf imgp pxl scan photo pic picture untitled"

SPLIT = _made_of(_SPLITS)
#: Such a folder only organises, unless it stands beside folders with other names.
ORGANISING = _made_of(f"{_SPLITS} {_CONTAINERS} {_MASKS} {_WITHOUT_LABEL} shape new")
#: These are classes too, where nothing else gives any.
VERSION = _made_of("original raw new")
MASK_WORD, PHOTO_WORD = _containing(_MASKS), _containing(_PHOTOS)
_ROLE_WORD = _containing(f"{_MASKS} {_PHOTOS}")
#: A folder for masks or for photographs, such as train_masks or JPEGImages.
ROLE_FOLDER = _made_of(f"{_MASKS} {_PHOTOS} {_SPLITS}")
UNLABELLED_FOLDER = _made_of(_WITHOUT_LABEL)
#: A file name that is never a class, and one that is none unless real classes stand beside it.
UNLABELLED_NAME = _made_of(f"{_CAMERA} {_WITHOUT_LABEL} unknown test")
GENERIC_NAME = _made_of(
    f"{_CAMERA} {_SPLITS} {_CONTAINERS} {_MASKS} {_WITHOUT_LABEL} "
    "shape sample specimen object frame slice page crop stack array arr x chain code unknown "
    "outline contour roi roiset"
)
#: Numbered like this, even such words are classes.
NUMBERED_CLASS = re.compile(r"(shape|label|object)[\W_]?\d{1,3}", re.IGNORECASE)
#: A text file for people, whose numbers are neither chains nor names.
PROSE = _made_of("readme license licence copying citation changelog")


def without_role(name: str) -> str:
    """Return what img_7, mask_7 and 7-seg have in common."""
    return re.sub(r"[\W_]+", "_", _ROLE_WORD.sub("", name)).strip("_").casefold()
