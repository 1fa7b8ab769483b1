"""Every solver on one design matrix."""

import json
from typing import Any

from numpy.typing import ArrayLike

from . import _input, _native, _options
from ._network import Network
from ._warnings import warn


def compare_solvers(
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    sweep: bool = False,
    linear: bool = False,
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
    **options
        Those of `RBFRegressor`. ``refine=True`` adds a refined trial of each solver.

    Returns
    -------
    list of dict
        A trial each, ready for ``pandas.DataFrame``, with the keys ``solver``, ``backend``,
        ``epsilon``, ``refined``, ``ok``, ``message``, ``seconds``, ``rank``, ``condition``,
        ``rmse``, ``weight_norm``, ``digits`` and ``weights``. A solver that fails says why.
    """
    features = _input.features(X, options.get("memory") or Network.memory)
    weights = _input.sample_weights(sample_weight, _input.row_count(features))
    rows = _input.Rows(features, _input.numeric_targets(y)[0], weights)
    trials, warnings = _native.compare(_options.job(options), rows, sweep, linear)
    warn(warnings)
    return list(json.loads(trials))
