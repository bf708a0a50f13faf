"""Images that lie among a set's shapes without being any. They are skipped with that cause."""

import re

from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.labels.names import is_odd
from shapeyard.datasets.layout import words

_IN_FOLDER = re.compile(r"(?:^|/)(figures|plots|docs|screenshots|thumbnails)/", re.IGNORECASE)
#: As Matplotlib and the systems name them.
_SAVED_FIGURE = re.compile(r"(?:^|/)(Figure_\d+|Screen ?[Ss]hot .*)\.png$")


def illustrations(sources: list[str]) -> set[str]:
    """Return the few files in a folder such as docs/ that are named unlike any file outside it."""
    found = {name for name in sources if _IN_FOLDER.search(name) or _SAVED_FIGURE.search(name)}
    if not found or len(found) > len(sources) / 3:
        return set()
    usual = {_form(name) for name in sources if name not in found}
    return {name for name in found if _form(name) not in usual}


def _form(source: str) -> str:
    """Return what oak/oak_7.png and docs/doc_12.png have in common."""
    folder, stem, _ = split_name(source.casefold())
    own = folder.rpartition("/")[2].removesuffix("s")
    return re.sub(r"\d+", "0", re.sub(f"{re.escape(own)}s?", "*", stem) if own else stem)


def oddly_named(labels: dict[str, str | None], *, by_folder: bool) -> set[str]:
    """Return the few files outside every class and named unlike shapes. More are unlabelled."""

    def is_stray(source: str) -> bool:
        folder, stem, _ = split_name(source)
        last = folder.rpartition("/")[2]
        is_shape = by_folder and (re.search(r"\d", stem) or words.SPLIT.fullmatch(last))
        return is_odd(None, stem) and not is_shape and not words.UNLABELLED_FOLDER.fullmatch(last)

    odd = {source for source, label in labels.items() if label is None and is_stray(source)}
    return odd if len(odd) <= max(3, len(labels) / 10) else set()
