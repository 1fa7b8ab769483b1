"""Every solver on one design matrix."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from . import _input, _native, _options
from ._network import Network
from ._warnings import warn


class Study(NamedTuple):
    linear: bool
    precisions: list[str]
    sweep: str | None
    range: tuple[float, float, int] | None


def compare_solvers(
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    sweep: bool = False,
    linear: bool = False,
    precision: str | Sequence[str] = "double",
    test: tuple[Any, ArrayLike] | None = None,
    over: str | None = None,
    range: tuple[float, float, int] | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Solve one problem by every method, and by the textbook's unguarded inverse.

    Nothing is tuned unless asked for: the defaults are no ridge, and a Gaussian on up to 40 k-means
    centers, as wide as their spacing.

    Parameters
    ----------
    X : array-like or data frame of shape (n_samples, n_features)
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
    sample_weight : array-like of shape (n_samples,), optional
    sweep : bool, default=False
        Whether to repeat the comparison from narrow to flat kernels.
    linear : bool, default=False
        Whether `X` itself is the design matrix.
    precision : str or list of str, default="double"
        Any of ``"single"``, ``"double"`` and ``"extended"``, which is double-double.
    test : (X, y), optional
        Rows to measure each trial on, in its own precision.
    over : {"epsilon", "ridge", "centers"}, optional
        What a sweep changes. It implies `sweep`, whose default is ``"epsilon"``. With
        ``centers="all"``, ``"centers"`` is a convergence study on growing subsets of the rows.
    range : (start, stop, count), optional
        The ends of a sweep and its number of steps, which have equal ratios. It implies `sweep`.
    **options
        Those of `RBFRegressor`. ``refine=True`` adds a refined trial of each solver, and `basis`
        may be ``["kernel", "stable"]``.

    Returns
    -------
    list of dict
        A trial each, ready for ``pandas.DataFrame``, with the keys ``solver``, ``backend``,
        ``precision``, ``epsilon``, ``scale``, ``ridge``, ``centers``, ``basis``, ``refined``,
        ``ok``, ``message``, ``seconds``, ``rank``, ``truncated``, ``condition``, ``rmse``,
        ``test_rmse``, ``test_max``, ``reference``, ``true_rmse``, ``deviation``, ``spacing``,
        ``order``, ``weight_norm``, ``digits``, ``backward_error``, ``singular_values``, ``cutoff``
        and ``weights``. A solver that fails says why.
    """
    memory = options.get("memory") or Network.memory
    features = _input.features(X, memory)
    weights = _input.sample_weights(sample_weight, _input.row_count(features))
    rows = _input.Rows(features, _input.numeric_targets(y)[0], weights)
    test_rows = None
    if test is not None:
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise TypeError("test must be a pair (X, y)")
        test_features = _input.features(test[0], memory, text=_input.text_features(X))
        test_rows = _input.Rows(test_features, _input.numeric_targets(test[1])[0], None)
    if range is not None and (isinstance(range, str) or len(range) != 3):
        raise TypeError(f"range must be (start, stop, count), not {range!r}")
    study = Study(
        linear=linear,
        precisions=precision.split(",") if isinstance(precision, str) else list(precision),
        sweep=over or ("epsilon" if sweep else None),
        range=None if range is None else (range[0], range[1], range[2]),
    )
    trials, warnings = _native.compare(_options.job(options), rows, test_rows, study)
    warn(warnings)
    return list(json.loads(trials))
