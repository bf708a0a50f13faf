"""`--columns`: the cells of a table on their way to a classifier."""

import pytest

from shapeyard import open_shapes
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.labels.evidence import cells_of, find_evidence
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError, ShapeyardError
from shapeyard.inference import queries
from tests.explore.figures import Result, write_figures, write_rows

pytestmark = pytest.mark.usefixtures("few_damaged_copies")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1,5", "12", "NA", ""], [b"1.5", b"12", b"", b""]),
        (["1,250", "980.5", "1,001.5"], [b"1250", b"980.5", b"1001.5"]),
        (["red, dark", "1,5"], [b"red, dark", b"1,5"]),
    ],
)
def test_a_comma_is_read_as_its_column_uses_it(written, read):
    entries = [Entry("a.png", properties={"Size (mm)": text}) for text in written]
    evidence = find_evidence(entries, ["size_mm"], for_model=False)
    assert cells_of([entry.properties for entry in entries], evidence)[:, 0].tolist() == read


def test_the_columns_reach_the_stored_shapes_and_a_model_asks_for_them(tmp_path):
    truth = write_figures(tmp_path / "set", "{kind}/{seed}.png", range(3))
    rows = [(name, f"{number},5", "x" * number) for number, name in enumerate(truth)]
    table = write_rows(tmp_path / "set/fish.csv", ("picture", "weight", "site"), *rows)
    result = Result(tmp_path / "set", tmp_path / "result", columns="site,weight")
    assert result.column("given_label") == truth
    with open_shapes(result.shapes) as shapes:
        cells = dict(zip(shapes.names.source[:], shapes.descriptors.cells[:].tolist(), strict=True))
    assert cells == {n.encode(): [s.encode(), w.replace(",", ".").encode()] for n, w, s in rows}

    image = [str(tmp_path / "set/person/1.png")]
    assert queries.classify(result.model, image, Reading(labels=table))[0]["label"] == "person"
    assert len(queries.classify(result.model, [str(result.shapes)], Reading())) == 9
    with pytest.raises(DatasetError, match="no column 'site' for the model"):
        queries.classify(result.model, image, Reading())
    with pytest.raises(DatasetError, match="no column 'age' for --columns; the columns are weight"):
        Result(tmp_path / "set", tmp_path / "unknown", columns="weight,age")
    with pytest.raises(ShapeyardError, match="needs a method that reads them"):
        Result(tmp_path / "set", tmp_path / "deaf", columns="site", methods="prototypes")
    with pytest.raises(DatasetError, match="holds the labels"):
        Result(tmp_path / "set", tmp_path / "leak", columns="site", label_column="site")
