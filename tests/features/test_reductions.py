import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.sparse import csr_array
from sklearn import manifold as theirs
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

import wenlei
from wenlei.arrays import Rows
from wenlei.errors import ModelFileError
from wenlei.features import lsi
from wenlei.features.lsi import Lsi
from wenlei.features.manifold import Isomap, Laplacian, Lle

MANIFOLDS = [Isomap, Lle, Laplacian]
REDUCERS = [Lsi, *MANIFOLDS]


def rows(points):
    return Rows.of(csr_array(np.array(points, np.float32)))


def placed(reduction, points):
    return reduction.apply(rows(points)).to_scipy().toarray()


@pytest.fixture(scope="module")
def sheet():
    """Points on a curved sheet, of unit length."""
    u, v = np.random.default_rng(0).random((2, 300))
    return normalize(np.column_stack([2 * u, v, np.ones(300), u * u]))


def degrees_apart(ours, other):
    return np.degrees(subspace_angles(ours, other).max())


def test_lsi_projects_onto_the_leading_singular_vectors(sheet):
    expected = sheet @ np.linalg.svd(sheet)[2][:2].T
    found = placed(Lsi(dimensions=2, unit_length=False).fit(rows(sheet), 0), sheet)
    assert np.abs(found) == pytest.approx(np.abs(expected), abs=1e-4)


def test_lsi_keeps_no_more_dimensions_than_the_data_has():
    assert Lsi().fit(rows([[1, 1, 0], [2, 2, 0], [0, 0, 1]]), 0).width == 2


def test_lsi_uses_only_the_heaviest_features():
    reduction = Lsi(features=2).fit(rows([[0.1, 5, 0], [0, 0, 3]]), 0)
    assert np.linalg.norm(placed(reduction, np.eye(3)), axis=1) == pytest.approx([0, 1, 1])


def test_lsi_refuses_a_table_that_is_too_large(sheet, monkeypatch):
    monkeypatch.setattr(lsi, "MAX_CELLS", 10)
    with pytest.raises(wenlei.WenleiError, match=r"reduce\.dimensions"):
        Lsi().fit(rows(sheet), 0)


def test_isomap_lays_out_landmarks_as_scikit_learn_does(sheet):
    ours = Isomap(dimensions=2, neighbours=10).fit(rows(sheet), 0).coordinates
    expected = theirs.Isomap(n_neighbors=10).fit_transform(sheet)
    assert np.abs(ours / np.linalg.norm(ours)) == pytest.approx(np.abs(expected / np.linalg.norm(expected)), abs=1e-4)


def test_lle_lays_out_landmarks_as_scikit_learn_does():
    points = normalize(np.random.default_rng(0).random((120, 12)))
    ours = Lle(dimensions=3, neighbours=8).fit(rows(points), 0).coordinates
    expected = theirs.LocallyLinearEmbedding(n_neighbors=8, n_components=3, eigen_solver="dense").fit_transform(points)
    assert degrees_apart(ours, expected) < 0.1


def test_laplacian_lays_out_landmarks_as_scikit_learn_does(sheet):
    edges = kneighbors_graph(sheet, 10).toarray() * (sheet @ sheet.T)
    ours = Laplacian(dimensions=2, neighbours=10).fit(rows(sheet), 0).coordinates
    assert degrees_apart(ours, theirs.spectral_embedding(edges + edges.T, n_components=2, random_state=0)) < 0.5


def test_a_new_vector_lies_among_its_nearest_landmarks():
    reduction = Isomap(neighbours=2, unit_length=False).fit(rows(np.eye(4)[:3]), 0)
    first, second, _ = reduction.coordinates
    expected = [0.36 * first + 0.64 * second, 0 * first]
    assert placed(reduction, [[0.6, 0.8, 0, 0], [0, 0, 0, 1]]) == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize("reducer", MANIFOLDS)
def test_past_the_limit_a_sample_of_landmarks_is_kept(reducer, sheet):
    assert reducer(landmarks=50, dimensions=5).fit(rows(sheet), 0).coordinates.shape == (50, 5)


@pytest.mark.parametrize("reducer", REDUCERS)
@pytest.mark.parametrize(
    "points", [[[1, 0], [0, 1]], [[1, 1]] * 5, [[1], [0]], [[0, 0], [0, 0]], np.repeat(np.eye(3), 20, axis=0)]
)
@pytest.mark.filterwarnings("error")
def test_tiny_identical_empty_and_unconnected_vectors_are_placed(reducer, points):
    reduction = reducer().fit(rows(points), 0)
    reduction.check(len(points[0]))
    assert np.isfinite(placed(reduction, points)).all()


@pytest.mark.parametrize("reducer", REDUCERS)
def test_no_dense_matrix_of_documents_by_features_is_made(reducer):
    documents, features = 400, 200_000
    columns = np.random.default_rng(0).integers(features // 10, size=(documents, 10)) * 10 + np.arange(10)
    vectors = Rows(np.arange(documents + 1) * 10, columns.ravel().astype(np.int32), np.ones(4000, np.float32), features)
    reducer(dimensions=5).fit(rows(np.eye(3)), 0).apply(rows(np.eye(3)))  # compiling takes memory too
    tracemalloc.start()
    reducer(dimensions=5).fit(vectors, 0).apply(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < documents * features / 2


@pytest.mark.parametrize("method", ["lsi", "isomap", "lle", "laplacian"])
def test_a_reduced_model_learns_and_is_the_same_on_any_threads(method, tickets):
    texts, labels = tickets
    saved = {pickle.dumps(wenlei.train(texts[::2], labels[::2], {"reduce": method}, threads=n)) for n in (1, 3)}
    assert len(saved) == 1
    assert pickle.loads(saved.pop()).evaluate(texts[1::2], labels[1::2]).accuracy > 0.6  # chance is 0.17


def test_damaged_reductions_are_refused(sheet):
    projection, landmarks = Lsi().fit(rows(sheet), 0), Lle(landmarks=9).fit(rows(sheet), 0)
    for damaged in (
        replace(projection, axes=projection.axes[1:]),
        replace(landmarks, coordinates=landmarks.coordinates[1:]),
    ):
        with pytest.raises(ModelFileError):
            damaged.check(4)
