"""`rbfnet.RBFInterpolator` stands in for SciPy's."""

import pickle

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator as SciPy
from scipy.spatial.distance import cdist
from scipy.special import xlogy
from test_equalities import KERNELS, problem

from rbfnet import RBFInterpolator, RBFWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")


def assert_same(x, d, queries, **options):
    ours, theirs = (kind(x, d, **options)(queries) for kind in (RBFInterpolator, SciPy))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6, strict=True)


@pytest.mark.parametrize("smoothing", [0, 0.1, "each"])
@pytest.mark.parametrize("kernel", KERNELS.values())
@pytest.mark.parametrize("data", ["meuse", "1-D", "3-D"])
def test_it_equals_scipys(data, kernel, smoothing):
    x, d, queries, epsilon = problem(data)
    if smoothing == "each":
        smoothing = np.resize([0, 0.01, 0.5, 20], len(x))
    assert_same(x, d, queries, kernel=kernel, epsilon=epsilon, smoothing=smoothing)


@pytest.mark.parametrize("degree", [None, 1, 2, 3, 4, 5])
def test_defaults_degrees_and_shapes_are_scipys(degree):
    x, d, queries, _ = problem("3-D")
    for values in d, d[:, None], d[:, None, None] * np.arange(6).reshape(2, 3), d + 1j * x[:, 0]:
        assert_same(x, values, queries, degree=degree)
    assert RBFInterpolator(x, d)(np.empty((0, 3))).shape == (0,)


def test_all_points_as_neighbors_and_queries_with_nan_are_as_in_scipy():
    x, d, queries, _ = problem("3-D")
    queries[1, 2] = np.nan
    for neighbors in len(x), 10**6, np.inf:
        assert RBFInterpolator(x, d, neighbors)(queries[:1]) == pytest.approx(
            SciPy(x, d, neighbors)(queries[:1])
        )
    assert_same(x, d + 1j * x[:, 0], queries)
    slopes = RBFInterpolator(x, d).gradient(queries[:3])
    assert np.isnan(slopes).sum(axis=1).tolist() == [0, 3, 0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "linear", "degree": -1},
        {"kernel": "gaussian", "epsilon": 3, "smoothing": 0.1},
        {"kernel": "quintic", "smoothing": "each"},
    ],
)
def test_neighbors_are_scipys(options):
    x, d, queries, _ = problem("3-D")
    if options.get("smoothing") == "each":
        options = options | {"smoothing": np.resize([0, 0.01, 0.5, 20], len(x))}
    assert_same(x, d + 1j * x[:, 0], queries, neighbors=25, **options)


def test_neighbors_have_gradients_survive_pickling_and_warn_of_singular_fits():
    x, d, queries, _ = problem("3-D")
    # Midway between two points, the surface may jump.
    queries += np.random.default_rng(0).normal(0, 0.01, queries.shape)
    scipy, ours = SciPy(x, d, 25), pickle.loads(pickle.dumps(RBFInterpolator(x, d, 25)))
    steps = [(scipy(queries + h) - scipy(queries - h)) / 2e-7 for h in 1e-7 * np.eye(3)]
    np.testing.assert_allclose(ours.gradient(queries), np.stack(steps, axis=-1), rtol=0, atol=1e-4)
    with pytest.warns(RBFWarning, match="lie on a line"):
        RBFInterpolator(x * [1, 0, 0], d, 5)(queries)
    with pytest.warns(RBFWarning, match="needs a linear tail"):
        RBFInterpolator(x, d, 5, degree=0)


def test_more_points_than_a_matrix_holds_are_interpolated():
    x = np.random.default_rng(0).random((20_000, 2))
    d = np.sin(3 * x[:, 0]) * x[:, 1]
    surface = RBFInterpolator(x, d)
    assert surface.report["solver"]["used"] == "cg"
    np.testing.assert_allclose(surface(x), d, rtol=0, atol=1e-6)
    middles = x[:1000] / 2 + 0.25
    np.testing.assert_allclose(
        surface(middles), np.sin(3 * middles[:, 0]) * middles[:, 1], atol=1e-5
    )


def test_gradients_equal_differences_of_scipys_surface():
    x, d, queries, _ = problem("3-D")
    values = np.column_stack([d + 1j * x[:, 0], 2 * d])
    scipy = SciPy(x, values, kernel="cubic")
    steps = [(scipy(queries + h) - scipy(queries - h)) / 2e-5 for h in 1e-5 * np.eye(3)]
    gradient = RBFInterpolator(x, values, kernel="cubic").gradient(queries)
    np.testing.assert_allclose(gradient, np.stack(steps, axis=-1), rtol=0, atol=1e-4)


def test_centers_give_the_least_squares_surface():
    x = np.random.default_rng(0).random((50_000, 2))
    d, centers = np.sin(3 * x[:, 0]) * x[:, 1], x[:200]
    squares = cdist(x, centers, "sqeuclidean")
    design = np.column_stack([xlogy(squares, squares), np.ones(len(x)), x])
    expected = design @ np.linalg.lstsq(design, d)[0]
    surface = RBFInterpolator(x, d, centers=centers)
    np.testing.assert_allclose(surface(x), expected, rtol=0, atol=1e-6)
    assert np.std(RBFInterpolator(x, d, centers=200)(x) - d) < 0.01 * np.std(d)


def test_garbage_is_refused_or_announced():
    x, d, _, _ = problem("1-D")
    for options, words in [
        ({"neighbors": 5, "centers": 5}, "only one of"),
        ({"neighbors": 0}, "at least 1"),
        ({"neighbors": 1}, "at least 2"),
        ({"kernel": "gauss"}, "the choices are gaussian"),
        ({"kernel": "gaussian"}, "epsilon must be given"),
        ({"smoothing": np.zeros(len(x)), "centers": 5}, "must be positive"),
        ({"smoothing": [1, 2]}, "shape"),
        ({"degree": -2}, "degree"),
    ]:
        with pytest.raises(ValueError, match=words):
            RBFInterpolator(x, d, **options)
    with pytest.warns(RBFWarning, match="misses its data"):
        RBFInterpolator(x, d, kernel="gaussian", epsilon=0.1, basis="kernel")
    with pytest.warns(RBFWarning, match="swings"):
        RBFInterpolator(x, d, kernel="gaussian", epsilon=0.1)
