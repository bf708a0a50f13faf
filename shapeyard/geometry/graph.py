"""A skeleton as a NetworkX graph of end and junction nodes."""

import networkx as nx
import numpy as np

from shapeyard.geometry.skeleton import Skeleton


def skeleton_graph(skeleton: Skeleton) -> nx.MultiGraph:
    """Nodes have ``kind``, ``row``, ``column`` and ``radius``; edges are the branches between.

    Ends come first, numbered clockwise from 0. An edge has ``length``, and ``points`` and
    ``radii`` from its lower node to its higher one. Two nodes either side of a hole share two
    edges. A bare ring or a dot has a single node, of kind "point".
    """
    degrees = skeleton.degrees
    pixels = [*skeleton.ends.tolist(), *np.flatnonzero(degrees > 2).tolist()] or [0]
    nodes = {pixel: node for node, pixel in enumerate(pixels)}
    neighbours = [[other for other in row if other >= 0] for row in skeleton.links.tolist()]

    graph = nx.MultiGraph()
    for pixel, node in nodes.items():
        row, column = skeleton.points[pixel].tolist()
        kind = "end" if degrees[pixel] == 1 else "junction" if degrees[pixel] > 2 else "point"
        graph.add_node(node, kind=kind, row=row, column=column, radius=float(skeleton.radii[pixel]))

    arrivals: set[tuple[int, int]] = set()
    for pixel, node in nodes.items():
        for first in neighbours[pixel]:
            if (pixel, first) in arrivals:
                continue
            branch = [pixel, first]
            while branch[-1] not in nodes:
                branch.append(sum(neighbours[branch[-1]]) - branch[-2])
            arrivals.add((branch[-1], branch[-2]))
            points = skeleton.points[branch]
            length = float(np.hypot(*np.diff(points, axis=0).T).sum())
            radii = skeleton.radii[branch]
            graph.add_edge(node, nodes[branch[-1]], length=length, points=points, radii=radii)
    return graph
