"""scikit-learn's side of `cargo xtask accuracy`: prints one table's errors and times as JSON.

Usage: peers.py TABLE.csv regression|classification
"""

import csv
import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

Array = NDArray[Any]
Peer = Callable[[Array, Array, bool], Any]

FOLDS = 5
POOLED_BELOW = 2000
SEARCH_ROWS = 3000


def read(path: str, classes: bool) -> tuple[Array, Array]:
    """The features, with text one-hot encoded, and the target."""
    with open(path, newline="") as file:
        *columns, target = np.array(list(csv.reader(file))[1:]).T

    def encode(column: Array) -> Array:
        try:
            return column.astype(float)[:, None]
        except ValueError:
            return np.asarray(column[:, None] == np.unique(column), dtype=float)

    return np.hstack([encode(c) for c in columns]), target if classes else target.astype(float)


def nystroem(x: Array, y: Array, classes: bool) -> Any:
    """1,000 components and a ridge by leave-one-out, for the best of five gammas."""

    def fit(gamma: float) -> Any:
        ridge = (RidgeClassifierCV if classes else RidgeCV)(alphas=np.logspace(-6, 2, 9))
        features = Nystroem(gamma=gamma, n_components=min(1000, len(x)), random_state=0)
        return make_pipeline(features, ridge).fit(x, y)

    models = [fit(factor / x.shape[1]) for factor in (0.1, 0.3, 1, 3, 10)]
    return max(models, key=lambda model: model[-1].best_score_)


def svm(x: Array, y: Array, classes: bool) -> Any:
    """The best of twelve settings by three folds, on all cores, refitted to all rows."""
    model = SVC() if classes else TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    prefix = "" if classes else "regressor__"
    grid = {
        f"{prefix}C": [1, 10, 100],
        f"{prefix}gamma": [factor / x.shape[1] for factor in (0.1, 0.3, 1, 3)],
    }
    search = GridSearchCV(model, grid, cv=3, n_jobs=-1, refit=False)
    return model.set_params(**search.fit(x[:SEARCH_ROWS], y[:SEARCH_ROWS]).best_params_).fit(x, y)


def boosting(x: Array, y: Array, classes: bool) -> Any:
    model = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return model(random_state=0).fit(x, y)


def calibrated_losses(model: Any, x: Array, y: Array, test_x: Array, test_y: Array) -> Array:
    calibrated = CalibratedClassifierCV(model, ensemble=False, n_jobs=-1).fit(x, y)
    chances = calibrated.predict_proba(test_x)[test_y[:, None] == calibrated.classes_]
    return np.asarray(-np.log(np.maximum(chances, 1e-15)))


def measure(peer: Peer, x: Array, y: Array, classes: bool) -> dict[str, float]:
    errors, losses, seconds = [], [], 0.0
    for fold in range(FOLDS if len(x) < POOLED_BELOW else 1):
        test = np.arange(len(x)) % FOLDS == fold
        start = time.perf_counter()
        scaled = StandardScaler().fit(x[~test]).transform(x)
        model = peer(scaled[~test], y[~test], classes)
        predicted = model.predict(scaled[test])
        seconds += time.perf_counter() - start
        errors.append(predicted != y[test] if classes else (predicted - y[test]) ** 2)
        if classes and peer is svm:
            losses.append(calibrated_losses(model, scaled[~test], y[~test], scaled[test], y[test]))
    mean = float(np.concatenate(errors).mean())
    result = {"error": mean if classes else mean**0.5, "seconds": seconds}
    return result | ({"log_loss": float(np.concatenate(losses).mean())} if losses else {})


def main() -> None:
    warnings.simplefilter("ignore")
    classes = sys.argv[2] == "classification"
    x, y = read(sys.argv[1], classes)
    peers: list[Peer] = [nystroem, svm, boosting]
    print(json.dumps({peer.__name__: measure(peer, x, y, classes) for peer in peers}))


if __name__ == "__main__":
    main()
