"""The stages that only a large set gets, on a small set with the limits lowered."""

from functools import partial

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shapeyard import open_shapes
from shapeyard.learning import gallery, neighbours
from shapeyard.learning.copies import links
from shapeyard.learning.exploring import sampled
from shapeyard.learning.exploring.asking import ask_ranks_by_sample, ranked_rows
from shapeyard.learning.methods import BUILT_IN
from shapeyard.learning.prototypes import merging
from shapeyard.storage.summary import Summary
from shapeyard.tasks.pipeline import copies, mapping, modelling, table
from tests.explore.figures import Result, figure_mask, write_figures
from tests.jobs import run_here


@pytest.fixture(scope="module")
def new_shapes(tmp_path_factory):
    """A model, 60 shapes and 3 copies without labels, and the kind of each."""
    folder = tmp_path_factory.mktemp("large")
    write_figures(folder / "known", "{kind}/{seed}.png", range(3))
    truth = write_figures(folder / "new", "{number}.png", range(3, 23))
    for number, kind in enumerate(list(truth.values())[:3]):
        Image.fromarray(figure_mask(kind, 3).T).save(folder / f"new/{100 + number}.png")
        truth[f"{100 + number}.png"] = kind
    return Result(folder / "known", folder / "model").model, folder / "new", truth


def test_a_large_sets_result_does_not_depend_on_its_units(new_shapes, tmp_path, monkeypatch):
    model, folder, truth = new_shapes
    for module, name, value in (
        (neighbours, "MAX_EXACT", 30),
        (links, "MAX_EXACT", 30),
        (neighbours, "_LEAF", 8),
        (sampled, "MOST_POINTS", 40),
        (sampled, "_LANDMARKS", 36),
    ):
        monkeypatch.setattr(module, name, value)
    with monkeypatch.context() as many_units:
        many_units.setattr(copies, "MOST_IN_ONE_UNIT", 25)
        many_units.setattr(mapping, "_PLACED_A_UNIT", 25)
        shared = Result(folder, tmp_path / "shared", model=model)
    # As for sheets, whose objects the plan cannot count.
    monkeypatch.setattr(mapping, "_placing_units", lambda size: 0)
    alone = Result(folder, tmp_path / "alone", model=model)

    for stage, units in (("copies-tree", 6), ("copies-links", 3), ("place", 3)):
        assert [len(each.job.plan.units(stage)) for each in (shared, alone)] == [units, 0]
    assert shared.rows == alone.rows
    duplicates = {source: first for source, first in shared.column("duplicate_of").items() if first}
    assert duplicates == {
        f"{folder.as_posix()}/{100 + n}.png": f"{folder.as_posix()}/{n}.png" for n in range(3)
    }
    assert sorted(int(row["ask"]) for row in shared.rows if row["ask"]) == [*range(1, 8)]
    places = np.array([(row["map_x"], row["map_y"]) for row in shared.rows], float)
    kinds = np.array([truth[row["source"].rpartition("/")[2]] for row in shared.rows])
    assert (kinds[neighbours.nearest_neighbours(places, 5)[0]] == kinds[:, None]).mean() > 0.95


def test_a_set_that_turns_out_small_is_mapped_whole(new_shapes, tmp_path, monkeypatch):
    model, folder, _ = new_shapes
    files = sorted(folder.iterdir())[:9]
    expected = Result(files, tmp_path / "plain", model=model).rows
    monkeypatch.setattr(mapping, "_placing_units", lambda size: 2)
    assert Result(files, tmp_path / "guessed", model=model).rows == expected


def test_more_units_than_distinct_shapes_find_the_copies(new_shapes, tmp_path, monkeypatch):
    (tmp_path / "same").mkdir()
    for number in range(4):
        Image.fromarray(figure_mask("person", 0)).save(tmp_path / f"same/{number}.png")
    monkeypatch.setattr(copies, "MOST_IN_ONE_UNIT", 2)
    assert Result(tmp_path / "same", tmp_path / "out", model=new_shapes[0]).summary.duplicates == 3


def test_trees_that_were_searched_apart_give_what_one_search_does():
    points = np.random.default_rng(0).normal(size=(neighbours.MAX_EXACT + 1, 8))
    apart = [neighbours.nearest_neighbours(points, 5, trees=[tree]) for tree in range(3)]
    rows, distances = neighbours.nearest_of_all(*zip(*apart, strict=True))
    expected_rows, expected = neighbours.nearest_neighbours(points, 5, trees=range(3))
    np.testing.assert_allclose(distances, expected, atol=1e-4)
    assert (rows == expected_rows).mean() > 0.999 > (apart[0][0] == expected_rows).mean()


