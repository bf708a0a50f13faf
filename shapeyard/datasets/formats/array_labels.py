"""Which array of a file, or of the files beside it, labels a stack of shapes."""

import math
import re

from shapeyard.datasets.formats.stored_array import LABEL_WORDS, StoredArray
from shapeyard.errors import DatasetError

_MEASURE_WORDS = re.compile("score|conf|area|size|ind(ex|ices)|image.?id", re.I)


def labels_for(name: str, count: int, lists: list[StoredArray]) -> list[str | None] | None:
    """Take labels from the list that is as long as a stack, and named most like it."""

    def fit(each: StoredArray) -> tuple[bool, int]:
        shared = set(re.split(r"[\W_]", name.lower())) & set(re.split(r"[\W_]", each.name.lower()))
        return bool(LABEL_WORDS.search(each.name)), len(shared)

    def of_another_split(each: StoredArray) -> bool:
        splits = [set(re.findall("train|test|val", text.lower())) for text in (name, each.name)]
        return all(splits) and splits[0] != splits[1]

    fitting = [each for each in lists if each.shape[0] == count and not of_another_split(each)]
    fitting = [each for each in fitting if fit(each)[0] or not _is_measure(each)]
    fitting.sort(key=fit, reverse=True)
    if not fitting:
        return None
    labels = [_text(value) for value in fitting[0].values.tolist()]
    if not fit(fitting[0])[0] and len(set(labels)) == count:
        return None  # ids or measurements
    if len(fitting) > 1 and fit(fitting[0]) == fit(fitting[1]):
        raise DatasetError(
            f"both {fitting[0].name!r} and {fitting[1].name!r} could label {name!r}; "
            "name one of them 'labels' alone"
        )
    return labels


def _is_measure(array: StoredArray) -> bool:
    fractions = array.dtype.kind == "f" and bool((array.values % 1 > 0).any())
    return fractions or bool(_MEASURE_WORDS.search(array.name))


def _text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)) or None
