"""Labels from file names: ``bird07``, ``device3-12``, ``cat (2)``, ``0041_oak``."""

import re
from collections import Counter
from dataclasses import dataclass

from shapeyard.datasets.layout import words

_NUMBER_LAST = re.compile(r"(.*[^-_ .])[-_ .]+[(#]?\d+\)?|(.*[^-_ .\d(])\(?\d+\)?")
_NUMBER_FIRST = re.compile(r"\d+[-_ .]+(\D.*)")
#: A date or a serial number.
_LONG_NUMBER = re.compile(r"\d{5}|\d{4}-\d\d-\d\d")
_HASH = re.compile(r"(?=.*\d)[0-9a-f-]{12,}", re.IGNORECASE)


@dataclass(frozen=True)
class NameLabels:
    """What the names of a set's files say. Without any label, they say nothing."""

    labels: list[str | None]
    #: Why they may be wrong.
    doubt: str | None = None

    def __bool__(self) -> bool:
        return any(self.labels)


def labels_in_names(stems: list[str], several: list[bool]) -> NameLabels:
    """Read names as labels. The whole name of a file of ``several`` shapes may be its class."""
    stems = _without_common_ending(stems)
    known: dict[str, str] = {}
    labels = [_before_number(stem, known) for stem in stems]
    if sum(map(bool, labels)) < len(stems) / 2:
        after = [match and match[1] for match in map(_NUMBER_FIRST.fullmatch, stems)]
        labels = max(labels, after, key=lambda each: sum(map(bool, each)))
    labels = [
        label or (stem if whole else None)
        for label, stem, whole in zip(labels, stems, several, strict=True)
    ]
    _join_near_misses(labels, stems)
    sizes = Counter(label for label in labels if label)
    nameless = {label for label in sizes if _is_nameless(label)}
    classes = {label: size for label, size in sizes.items() if label not in nameless}
    generic = all(map(words.GENERIC_NAME.fullmatch, classes))
    if len(classes) < 2 or (generic and not all(map(words.NUMBERED_CLASS.fullmatch, classes))):
        return NameLabels([None] * len(stems))
    odd = sum(1 for label, stem in zip(labels, stems, strict=True) if is_odd(label, stem))
    alone = [label for label, size in classes.items() if size == 1 and not all(several)]
    considered = sum(classes.values()) + odd
    labels = [None if label in nameless else label for label in labels]
    # Two files, bird1 and cat1, are two classes. A thousand different words are no classes.
    tiny = len(stems) <= 20 and not odd and all(map(str.isalpha, alone))
    misfits = odd + (0 if tiny else len(alone))
    if misfits > 0.7 * considered:
        return NameLabels([None] * len(stems))
    if odd > max(0.1 * considered, min(3, considered / 3)) or misfits > 0.4 * considered:
        return NameLabels(labels, f"{misfits:,} of {considered:,} names fit no class")
    return NameLabels(labels, _two_numbers(classes))


def is_odd(label: str | None, stem: str) -> bool:
    """Tell whether a person named a file, by another rule than the shapes."""
    return label is None and not stem.isdigit() and not words.UNLABELLED_NAME.fullmatch(stem)


def _without_common_ending(stems: list[str]) -> list[str]:
    """Shorten ``bird07_mask`` to ``bird07``, where nearly all names end so."""
    ending = re.compile(r"(?<=\d)\D+$")
    endings = Counter(
        match[0] for match in map(ending.search, stems[:: len(stems) // 999 + 1]) if match
    )
    for text, count in endings.most_common(1):
        if count >= 0.8 * len(stems[:: len(stems) // 999 + 1]) and text != ")":
            return [stem.removesuffix(text) for stem in stems]
    return stems


def _before_number(stem: str, known: dict[str, str]) -> str | None:
    match = _NUMBER_LAST.fullmatch(stem)
    if not match:
        return None
    label = match[1] or match[2]
    return known.setdefault(label, label)  # one string a class


def _join_near_misses(labels: list[str | None], stems: list[str]) -> None:
    """``bird``, ``bird07b`` and ``bird07 (1)`` belong with the other birds."""
    sizes = Counter(labels)
    for position, label in enumerate(labels):
        if label and sizes[label] > 1:
            continue
        stem = stems[position]
        # The longest start of the name that stops before a number, and is a class.
        ends = [match.start() for match in re.finditer(r"[-_ .]*\(?\d+", stem)]
        for start in (stem, *(stem[:end] for end in reversed(ends))):
            if start and sizes[start] > 1:
                labels[position] = start
                break


def _is_nameless(label: str) -> bool:
    plain = words.UNLABELLED_NAME.fullmatch(label) and not label[-1].isdigit()
    stamped = _LONG_NUMBER.search(label) and (
        not re.search(r"[^\W\d_]", label) or words.GENERIC_NAME.fullmatch(label)
    )
    return bool(plain or stamped or _HASH.fullmatch(label))


def _two_numbers(classes: dict[str, int]) -> str | None:
    """In ``oak_3_12``, the 3 may be part of the class or count specimens."""
    shorter = Counter(
        re.sub(r"[-_ .\d]*\d$", "", label) for label in classes if label[-1].isdigit()
    )
    if len(shorter) > 1 and min(shorter.values()) > 1 and shorter.total() >= 0.9 * len(classes):
        first = next(iter(shorter))
        longer = next(label for label in classes if label.startswith(first))
        return f"the class could be {longer!r} or {first!r}"
    return None
