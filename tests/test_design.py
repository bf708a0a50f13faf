"""Rules for the whole package that no single module can keep."""

import ast
import inspect
from collections import defaultdict
from pathlib import Path

import grimp
import networkx as nx
import pytest

import shapeyard


def test_no_modules_import_each_other_in_a_circle():
    imports = grimp.build_graph("shapeyard", cache_dir=None)
    modules = imports.modules - {"shapeyard"}  # It only names its parts, and loads them on demand.
    graph = nx.DiGraph({each: imports.find_modules_directly_imported_by(each) for each in modules})
    assert [each for each in nx.strongly_connected_components(graph) if len(each) > 1] == []


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in Path(shapeyard.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.name)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


@pytest.mark.parametrize("name", shapeyard.__all__)
def test_each_public_parameter_is_documented(name):
    public, undocumented = getattr(shapeyard, name), []
    members = inspect.getmembers(public, inspect.isroutine) if inspect.isclass(public) else []
    own = [each for key, each in members if not key.startswith("_")]
    for each in [public, *own]:
        if (
            (each.__module__ or "").startswith("shapeyard")
            if hasattr(each, "__module__")
            else False
        ):
            try:
                parameters = inspect.signature(each).parameters
            except ValueError:  # An exception takes whatever its base class takes.
                continue
            text = inspect.getdoc(each) or ""
            section = text.partition("Parameters\n---")[2] + text.partition("Attributes\n---")[2]
            undocumented += [
                (each.__name__, p) for p in parameters if p != "self" and p not in section
            ]
    assert undocumented == []
