"""Hessians, gradients as data, and stencils."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from sklearn.model_selection import cross_val_score

from rbfnet import RBFInterpolator, RBFRegressor, stencils

pytestmark = pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning")
KNOTS = np.array([0.0, 0.7, 1.5, 2.0, 3.2])
BETWEEN = np.linspace(0.1, 3.1, 7)


def waves(x):
    a, b = 3 * x[:, 0], 2 * x[:, 1]
    slopes = np.column_stack([3 * np.cos(a) * np.cos(b), -2 * np.sin(a) * np.sin(b)])
    return np.sin(a) * np.cos(b), slopes


@pytest.mark.parametrize("kind", [float, complex])
def test_a_cubic_with_gradients_is_scipys_hermite_spline(kind):
    real, imaginary = np.random.default_rng(0).normal(size=(2, 2, 5, 3))
    values, slopes = real + 1j * imaginary if kind is complex else real
    ours = RBFInterpolator(KNOTS[:, None], values, kernel="cubic", gradients=slopes[..., None])
    ours, theirs = pickle.loads(pickle.dumps(ours)), CubicHermiteSpline(KNOTS, values, slopes)
    assert ours(BETWEEN[:, None]) == pytest.approx(theirs(BETWEEN))
    assert ours.gradient(BETWEEN[:, None])[..., 0] == pytest.approx(theirs(BETWEEN, 1))
    assert ours.hessian(BETWEEN[:, None])[..., 0, 0] == pytest.approx(theirs(BETWEEN, 2))


def test_the_hessian_of_neighbors_is_that_of_their_spline():
    ours = RBFInterpolator(KNOTS[:, None], np.sin(KNOTS), kernel="cubic", neighbors=4)
    theirs = CubicSpline(KNOTS[:4], np.sin(KNOTS[:4]), bc_type="natural")
    assert ours.hessian([[0.9]]).item() == pytest.approx(theirs(0.9, 2))


def test_a_regressor_takes_an_array_or_named_columns():
    x, new = np.random.default_rng(0).random((2, 25, 2))
    (y, slopes), (truth, _) = waves(x), waves(new)
    slopes[::3, 0] = np.nan
    model = RBFRegressor().fit(x, y, gradients=slopes)
    assert model.predict(new) == pytest.approx(truth, abs=1e-3)
    assert np.trace(model.hessian(x), axis1=1, axis2=2) == pytest.approx(-13 * y, abs=0.05)

    frame = pd.DataFrame(x, columns=["a", "b"])
    named = pd.DataFrame({"d(z)/d(b)": slopes[:, 1], "d(z)/d(a)": slopes[:, 0]})
    by_name = RBFRegressor().fit(frame, pd.Series(y, name="z"), gradients=named)
    assert by_name.predict(frame) == pytest.approx(model.predict(x))
    assert cross_val_score(RBFRegressor(), x, y, cv=2, params={"gradients": slopes}).min() > 0.99


def test_gradients_that_cannot_be_used_are_refused():
    x = np.random.default_rng(0).random((9, 2))
    y, slopes = waves(x)
    for keywords, cause in [
        ({}, "thin-plate is too rough"),
        ({"kernel": "cubic", "neighbors": 5}, "only one of neighbors and gradients"),
        ({"kernel": "cubic", "gradients": slopes.T}, r"shape \(9, 2\), not \(2, 9\)"),
    ]:
        with pytest.raises(ValueError, match=cause):
            RBFInterpolator(x, y, **{"gradients": slopes} | keywords)
    with pytest.raises(ValueError, match="partial_fit cannot add"):
        RBFRegressor().fit(x, y, gradients=slopes).partial_fit(x, y)


def test_stencils_apply_an_operator_with_varying_coefficients():
    nodes, points = np.random.default_rng(0).random((2, 200, 2))
    x, y = points[:50].T
    operator = {(2, 0): 1, (1, 1): -2.0, (0, 1): x, (0, 0): list(y)}
    matrix = stencils(nodes, operator, at=points[:50], size=25, kernel="quintic", degree=3)
    assert (matrix.shape, matrix.nnz) == ((50, 200), 50 * 25)
    expected = 2 * y - 4 * x + x**3 + x**2 * y**2
    assert matrix @ (nodes[:, 0] ** 2 * nodes[:, 1]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("operator", "keywords", "cause"),
    [
        ("curl", {}, "laplacian"),
        ({(2, -1): 1}, {}, "an order must be a whole number"),
        ({(2, 0): 1j}, {}, "real number"),
        ({(2, 0): [1, 2]}, {}, "2 coefficients, for 30 points"),
        ("laplacian", {"size": 2.5}, "size must be"),
        ("laplacian", {"kernel": "thin_plate_spline"}, "too rough"),
        ("laplacian", {}, "the node in row 1,"),
    ],
)
def test_a_bad_stencil_names_its_cause(operator, keywords, cause):
    line = np.arange(30)[:, None] * [1.0, 2.0]
    with pytest.raises(ValueError, match=cause):
        stencils(line, operator, **keywords)


def test_the_poisson_walk_through_prints_its_errors_and_they_fall_eightfold(capsys):
    page = (Path(__file__).parents[2] / "docs/stencils.md").read_text("utf-8")
    exec("\n".join(re.findall("```python\n(.*?)```", page, re.DOTALL)), {})
    printed = capsys.readouterr().out
    errors = np.array(re.findall(r"error (\S+)", printed), dtype=float)
    assert len(errors) == 3 and (errors[:-1] / errors[1:]).min() >= 8
    assert printed in page
