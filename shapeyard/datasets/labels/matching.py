"""Which file a table's cell names, with or without its folder and suffix."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache

from shapeyard.datasets.files.file import composed, split_name
from shapeyard.datasets.files.suffixes import NAMEABLE_SUFFIXES
from shapeyard.datasets.layout import words

#: Spreadsheets drop an id's leading zeros, and pandas may add ".0".
_NUMBER = re.compile(r"0*([0-9]+?)(?:\.0+)?")
Fit = tuple[int, ...]


@lru_cache(maxsize=16)  # A cell is mostly the very name that it finds.
def _parts(name: str) -> tuple[str, str, str]:
    name = composed(name).replace("\\", "/")
    folder, stem, suffix = split_name(name)
    return (
        (folder, stem, suffix)
        if suffix.lower() in NAMEABLE_SUFFIXES
        else (folder, stem + suffix, "")
    )


def _key(stem: str) -> str:
    number = _NUMBER.fullmatch(stem)
    return number[1] if number else stem.casefold()


class NameIndex:
    """Finds names by cells that may lack their folder, their suffix or their leading zeros."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._first: dict[str, int] = {}
        # Apart from the first, since a list for each of a million names would take 90 MB.
        self._all: dict[str, list[int]] = {}
        self._in_folder: dict[tuple[str, str], list[int]] = defaultdict(list)
        folders = set()
        for number, name in enumerate(names):
            folder, stem, _ = _parts(name)
            folders.add(folder)
            first = self._first.setdefault(key := _key(stem), number)
            if first != number:
                self._all.setdefault(key, [first]).append(number)
        self._folders = {step for each in folders for step in each.casefold().split("/") if step}
        for key, numbers in self._all.items():
            for number in numbers:
                self._in_folder[_last(_parts(names[number])[0]), key].append(number)

    def key(self, cell: str) -> str | None:
        """Return one key for all cells that may name the same file, and None if they name none."""
        return self._known(_parts(cell.strip())[1])

    def _known(self, stem: str) -> str | None:
        if (key := _key(stem)) in self._first:
            return key
        return self._masks.get(_key(words.without_role(stem))) if self._masks else None

    @cached_property
    def _masks(self) -> dict[str, str | None]:
        """Tables often name the photograph, img_7.jpg, whose mask is 7_mask.png."""
        masks: dict[str, str | None] = {}
        for key in filter(words.MASK_WORD.search, self._first):
            if subject := _key(words.without_role(key)):
                masks[subject] = None if subject in masks else key
        return masks

    def find(self, cell: str, hints: tuple[str, ...]) -> tuple[list[int], Fit]:
        """Return the files that fit best, and how well. ``hints`` are folders to prefer."""
        folder, stem, suffix = _parts(cell)
        if (key := self._known(stem)) is None:
            return [], ()
        numbers = self._all.get(key) or [self._first[key]]
        if len(numbers) > 1 and folder:
            numbers = self._in_folder.get((_last(folder), key), numbers)
        steps = folder.casefold().split("/")[::-1] if folder else []

        def fit(number: int) -> Fit:
            own_folder, own_stem, own_suffix = _parts(self.names[number])
            own = own_folder.casefold().split("/")[::-1]
            shared = 0
            for step, own_step in zip(steps, own, strict=False):
                if step != own_step:
                    # "train/5.png" is not test/5.png, though it may be a file that has moved.
                    shared = -1 if step in self._folders else shared
                    break
                shared += 1
            # Hints only choose among several files.
            among = hints if len(numbers) > 1 else ()
            hinted = [f"/{hint.casefold()}/" in f"/{own_folder.casefold()}/" for hint in among]
            return shared, own_stem == stem, own_suffix.lower() == suffix.lower(), *hinted

        fits = {number: fit(number) for number in numbers}
        best = max(fits.values())
        return [number for number in numbers if fits[number] == best and best[0] >= 0], best


def _last(folder: str) -> str:
    return folder.rpartition("/")[2].casefold()
