"""Photographs that lie beside their masks, with no tool's manifest to say so."""

from collections import defaultdict
from functools import cache

from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.files.suffixes import JPEG_SUFFIXES
from shapeyard.datasets.layout import words
from shapeyard.errors import DatasetError

_JPEG = tuple(JPEG_SUFFIXES)


def beside_their_masks(sources: list[str], *, literal_folders: bool = False) -> set[str]:
    """Return the photographs. With ``literal_folders``, one level of folders is classes."""
    return _beside_named_masks(sources, literal_folders) or _beside_lossless_twins(sources)


def _beside_named_masks(sources: list[str], literal_folders: bool) -> set[str]:
    """Find images/7.jpg beside masks/7.png, and 7.jpg beside 7_mask.png."""
    folders = {split_name(source)[0] for source in sources}
    has_one_level = len({folder.rpartition("/")[0] for folder in folders}) == 1

    @cache
    def folder_role(folder: str) -> tuple[bool, bool, str]:
        """Tell whether it is for masks, whether for photographs, and its path less such words."""
        steps = folder.split("/")
        roles = [step for step in steps if words.ROLE_FOLDER.fullmatch(step)]
        roles = [] if literal_folders and has_one_level else roles
        rest = (words.without_role(step) if step in roles else step for step in steps)
        for_masks = any(map(words.MASK_WORD.search, roles))
        return for_masks, any(map(words.PHOTO_WORD.search, roles)), "/".join(filter(None, rest))

    def is_mask(source: str) -> bool:
        folder, stem, _ = split_name(source)
        return folder_role(folder)[0] or bool(words.MASK_WORD.search(stem))

    def subject(source: str) -> tuple[str, str]:
        folder, stem, _ = split_name(source)
        return folder_role(folder)[2], words.without_role(stem)

    others = {source for source in sources if not is_mask(source)}
    if len(others) in (0, len(sources)):
        return set()
    masked = {subject(source) for source in sources if source not in others}
    paired = {source for source in others if subject(source) in masked}
    # A photograph that nobody has masked yet is still a photograph.
    albums = {folder for folder in {split_name(s)[0] for s in paired} if folder_role(folder)[1]}
    _check_for_classes(albums, [source for source in others if source not in paired], paired)
    formats = {split_name(source)[::2] for source in paired if source.lower().endswith(_JPEG)}
    return paired | {
        source
        for source in others
        if (parts := split_name(source))[0] in albums or parts[::2] in formats
    }


def _check_for_classes(albums: set[str], unpaired: list[str], paired: set[str]) -> None:
    """Stop at photo/1.png, label/1.png and vase/1.png, which may be three classes."""
    stems: dict[str, set[str]] = defaultdict(set)
    for folder, stem, _ in map(split_name, paired):
        if folder in albums:
            stems[folder.rpartition("/")[0]].add(stem)
    for folder, stem, _ in map(split_name, sorted(unpaired)):
        parent, _, last = folder.rpartition("/")
        if last and stem in stems.get(parent, ()) and not words.ORGANISING.fullmatch(last):
            raise DatasetError(
                f"{min(albums)}/ may hold photographs of masks, or be a class like {folder}/; "
                "pass --labels-from folders, or name the folder of masks alone"
            )


def _beside_lossless_twins(sources: list[str]) -> set[str]:
    """Find 7.jpg beside 7.png throughout. A few such twins are only names that clash."""
    jpegs = {source for source in sources if source.lower().endswith(_JPEG)}
    if not jpegs:
        return set()
    lossless = {split_name(source)[:2] for source in sources if source not in jpegs}
    twins = {source for source in jpegs if split_name(source)[:2] in lossless}
    return twins if len(twins) > max(1, 0.8 * len(jpegs)) else set()
