"""Skeletons as GraphML."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import networkx as nx

from shapeyard.storage.shapes import Shape, ShapeFile

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_skeletons(shapes: ShapeFile, folder: Path) -> Iterator[int]:
    """Write a file for each shape, as most programs read one graph a file. Yield the count."""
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
