"""Measures as CSV, and chain codes and prototypes as text."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapeyard import texts
from shapeyard.geometry.measures import Measures
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.ragged import Array
from shapeyard.storage.atomic import replacing
from shapeyard.storage.export.sources import batches
from shapeyard.storage.shapes import ShapeFile
from shapeyard.storage.tables import write_table


def write_measures(shapes: ShapeFile, path: Path) -> None:
    """Write each shape's measures, and after them the other columns of its label table."""
    header = ["source", "item", "label", *Measures._fields, "unit"]
    others, properties = shapes.properties.headings(), iter(shapes.properties)
    for heading in others:
        while heading in header:  # A table may have a length of its own.
            heading = f"table_{heading}"
        header.append(heading)

    def rows() -> Iterator[list[object]]:
        kinds = list(Measures.__annotations__.values())
        for batch in batches(shapes):
            names, described = shapes.names, shapes.descriptors
            columns = (names.source, names.item, names.label, described.units)
            measures = shapes.measures(np.arange(*batch.indices(len(shapes))))
            for *text, unit, values in zip(*(c[batch] for c in columns), measures, strict=True):
                numbers = (kind(each) for kind, each in zip(kinds, values, strict=True))
                yield [*text, *map(_rounded, numbers), unit, *map(next(properties).get, others)]

    with replacing(path) as temporary:
        write_table(temporary, header, rows())


def _rounded(number: float) -> float:
    """Keep six significant digits, and all before the point."""
    if not isinstance(number, float) or not math.isfinite(number):
        return number
    return round(number) if number.is_integer() or abs(number) >= 1e5 else float(f"{number:.6g}")


def write_chain_codes(shapes: ShapeFile, path: Path) -> None:
    """Write ``LABEL DIGITS`` on each line, which Shapeyard reads as a dataset."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as stream:
        for batch in batches(shapes):
            codes = shapes.descriptors.chain_codes.take(range(len(shapes))[batch])
            for row, label in enumerate(texts.decode(shapes.names.label[batch])):
                digits = (codes[row] + ord("0")).tobytes().decode()
                print(f"{_word(label)} {digits}".strip(), file=stream)


def write_prototypes(model: PrototypeModel, classes: Array, path: Path) -> None:
    """Write the label, the number of members and the directions on each line, between tabs."""
    names, prototypes = texts.decode(classes), model.prototypes
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as stream:
        for row, (label, members) in enumerate(
            zip(model.labels, prototypes.members.lengths, strict=True)
        ):
            directions = " ".join(
                "?" if math.isnan(each) else f"{round(each, 3) % 8:g}"
                for each in prototypes.directions[row].tolist()
            )
            print(_word(names[label]), members, directions, sep="\t", file=stream)


def _word(label: str) -> str:
    """Put a label on one line, and in quotes unless it is a plain word."""
    if re.fullmatch(r"[\w.+-]*", label) and not re.search("[0-9]{8}", label):
        return label
    return '"' + re.sub(r"[^\S ]", " ", label).replace('"', '""') + '"'
