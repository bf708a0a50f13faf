"""Nothing that a stored file or a running job depends on changes without its version."""

import json

import pytest

from shapeyard.learning.combined import anchoring
from shapeyard.learning.features import outline
from tests.stored import pins

PINNED = json.loads(pins.PINS.read_text(encoding="utf-8"))


def differences(found, pinned, tolerance, path=""):
    if isinstance(pinned, dict) and found.keys() == pinned.keys():
        for key in pinned:
            yield from differences(found[key], pinned[key], tolerance, f"{path}/{key}")
    elif isinstance(pinned, list) and len(found) == len(pinned):
        for own, other in zip(found, pinned, strict=True):
            yield from differences(own, other, tolerance, path)
    elif abs(found - pinned) > tolerance if isinstance(pinned, float) else found != pinned:
        yield path or "values"


def changed(kind):
    found = {}
    for name, values, tolerance in kind():
        assert name in PINNED, f"pin {name} with `python -m tests.stored.pins`"
        if places := set(differences(values, PINNED[name], tolerance)):
            found[name] = sorted(places)
    return found


@pytest.mark.parametrize("kind", pins.KINDS)
def test_what_a_version_computes_has_not_changed(kind):
    assert not changed(kind), "raise these versions; docs/architecture.md says where"


def test_a_changed_feature_is_noticed(monkeypatch):
    monkeypatch.setattr(outline, "_ARC_STEPS", (8, 16, 32, 64, 128, 190))
    assert [name.split()[0] for name in changed(pins.descriptors)] == ["features"]


def test_a_changed_constant_is_noticed(monkeypatch):
    monkeypatch.setattr(anchoring, "GAMMA", 0.2)
    assert any(name.startswith("answers of combined") for name in changed(pins.classifiers))


def test_every_stored_array_states_its_type_and_its_axes():
    layouts = json.dumps([pin for name, pin in PINNED.items() if name.startswith(("lay", "form"))])
    assert "float16[references, features]" in layouts
    assert "ndarray" not in layouts.lower()
    assert "Ragged" not in layouts
