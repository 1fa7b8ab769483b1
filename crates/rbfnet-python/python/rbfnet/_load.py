"""Model files as estimators."""

import json
from os import PathLike
from typing import Any

import numpy as np

from . import _native
from ._classifier import RBFClassifier
from ._features import NO_TARGET, RBFFeatures
from ._labels import classes_of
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
        columns by name and ignores others. Classes that are spelled as numbers or booleans come
        back as such, unless Python saved them as strings.
    """
    model = _native.load(path)
    report = json.loads(model.report())
    estimator: RBFRegressor | RBFClassifier | RBFFeatures
    if model.classes() is not None:
        is_balanced = report["requested"]["class_weight"] == "balanced"
        estimator = RBFClassifier(class_weight="balanced" if is_balanced else None)
        estimator.classes_ = classes_of(model)
    elif report["targets"] == [NO_TARGET]:
        estimator = RBFFeatures()
    else:
        estimator = RBFRegressor(uncertainty=model.has_uncertainty())
        estimator._is_flat = len(report["targets"]) == 1
    estimator.set_params(**_keywords(report, model))
    estimator.n_features_in_ = len(report["features"])
    estimator.feature_names_in_ = np.array(report["features"], dtype=object)
    return estimator._adopt(model, by_name=True)


def _keywords(report: dict[str, Any], model: _native.Model) -> dict[str, Any]:
    asked = report["requested"]
    keywords = {name: asked[name] for name in ("kernel", "centers", "scale", "tail", "penalty")}
    if asked["centers"] == "given":
        # Earlier files keep given centers only as those of the network.
        points = asked["points"]
        keywords["centers"] = model.centers() if points is None else np.array(points)
    # A width that was a number is stored as its name and a rounded value.
    is_number = " " in asked["width"]
    keywords |= asked["shaping"]
    return keywords | {
        "width": "auto" if is_number else asked["width"],
        "epsilon": report["epsilon_range"][0] if is_number else None,
        "ridge": "auto" if asked["ridge"] == "auto" else report["ridge"],
        "solver": report["solver"]["requested"],
        "normalized": report["normalized"],
        "random_state": asked["seed"],
    }