@given(st.integers(0, 2**32), st.integers(3, 40), st.integers(0, 9))
def test_the_nearest_points_come_in_order(seed, size, queried):
    random = np.random.default_rng(seed)
    points, queries = (random.integers(-9, 9, (rows, 4)) for rows in (size, queried))
    squares = np.square(queries[:, None] - points).sum(axis=2)
    expected = np.argsort(squares, axis=1, kind="stable")[:, :3]
    assert np.array_equal(neighbours.nearest_among(points, queries, 3), expected)


def test_a_sample_asks_first_for_each_group_without_labels_and_never_for_a_copy():
    random, groups = np.random.default_rng(0), np.arange(3000) % 6
    vectors = np.eye(8)[groups] + random.normal(0, 0.03, (3000, 8))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    originals, labelled = np.arange(3000) % 2400, groups < 2
    ranks = ask_ranks_by_sample(vectors, originals, labelled, np.ones(3000), 200, seed=0)
    asked = ranked_rows(ranks)
    assert ranks[asked].tolist() == [*range(1, 301)]
    assert set(groups[asked[:4]]) == set(groups[asked]) == {2, 3, 4, 5}
    assert asked.max() < 2400


def test_no_shape_is_its_own_neighbour_among_the_landmarks():
    vectors = np.random.default_rng(0).normal(size=(50, 8))
    rows = np.arange(50)
    found = sampled.SampledOverview.of(vectors, rows, np.ones(50, bool), np.ones(50), seed=0)
    expected, _ = neighbours.nearest_neighbours(vectors, 4)
    assert np.array_equal(found.places(rows).neighbours, expected)


def test_a_model_does_not_depend_on_its_units_or_on_what_fits_in_memory(tmp_path, monkeypatch):
    # With its own test part, a set is fitted only once.
    write_figures(tmp_path / "train", "{kind}/{seed}.png", range(6))
    write_figures(tmp_path / "test", "{kind}/{seed}.png", [6])
    dataset, options = [tmp_path / "train", tmp_path / "test"], {"methods": list(BUILT_IN)}
    monkeypatch.setattr(gallery, "_BATCH", 4)
    monkeypatch.setattr(merging, "MERGE_PART", 4)
    alone = Result(dataset, tmp_path / "alone", **options)
    monkeypatch.setattr(table, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(merging, "_JOINED_A_UNIT", 9)
    monkeypatch.setattr(modelling, "_MOST_IN_ONE_UNIT", 0)
    monkeypatch.setattr(modelling, "_EMBEDDED_A_UNIT", 8)
    shared = Result(dataset, tmp_path / "shared", **options)

    for stage, units in (("prototypes-join", 2), ("gallery-vectors", 3)):
        assert [len(each.job.plan.units(stage)) for each in (shared, alone)] == [units, 0]
    assert shared.rows == alone.rows
    np.testing.assert_equal(arrays_in(shared.model), arrays_in(alone.model))

    with table.descriptors_of(shared.job) as sharded, open_shapes(shared.shapes) as whole:
        assert len(shared.job.plan.units("extract")) == 3
        for rows in ([], range(21), [20, 7, 8, 0]):
            found, expected = (each.take(rows) for each in (sharded, whole.descriptors))
            assert np.array_equal(found.features, expected.features)
            assert np.array_equal(found.paths.values, expected.paths.values)
        for key in (-1, slice(3, None, 7), slice(5, 17), np.array([2, 9])):
            assert np.array_equal(sharded.features[key], whole.descriptors.features[key])


@pytest.mark.parametrize("options", [{"labels_from": "none"}, {"protocol": "loo"}])
def test_the_other_kinds_of_job_can_read_from_the_shards(tmp_path, monkeypatch, options):
    write_figures(tmp_path / "set", "{kind}/{seed}.png", range(4))
    run = partial(run_here, tmp_path / "set", methods=["combined", "skeleton-paths"], **options)
    run(tmp_path / "in-memory")
    monkeypatch.setattr(table, "_MOST_BYTES_IN_MEMORY", 0)
    run(tmp_path / "sharded")
    assert Summary.of(tmp_path / "sharded") == Summary.of(tmp_path / "in-memory")


def arrays_in(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}
