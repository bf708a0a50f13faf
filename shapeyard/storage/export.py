"""A job's result as plain files for other programs."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import networkx as nx

from shapeyard import texts
from shapeyard.errors import StoredFileError
from shapeyard.geometry.description import Measures
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.ragged import Array
from shapeyard.storage.atomic import replacing
from shapeyard.storage.header import open_checked
from shapeyard.storage.shapes import Shape, ShapeFile
from shapeyard.storage.tables import write_table

_FILES = ("shapes.h5", "model.h5")
_BATCH = 4096
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def result_files(result: Path) -> tuple[Path | None, Path | None]:
    """The shapes file and the model file that a folder holds, or that a file is."""
    if result.is_dir():
        shapes, model = (path if path.exists() else None for path in map(result.joinpath, _FILES))
        if not (shapes or model):
            raise StoredFileError(f"{result} holds no job's result; make one with `shapeyard run`")
        return shapes, model
    try:
        open_checked(result, "shapes").close()
    except StoredFileError:
        if result.name == _FILES[0]:
            raise
        return None, result
    return result, None


def write_measures(shapes: ShapeFile, path: Path) -> None:
    def rows() -> Iterator[list[object]]:
        kinds = list(Measures.__annotations__.values())
        for batch in _batches(shapes):
            names, described = shapes.names, shapes.descriptors
            columns = (names.source, names.item, names.label, described.measures, described.units)
            for *text, values, unit in zip(*(each[batch] for each in columns), strict=True):
                numbers = (kind(each) for kind, each in zip(kinds, values, strict=True))
                yield [*text, *map(_rounded, numbers), unit]

    with replacing(path) as temporary:
        write_table(temporary, ["source", "item", "label", *Measures._fields, "unit"], rows())


def _rounded(number: float) -> float:
    """Keep six significant digits, and all before the point."""
    if not isinstance(number, float) or not math.isfinite(number):
        return number
    return round(number) if number.is_integer() or abs(number) >= 1e5 else float(f"{number:.6g}")


def write_chain_codes(shapes: ShapeFile, path: Path) -> None:
    """``LABEL DIGITS`` on each line, which Shapeyard reads as a dataset."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as stream:
        for batch in _batches(shapes):
            codes = shapes.descriptors.chain_codes.take(range(len(shapes))[batch])
            for row, label in enumerate(texts.decode(shapes.names.label[batch])):
                digits = (codes[row] + ord("0")).tobytes().decode()
                print(f"{_word(label)} {digits}".strip(), file=stream)


def write_prototypes(model: PrototypeModel, classes: Array, path: Path) -> None:
    """The label, the number of members and the directions on each line, between tabs."""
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


def write_skeletons(shapes: ShapeFile, folder: Path) -> Iterator[int]:
    """A file for each shape, since most programs read one graph a file. Yields the count done."""
    folder.mkdir(exist_ok=True)
    for old in folder.glob("[0-9]*-*.graphml"):
        old.unlink()
    digits = len(str(len(shapes)))
    for number, shape in enumerate(shapes, 1):
        # The number alone tells files apart. The rest only helps people.
        name = re.sub(r"\W+", "_", f"{PurePosixPath(shape.source).stem} {shape.item}".strip())
        nx.write_graphml(_plain_graph(shape), folder / f"{number:0{digits}}-{name[:48]}.graphml")
        yield number


def _plain_graph(shape: Shape) -> nx.MultiGraph:
    """GraphML has no arrays, so a branch's points and radii become text."""
    graph, plain = shape.description.skeleton, nx.MultiGraph()
    for name in ("source", "item", "label"):
        plain.graph[name] = _NOT_IN_XML.sub("\ufffd", getattr(shape, name) or "")
    plain.add_nodes_from(graph.nodes(data=True))
    # Edge keys become GraphML ids, which must differ throughout the file.
    for key, (first, second, branch) in enumerate(graph.edges(data=True)):
        points = " ".join(f"{row:g},{column:g}" for row, column in branch["points"].tolist())
        radii = " ".join(f"{radius:.2f}" for radius in branch["radii"].tolist())
        plain.add_edge(first, second, key, length=branch["length"], points=points, radii=radii)
    return plain


def _batches(shapes: ShapeFile) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, len(shapes), _BATCH))


def _word(label: str) -> str:
    """On one line, and in quotes unless it is a plain word."""
    if re.fullmatch(r"[\w.+-]*", label) and not re.search("[0-9]{8}", label):
        return label
    return '"' + re.sub(r"[^\S ]", " ", label).replace('"', '""') + '"'
