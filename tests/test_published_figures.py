"""The floors that the product promises, on the public sets."""

import pytest

from tests.commands import json_of


@pytest.mark.parametrize(
    ("dataset", "options", "least"),
    [
        ("kimia216", "--method skeleton-paths --protocol loo", 204 / 216),
        ("kimia216", "--protocol loo", 1),
        ("kimia99", "--protocol loo", 1),
        ("leaves33", "--protocol split:5", 0.98),
        ("MPEG7dataset.zip", "--protocol split:10", 0.985),
        ("nist-digits.zip", "--protocol split:60 --per-class 120", 0.98),
    ],
)
def test_accuracy_keeps_its_floor(data, dataset, options, least):
    found = json_of("evaluate", data / dataset, *options.split(), "--split-copies")
    assert found["accuracy"] >= least
    if found["method"] == "combined":
        assert found["calibration_error"] <= 0.05
