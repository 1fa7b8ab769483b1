"""rbfnet gives the answers of SciPy, scikit-learn and LAPACK."""

import json
import os
import warnings

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.linalg import lstsq
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge

KERNELS = {
    "linear": "linear",
    "thin-plate": "thin_plate_spline",
    "cubic": "cubic",
    "quintic": "quintic",
    "multiquadric": "multiquadric",
    "inverse-multiquadric": "inverse_multiquadric",
    "inverse-quadratic": "inverse_quadratic",
    "gaussian": "gaussian",
}


def problem(name):
    """Sites, values, queries among the sites, and an epsilon."""
    random = np.random.default_rng(0)
    if name == "meuse":
        path = os.environ["RBFNET_REFERENCE_DATA"] + "/scattered/meuse.csv"
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        x, y, epsilon = table[:, :2], np.log(table[:, 2]), 0.006
    else:
        x = random.random((200, 3))
        if name == "1-D":
            x = (np.arange(30)[:, None] + 0.6 * x[:30, :1]) / 30
        y = np.sin(5 * x.sum(axis=1)) + 0.05 * random.standard_normal(len(x))
        epsilon = 20.0 if name == "1-D" else 3.0
    return x, y, (x + x[random.permutation(len(x))]) / 2, epsilon


@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("data", ["meuse", "1-D", "3-D"])
def test_interpolants_equal_scipys(rbfnet, data, kernel, smoothing):
    x, y, queries, epsilon = problem(data)
    rbfnet.fit(x, y, f"--kernel {kernel} --centers all --epsilon {epsilon} --ridge {smoothing}")
    scipy = RBFInterpolator(x, y, kernel=KERNELS[kernel], epsilon=epsilon, smoothing=smoothing)
    np.testing.assert_allclose(rbfnet.predict(queries), scipy(queries), rtol=0, atol=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "thin-plate", "cubic", "quintic"])
def test_too_low_a_tail_equals_scipys(rbfnet, kernel):
    x, y, queries, _ = problem("3-D")
    rbfnet.fit(x, y, f"--kernel {kernel} --centers all --tail none --ridge 0.1")
    with warnings.catch_warnings(action="ignore"):
        scipy = RBFInterpolator(x, y, kernel=KERNELS[kernel], smoothing=0.1, degree=-1)
    np.testing.assert_allclose(rbfnet.predict(queries), scipy(queries), rtol=0, atol=1e-6)


@pytest.mark.parametrize("ridge", [0, 0.1])
@pytest.mark.parametrize("data", ["meuse", "1-D", "3-D"])
def test_a_gaussian_without_tail_equals_kernel_ridge(rbfnet, data, ridge):
    x, y, queries, epsilon = problem(data)
    rbfnet.fit(x, y, f"--centers all --gamma {epsilon**2} --tail none --ridge {ridge}")
    # scikit-learn's distances lose digits on map coordinates, so it gets them centered.
    middle = x.mean(axis=0)
    peer = KernelRidge(kernel="rbf", gamma=epsilon**2, alpha=ridge).fit(x - middle, y)
    expected = peer.predict(queries - middle)
    np.testing.assert_allclose(rbfnet.predict(queries), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "nu"), [("matern12", 0.5), ("matern32", 1.5), ("matern52", 2.5)]
)
def test_error_bars_equal_a_gaussian_processes(rbfnet, kernel, nu):
    x, y, queries, _ = problem("3-D")
    options = f"--kernel {kernel} --centers all --epsilon 2 --tail none --ridge 0.01 --uncertainty"
    rbfnet.fit(x, y, options)
    peer = GaussianProcessRegressor(Matern(0.5, nu=nu), alpha=0.01, optimizer=None).fit(x, y)
    mean, std = peer.predict(queries, return_std=True)
    amplitude = y @ peer.alpha_ / len(y)
    expected = np.column_stack([mean, np.sqrt(amplitude * (std**2 + 0.01))])
    np.testing.assert_allclose(rbfnet.predict(queries, "--std"), expected, rtol=0, atol=1e-8)


def test_the_svd_keeps_up_with_lapack_on_a_flat_kernel(rbfnet):
    x = np.random.default_rng(0).random((40_000, 2))
    y = np.sin(3 * x[:, 0]) * np.cos(2 * x[:, 1])
    design = np.exp(-3 * cdist(x, x[:200], "sqeuclidean"))
    lapack = np.sqrt(np.mean((design @ lstsq(design, y, lapack_driver="gelsd")[0] - y) ** 2))

    data, centers = rbfnet.write("data.csv", x, y), rbfnet.write("centers.csv", x[:200])
    options = f"--centers file:{centers} --alpha 3 --tail none --json"
    results = json.loads(rbfnet.run("compare", data, *options.split()))["results"]
    print(lapack, [(row["solver"], row["backend"], row["rmse"]) for row in results])
    svd = {row["backend"]: row["rmse"] for row in results if row["solver"] == "svd"}
    assert svd.keys() == {"faer", "nalgebra", "lapack"}
    assert max(svd.values()) <= 5 * lapack
    assert all("condition" in row["message"] for row in results if row["solver"] == "normal")


def test_inspect_holds_enough_to_rebuild_the_function(rbfnet):
    x, y, queries, _ = problem("3-D")
    rbfnet.fit(x, y, "--kernel gaussian --centers 20 --width neighbors:2 --tail quadratic")
    model = json.loads(rbfnet.run("inspect", "model.json", "--json"))
    scale, tail = np.array(model["scale"]), model["tail"]
    s = model["epsilon"] * cdist(queries * scale, model["centers"] * scale)
    mapped = (queries - tail["offset"]) * tail["factor"]
    terms = np.prod(mapped[:, None, :] ** np.array(tail["powers"]), axis=2)
    rebuilt = np.exp(-(s**2)) @ model["weights"] + terms @ tail["coefficients"]
    np.testing.assert_allclose(rbfnet.predict(queries), rebuilt[:, 0], rtol=0, atol=1e-9)
