"""The least value of a costly function, from few evaluations."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, OptimizeResult

from . import _native, _options
from ._input import Floats
from ._warnings import RBFWarning

Constraint: TypeAlias = Mapping[str, Any] | LinearConstraint | NonlinearConstraint
FORMS = '{"type": "ineq", "fun": g} for g(x) >= 0, or NonlinearConstraint(g, low, high)'


def minimize(
    function: Callable[[Floats], float],
    bounds: ArrayLike | Bounds,
    *,
    evaluations: int,
    constraints: Constraint | Iterable[Constraint] = (),
    integrality: ArrayLike | None = None,
    random_state: int | np.random.RandomState | None = None,
    n_jobs: int | None = None,
) -> OptimizeResult:
    """Minimize a costly function over a box, by surrogates and expected improvement.

    A run that gives NaN or an infinity has failed, and later runs keep away from it. After an
    exception or Ctrl-C, the runs so far are returned with a warning, unless there are none.

    Parameters
    ----------
    function : callable
        From an array of shape (n_variables,) to a number.
    bounds : array-like of shape (n_variables, 2), or scipy.optimize.Bounds
    evaluations : int
        How often the function is called, at most 2,000.
    constraints : constraint or list of them
        SciPy's inequalities: ``{"type": "ineq", "fun": g}`` for ``g(x) >= 0``,
        ``NonlinearConstraint`` and ``LinearConstraint``. Each is taken to be costly too, and is
        called once for each run, right after the function.
    integrality : array-like of bool, optional
        Which variables keep to whole numbers.
    random_state : int or RandomState, optional
        None is 0, so the runs repeat.
    n_jobs : int, optional
        The number of threads, which changes no result. None is all cores.

    Returns
    -------
    scipy.optimize.OptimizeResult
        ``x`` and ``fun`` are the best run that meets the constraints. If none does, they are the
        one that comes nearest, and ``maxcv`` is the most by which it misses one. ``x_iters``,
        ``func_vals`` and ``feasible`` describe all ``nfev`` runs in order. ``success`` is whether
        one met the constraints and nothing stopped the loop, and ``message`` says what happened.
    """
    if not isinstance(evaluations, Integral) or evaluations < 0:
        raise ValueError(f"evaluations must be a whole number from 1 up, not {evaluations!r}")
    variables = _variables(bounds, integrality)
    minimizer = _native.Minimizer(variables, int(evaluations), _options.seed(random_state))
    is_one = callable(constraints) or not isinstance(constraints, Iterable)
    listed: Any = [constraints] if is_one or isinstance(constraints, Mapping) else constraints
    excesses, threads = [_excess(it) for it in listed], _options.threads(n_jobs)

    points: list[list[float]] = []
    results: list[list[float]] = []
    stop = None
    try:
        while (point := minimizer.ask(threads)) is not None:
            own = [_number(function(np.array(point)))]
            if np.isfinite(own[0]):
                own += [float(it) for excess in excesses for it in excess(np.array(point))]
            points.append(point)
            results.append(own)
            minimizer.tell(point, own)
    except (Exception, KeyboardInterrupt) as error:
        if not results:
            raise
        stop = f"stopped after {len(results)} of {evaluations} evaluations by {error!r}"
        warnings.warn(RBFWarning(stop, "stopped"), stacklevel=2)

    best, violation = minimizer.best() or (None, np.nan)
    outcome = "the evaluations are spent" if len(results) == evaluations else "all points were run"
    if violation != 0:
        outcome = "every run failed" if best is None else "no run met the constraints"
    return OptimizeResult(
        x=np.full(len(variables), np.nan) if best is None else np.array(points[best]),
        fun=np.nan if best is None else results[best][0],
        maxcv=violation,
        success=stop is None and violation == 0,
        message=stop or outcome,
        nfev=len(results),
        x_iters=np.array(points),
        func_vals=np.array([own[0] for own in results]),
        feasible=np.array([np.isfinite(own).all() and max([0, *own[1:]]) == 0 for own in results]),
    )


def _variables(bounds: Any, integrality: Any) -> list[tuple[float, float, bool]]:
    if isinstance(bounds, Bounds):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    ends = np.asarray(bounds, dtype=float)
    if ends.size and (ends.ndim != 2 or ends.shape[1] != 2):
        raise ValueError(f"bounds must be a (low, high) pair for each variable, not {bounds!r}")
    are_whole = np.asarray(False if integrality is None else integrality, dtype=bool)
    if are_whole.shape not in ((), (len(ends),)):
        raise ValueError(f"integrality must have one entry for each of the {len(ends)} variables")
    each = zip(ends, np.broadcast_to(are_whole, len(ends)), strict=True)
    return [(low, high, bool(is_whole)) for (low, high), is_whole in each]


def _number(value: Any) -> float:
    if value is None or np.size(value) != 1:
        raise ValueError(f"the function must return one number, or NaN if it fails, not {value!r}")
    return float(np.ravel(value)[0])


def _excess(constraint: object) -> Callable[[Floats], Floats]:
    """A function of the amounts by which a point passes each finite end of a `constraint`."""
    if isinstance(constraint, Mapping) and constraint.get("type") in ("ineq", "eq"):
        given, arguments = constraint["fun"], constraint.get("args", ())
        most = np.inf if constraint["type"] == "ineq" else 0
        return _excess(NonlinearConstraint(lambda x: given(x, *arguments), 0, most))
    if isinstance(constraint, LinearConstraint):
        return _excess(NonlinearConstraint(constraint.A.dot, constraint.lb, constraint.ub))
    if not isinstance(constraint, NonlinearConstraint):
        raise ValueError(f"a constraint must say where it holds: give {FORMS}")
    if np.any(np.greater_equal(constraint.lb, constraint.ub)):
        raise ValueError(
            "a constraint leaves no room, and no run would meet an equality exactly; "
            "give NonlinearConstraint(g, low, high) with low below high"
        )

    def excess(point: Floats) -> Floats:
        values = np.ravel(constraint.fun(point))
        low, high, values = np.broadcast_arrays(constraint.lb, constraint.ub, values)
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        return np.concatenate([low[has_low] - values[has_low], values[has_high] - high[has_high]])

    return excess
