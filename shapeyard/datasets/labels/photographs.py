"""Photographs that lie beside their masks, and the name that the two share."""

from functools import cache

from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.labels import words

_JPEG = (".jpg", ".jpeg")


def photographs(sources: list[str]) -> set[str]:
    return _beside_named_masks(sources) or _beside_lossless_twins(sources)


def _beside_named_masks(sources: list[str]) -> set[str]:
    """As in images/7.jpg and masks/7.png, or 7.jpg and 7_mask.png."""

    @cache
    def folder_role(folder: str) -> tuple[bool, bool, str]:
        """Whether it is for masks, whether for photographs, and its path less such words."""
        steps = folder.split("/")
        roles = [step for step in steps if words.ROLE_FOLDER.fullmatch(step)]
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
    folders = {split_name(source)[0] for source in paired}
    albums = {folder for folder in folders if folder_role(folder)[1]}
    formats = {split_name(source)[::2] for source in paired if source.lower().endswith(_JPEG)}
    return paired | {
        source
        for source in others
        if (parts := split_name(source))[0] in albums or parts[::2] in formats
    }


def _beside_lossless_twins(sources: list[str]) -> set[str]:
    """As in 7.jpg and 7.png throughout. A few such twins are only names that clash."""
    jpegs = {source for source in sources if source.lower().endswith(_JPEG)}
    if not jpegs:
        return set()
    lossless = {split_name(source)[:2] for source in sources if source not in jpegs}
    twins = {source for source in jpegs if split_name(source)[:2] in lossless}
    return twins if len(twins) > max(1, 0.8 * len(jpegs)) else set()
