"""Counting what cutting a set's images gave and left out."""

from collections import Counter

from shapeyard.datasets.objects.cutting import Cut
from shapeyard.datasets.objects.inventory import CARD, SCALE_BAR, SPECK, STRIP

_SHEET, _OBJECT, _PARTED = "sheet", "object", "parted"
#: All that a tally counts.
TALLIED = (_SHEET, _OBJECT, _PARTED, SPECK, STRIP, SCALE_BAR, CARD)


def tally_of(found: Cut) -> Counter[str]:
    """Count one input's objects and what was left out. The tallies of inputs add up."""
    objects = [shape for shape in found.shapes if shape.item]
    parted = sum(shape.parted for shape in objects)
    counts = {_SHEET: int(bool(objects)), _OBJECT: len(objects), _PARTED: parted}
    return found.left_out + Counter(counts)


def notes_on(tally: Counter[str]) -> list[str]:
    """Return a tally in sentences. There are none if every input was one plain shape."""

    def counted(kind: str, noun: str = "") -> str:
        return f"{tally[kind]:,} {noun or kind}{'' if tally[kind] == 1 else 's'}"

    notes = []
    if tally[_SHEET]:
        parted = f", {tally[_PARTED]:,} of them parted from a neighbour" if tally[_PARTED] else ""
        notes.append(
            f"Objects: {tally[_OBJECT]:,} in {counted(_SHEET, 'image')}{parted}. "
            "`shapeyard inspect --overlay` draws them."
        )
    if left_out := [counted(kind) for kind in (SPECK, STRIP, SCALE_BAR, CARD) if tally[kind]]:
        notes.append(f"Left out of the images: {', '.join(left_out)}.")
    return notes
