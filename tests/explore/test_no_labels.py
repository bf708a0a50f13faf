"""The job for a set without labels."""

import pytest
from sklearn.metrics import adjusted_mutual_info_score

from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.inference import queries
from tests.explore.figures import Result, write_figures


def test_every_shape_gets_a_morphotype_an_oddness_and_a_place(unlabelled):
    result, truth = unlabelled
    found = result.column("morphotype")
    assert (result.summary.kind, result.summary.morphotypes) == (
        "explore",
        len(set(found.values())),
    )
    assert adjusted_mutual_info_score([truth[name] for name in found], [*found.values()]) > 0.85
    for row in result.rows:
        assert float(row["oddness"]) > 0
        assert all(0 <= float(row[axis]) <= 1 for axis in ("map_x", "map_y"))
        assert row["label"] == row["given_label"] == ""
    asked = {int(rank): truth[name] for name, rank in result.column("ask").items() if rank}
    assert sorted(asked) == [1, 2, 3, 4, 5]
    assert len({asked[rank] for rank in (1, 2, 3)}) == 3


def test_the_report_draws_them_with_no_script_and_the_model_serves_similar(unlabelled):
    result, truth = unlabelled
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert all(f'<section id="{name}">' in page for name in ("morphotypes", "odd", "map"))
    assert "<script" not in page
    query = str(result.folder.parent / "set" / "4.png")
    (row,) = queries.similar(result.model, [query], Reading(), top=15)
    assert {truth[each["source"]] for each in row["similar"]} == {truth["4.png"]}


def test_a_number_of_morphotypes_can_be_asked_for_where_there_are_no_labels(trained, tmp_path):
    result = Result(trained.shapes, tmp_path / "a", labels_from="none", morphotypes=5)
    assert set(result.column("morphotype").values()) == set("12345")
    with pytest.raises(ShapeyardError, match="--labels-from none"):
        Result(trained.shapes, tmp_path / "b", morphotypes=5)


def test_a_labelled_set_gets_the_map_and_is_asked_nothing(trained):
    assert all(row["map_x"] and not row["ask"] for row in trained.rows)
    assert "coloured by class" in (trained.folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_set_is_explored_too(count, tmp_path):
    write_figures(tmp_path / "set", "{number}.png", range(count), ["bird"])
    result = Result(tmp_path / "set", tmp_path / "result")
    assert [row["morphotype"] for row in result.rows] == ["1"] * count
