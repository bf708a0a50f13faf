import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import additive_chi2_kernel

from shapeyard import describe, path_distances
from shapeyard.distance.path_index import PathIndex, neighbourly_order
from tests.shapes import figures


def plain(a, b):
    a, b = a[:, None].astype(float), b[None].astype(float)
    return ((a - b) ** 2 / np.where(a + b > 0, a + b, 1)).sum(axis=2)


@given(
    st.integers(0, 40),
    st.integers(0, 100),
    st.integers(1, 60),
    st.sampled_from([1e-20, 1, 1e20]),
    st.integers(0, 1000),
)
def test_the_kernel_matches_equation_3(n, m, samples, scale, seed):
    random = np.random.default_rng(seed)
    a, b = (random.uniform(-1, 4, (rows, samples)).clip(0) * scale for rows in (n, m))
    np.testing.assert_allclose(path_distances(a, b), plain(a, b), rtol=1e-5, atol=1e-7 * scale)


def test_the_kernel_agrees_with_scikit_learn_and_is_zero_between_equals():
    a = np.random.default_rng(0).random((50, 50)).round(1)
    found = path_distances(a, a)
    np.testing.assert_allclose(found, -additive_chi2_kernel(a), rtol=1e-5)
    assert not np.diag(found).any()


@pytest.mark.parametrize("b", [[[1, 2, 3]], [1, 2], [[1, -2]], [[1, np.nan]], [[1, np.inf]]])
def test_what_is_no_set_of_paths_is_refused(b):
    with pytest.raises(ValueError, match=r"shapes|finite"):
        path_distances([[1, 2]], b)


@pytest.mark.parametrize("alpha", [1e-4, 0.005, 0.15, 100])
def test_skipping_far_blocks_changes_no_sum_of_likelihoods(alpha):
    each = [describe(mask).paths for mask in figures(4)[0]]
    paths = np.concatenate(each)
    owners = np.repeat(np.arange(len(each)), [len(some) for some in each])
    order = neighbourly_order(paths)
    assert sorted(order) == list(range(len(paths)))
    index = PathIndex.of(paths[order], owners[order] // 4, owners[order])

    squares = np.where(owners[:, None] == owners, np.inf, plain(paths, paths) ** 2)
    terms = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * alpha))
    expected = terms @ np.eye(3)[owners // 4]
    found, _ = index.likelihoods(paths, 3, alpha, without=owners)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-5)
