"""Numbers as people's programs write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Iterable

from shapeyard.datasets.files.rows import MISSING
from shapeyard.errors import UnusableShapeError

_SPACES = " '\u00a0\u202f\u2019"
_NUMBER = re.compile(
    rf"[-+\u2212]?(?:\d+(?:[.,]\d+|\.)?|[.,]\d+|\d{{1,3}}(?:[.,{_SPACES}]\d{{3}})+(?:[.,]\d+)?)"
    r"(?:[eE][-+]?\d+)?"
)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def number_reader(sample: Iterable[str]) -> Callable[[str], float]:
    """Return a function that reads numbers written as in this sample, and NaN for an empty cell.

    The function raises `ValueError` for any other text.
    """
    decimal = _decimal_mark(list(sample))
    other = "," if decimal == "." else "."
    plain = str.maketrans({"\u2212": "-", decimal: "."} | dict.fromkeys(_SPACES + other))
    grouped = re.compile(rf"[-+\u2212]?\d{{1,3}}(?:[{other}]\d{{3}})+(?:[{decimal}]\d*)?")

    def read(text: str) -> float:
        if decimal == "." and "_" not in text:
            try:
                return float(text)
            except ValueError:
                pass
        if text in MISSING:
            return math.nan
        if not is_number(text):
            raise ValueError(text)
        if other in text and not grouped.fullmatch(text):
            return float(text.replace(",", "."))
        return float(text.translate(plain))

    return read


def _decimal_mark(texts: list[str]) -> str:
    grouped = ""
    for text in (each for each in texts if ("." in each or "," in each) and is_number(each)):
        mark = max(".,", key=text.rfind)
        if text.count(mark) > 1:
            return "," if mark == "." else "."
        if not _GROUPED[mark].fullmatch(text):
            return mark
        grouped = grouped or text
    # Every mark has three digits after it. Beside 987, 1,002 may be a thousand and two.
    if grouped and any(re.fullmatch(r"[-+]?[1-9]\d\d", text) for text in texts):
        raise UnusableShapeError(
            f"{grouped} could have decimals or thousands; save the numbers without separators "
            "of thousands, or with another count of decimals"
        )
    return max(".,", key=grouped.rfind)
