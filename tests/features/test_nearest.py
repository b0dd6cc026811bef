import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from wenlei.arrays import Rows
from wenlei.features.nearest import Index


def vectors(count, seed):
    """From features that every vector has down to ones that few have."""
    random = np.random.default_rng(seed)
    return (random.normal(size=(count, 60)) * (random.random((count, 60)) < 1 / np.arange(1, 61) ** 0.8)).astype("f")


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("similarity", ["dot", "cosine", "correlation"])
def test_neighbours_are_those_of_an_exhaustive_search(similarity, form):
    stored, queries = vectors(203, 0), vectors(37, 1)
    expected = queries @ stored.T if similarity == "dot" else 1 - cdist(queries, stored, similarity)
    index = Index.of(Rows.of(form(stored)), similarity)

    found, similarities = index.nearest(Rows.of(form(queries)), 7)

    np.testing.assert_allclose(similarities, -np.sort(-expected)[:, :7], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(expected, found, axis=1), similarities, atol=1e-5)
    everything = np.vstack(index.compare(Rows.of(form(queries)), lambda _, block: block))
    np.testing.assert_allclose(everything, expected, atol=1e-5)


def test_ties_go_to_the_earlier_vector_and_k_stops_at_the_size():
    index = Index.of(Rows.of(np.array([[0, 1], [2, 0], [1, 0]])), "cosine")
    found, similarities = index.nearest(Rows.of(np.array([[3, 0]])), 10)
    assert found.tolist() == [[1, 2, 0]]
    assert similarities.tolist() == [[1, 1, 0]]


@pytest.mark.parametrize("similarity", ["dot", "cosine", "correlation"])
def test_an_empty_vector_is_like_nothing(similarity):
    rows = Rows.of(csr_array(np.array([[0, 0, 0], [1, 2, 0]])))
    similarities = np.vstack(Index.of(rows, similarity).compare(rows, lambda _, block: block))
    assert not similarities[0].any()
    assert not similarities[:, 0].any()
