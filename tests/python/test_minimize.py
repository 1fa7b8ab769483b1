import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, OptimizeResult

import rbfnet

SQUARE = [(0, 1), (0, 1)]


def bowl(x):
    return (x[0] - 0.7) ** 2 + (x[1] - 0.3) ** 2


@pytest.mark.parametrize(
    "constraints",
    [
        {"type": "ineq", "fun": lambda x, most: most - x.sum(), "args": (0.6,)},
        [NonlinearConstraint(lambda x: [x.sum(), x[1]], [0.1, -np.inf], [0.6, 0.9])],
        LinearConstraint([1, 1], ub=0.6),
    ],
)
def test_constraints_mean_what_they_do_in_scipy(constraints):
    found = rbfnet.minimize(bowl, Bounds([0, 0], 1), evaluations=20, constraints=constraints)
    assert isinstance(found, OptimizeResult) and found.success and found.nfev == 20
    assert found.x == pytest.approx([0.5, 0.1], abs=0.01) and found.x.sum() <= 0.6
    assert found.fun == bowl(found.x) == found.func_vals[found.feasible].min()


def test_a_box_of_few_whole_numbers_is_run_once():
    found = rbfnet.minimize(bowl, [(0, 2.5), (-1, 1)], evaluations=20, integrality=True)
    assert found.x.tolist() == [1, 0] and len(np.unique(found.x_iters, axis=0)) == found.nfev == 9


@pytest.mark.parametrize("error", [KeyboardInterrupt(), RuntimeError("no license")])
def test_the_runs_so_far_survive_an_exception(error):
    calls = []

    def function(x):
        if len(calls) == 8:
            raise error
        calls.append(x)
        return np.nan if len(calls) == 2 else bowl(x)

    with pytest.warns(rbfnet.RBFWarning, match="after 8 of 20"):
        found = rbfnet.minimize(function, SQUARE, evaluations=20)
    assert not found.success and repr(error) in found.message
    assert np.array_equal(found.x_iters, calls) and found.fun == np.nanmin(found.func_vals)
    with pytest.raises(type(error)):
        rbfnet.minimize(function, SQUARE, evaluations=20)


def test_impossible_constraints_are_no_success():
    never = {"type": "ineq", "fun": lambda x: -1 - x[0]}
    found = rbfnet.minimize(bowl, SQUARE, evaluations=10, constraints=never)
    assert not found.success and found.maxcv == pytest.approx(1)
    assert found.message == "no run met the constraints"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bounds": []}, "no variables"),
        ({"bounds": [(1, 0)]}, "is empty"),
        ({"bounds": [(0, None)]}, "finite ends"),
        ({"evaluations": 0}, "from 1 to"),
        ({"constraints": [bowl]}, "where it holds"),
        ({"constraints": {"type": "eq", "fun": bowl}}, "equality"),
    ],
)
def test_bad_input_names_its_cause(options, words):
    with pytest.raises(ValueError, match=words):
        rbfnet.minimize(bowl, **{"bounds": SQUARE, "evaluations": 9} | options)
