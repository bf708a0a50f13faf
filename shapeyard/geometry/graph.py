"""A skeleton as a NetworkX graph of end and junction nodes."""

import networkx as nx

from shapeyard.geometry.branches import Branches
from shapeyard.ragged import Array


def skeleton_graph(branches: Branches, lengths: Array) -> nx.MultiGraph:
    """Return a graph whose edges are the branches, which have the given ``lengths``.

    A node has ``kind``, ``row``, ``column`` and ``radius``. Ends come first, numbered clockwise
    from 0. An edge has ``length``, and ``points`` and ``radii`` from its lower node to its higher
    one. Two nodes either side of a hole share two edges. A bare ring or a dot has a single node,
    of kind "point".
    """
    graph = nx.MultiGraph()
    nodes = {pixel: node for node, pixel in enumerate(branches.nodes.tolist())}
    for pixel, node in nodes.items():
        row, column = branches.points[pixel].tolist()
        kind = "end" if node < branches.ends else "junction" if branches.junctions else "point"
        graph.add_node(node, kind=kind, row=row, column=column, radius=float(branches.radii[pixel]))
    for trail, length in zip(branches.trails, lengths.tolist(), strict=True):
        pixels = trail if nodes[trail[0]] <= nodes[trail[-1]] else trail[::-1]
        points, radii = branches.points[pixels], branches.radii[pixels]
        graph.add_edge(
            nodes[pixels[0]], nodes[pixels[-1]], length=length, points=points, radii=radii
        )
    return graph
