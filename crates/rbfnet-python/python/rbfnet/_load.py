"""Model files as estimators."""

import json
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._classifier import RBFClassifier
from ._features import NO_TARGET, RBFFeatures
from ._regressor import RBFRegressor


def load(path: str | PathLike[str]) -> RBFRegressor | RBFClassifier | RBFFeatures:
    """Read a model file, whether Python, Rust or the command wrote it.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    RBFRegressor, RBFClassifier or RBFFeatures
        Fitted, with the options that the fit was given. Like the command, it finds a data frame's
        columns by name and ignores others. Classes that are all numbers come back as numbers.
    """
    model = _native.load(path)
    report, classes = json.loads(model.report()), model.classes()
    estimator: RBFRegressor | RBFClassifier | RBFFeatures
    if classes is not None:
        is_balanced = report["requested"]["class_weight"] == "balanced"
        estimator = RBFClassifier(class_weight="balanced" if is_balanced else None)
        estimator.classes_ = np.sort(_typed(classes))
    elif report["targets"] == [NO_TARGET]:
        estimator = RBFFeatures()
    else:
        estimator = RBFRegressor(uncertainty=model.has_uncertainty())
        estimator._is_flat = len(report["targets"]) == 1
    estimator.set_params(**_keywords(report, model))
    estimator.n_features_in_ = len(report["features"])
    estimator.feature_names_in_ = np.array(report["features"], dtype=object)
    return estimator._adopt(model, by_name=True)


def _typed(labels: list[str]) -> NDArray[Any]:
    for kind in (int, float, "True".__eq__):
        try:
            values = [kind(label) for label in labels]
        except ValueError:
            continue
        if list(map(str, values)) == labels:
            return np.array(values)
    return np.array(labels, dtype=object)


def _keywords(report: dict[str, Any], model: _native.Model) -> dict[str, Any]:
    asked = report["requested"]
    keywords = {name: asked[name] for name in ("kernel", "centers", "scale", "tail", "penalty")}
    if asked["centers"] == "given":
        keywords["centers"] = model.centers()
    # A width that was a number is stored as its name and a rounded value.
    is_number = " " in asked["width"]
    return keywords | {
        "width": "auto" if is_number else asked["width"],
        "epsilon": report["epsilon_range"][0] if is_number else None,
        "ridge": "auto" if asked["ridge"] == "auto" else report["ridge"],
        "solver": report["solver"]["requested"],
        "normalized": report["normalized"],
        "random_state": asked["seed"],
    }
