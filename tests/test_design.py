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


def routines_of(public):
    """The function or class itself, and its public methods that Shapeyard wrote."""
    members = inspect.getmembers(public, callable) if inspect.isclass(public) else []
    own = [each for name, each in members if not name.startswith("_")]
    return [public, *(each for each in own if "shapeyard" in getattr(each, "__module__", ""))]


@pytest.mark.parametrize("name", sorted(set(shapeyard.__all__) - {"ShapeyardError"}))
def test_each_public_parameter_is_documented(name):
    for routine in routines_of(getattr(shapeyard, name)):
        documented = (inspect.getdoc(routine) or "").partition("\n---")[2]
        parameters = inspect.signature(routine).parameters.keys() - {"self"}
        missing = [each for each in parameters if each[0] != "_" and each not in documented]
        assert not missing, routine
