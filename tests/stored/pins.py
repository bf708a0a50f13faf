"""What each version computes and stores, in a few numbers.

After raising a version, pin it with `python -m tests.stored.pins`. That never changes a pin.
"""

import json
import tempfile
import zlib
from pathlib import Path

import h5py
import numpy as np

from shapeyard.learning.combined import views
from shapeyard.learning.descriptors import VERSIONS, Descriptor, Descriptors
from shapeyard.learning.features.vector import BLOCKS, columns_of
from shapeyard.learning.methods import BUILT_IN, classifier_type
from shapeyard.parameters import Orientation
from shapeyard.storage.header import FORMAT_VERSION
from shapeyard.storage.model_records import Examples, ModelInfo
from shapeyard.storage.names import Names
from shapeyard.storage.records import schema
from shapeyard.tasks.plan import PLAN_VERSION
from tests.jobs import run_here
from tests.shapes import disc, figures, hook, table_of, training_of, write_set

PINS = Path(__file__).with_name("pins.json")


def projections(values):
    """Any change to the values changes these, by about the share that it changes the values."""
    values = np.nan_to_num(np.ravel(values).astype(float))
    directions = np.random.default_rng(0).normal(size=(4, len(values)))
    length = np.linalg.norm(values)
    return [len(values), *np.round([np.log(length), *(directions @ values / length)], 4).tolist()]


def descriptors():
    """Processors round differently, which moves the projections by less than a tenth of this."""
    holed = np.pad(~np.pad(disc(9), 30), 2)
    cracked = disc(40) & (np.abs(np.arange(81) - 30) > 1)
    table = table_of([*figures(1)[0], hook(0), holed, cracked, np.eye(30, dtype=bool)])
    weights = [views.weights(view, True) for view in Orientation if view is not Orientation.AUTO]
    blocks = [table.features[:, columns_of([block])] for block in BLOCKS]
    values = {
        Descriptor.CHAIN_CODES: [table.chain_codes.values],
        Descriptor.PATHS: [table.paths.values, table.path_lengths.values],
        Descriptor.FEATURES: [*blocks, views.Scaling.fit(table.features).factors, weights],
        Descriptor.SIGNATURES: [table.signatures],
        Descriptor.MEASURES: [np.arcsinh(table.measures)],
    }
    for name, arrays in values.items():
        yield f"{name} {VERSIONS[name]}", [projections(each) for each in arrays], 0.01


def classifiers():
    masks, labels = figures(4)
    trained, queries = table_of(masks), table_of(figures(1, classes=6, first=50)[0])
    for method in BUILT_IN:
        kind = classifier_type(method)
        answers = kind.fit(training_of(trained, labels)).probabilities(queries).round(3).tolist()
        needs = ", ".join(f"{each} {VERSIONS[each]}" for each in sorted(kind.needs))
        yield f"layout of {method} {kind.version}", list(schema(kind)), 0
        yield f"answers of {method} {kind.version} on {needs}", answers, 0.02


def layouts():
    lines = {
        kind.__name__: list(schema(kind)) for kind in (ModelInfo, Examples, Names, Descriptors)
    }
    yield f"format {FORMAT_VERSION}", lines, 0


def units():
    masks, labels = figures(3)
    with tempfile.TemporaryDirectory() as name:
        folder = write_set(Path(name, "set"), masks, label=["", *labels[1:]])
        job = run_here(folder, Path(name, "out"))
    found = {}
    for stage in job.plan.stages:
        with job.reading(job.plan.units(stage.name)[0]) as file:
            found[stage.name] = _contents(file)
    yield f"plan {PLAN_VERSION}", found, 0.05


def _contents(file):
    """Each array's size and the logarithm of its length, which hardly depend on the processor."""
    found = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind == "S":
            found[name] = f"{zlib.crc32(item[()].tobytes()):x}"
        elif isinstance(item, h5py.Dataset):
            length = np.linalg.norm(np.nan_to_num(item[()].astype(float)))
            found[name] = f"{item.size}", round(float(np.log1p(length)), 3)

    file.visititems(visit)
    return found


KINDS = descriptors, classifiers, layouts, units

if __name__ == "__main__":
    today = {name: values for kind in KINDS for name, values, _ in kind()}
    pins = today | (json.loads(PINS.read_text(encoding="utf-8")) if PINS.exists() else {})
    lines = (f"{json.dumps(name)}: {json.dumps(pins[name])}" for name in today)
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
