"""The objects in `pickles/`, and what is asked of them. As a program, it writes those not there."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from rbfnet import RBFClassifier, RBFFeatures, RBFInterpolator, RBFRegressor, RBFWarning

FOLDER = Path(__file__).with_name("pickles")
FIRST = np.arange(0, 60)
SECOND = np.arange(60, 100)
FURTHER = np.arange(100, 160)
QUERIES = np.arange(200, 206)


def points(rows):
    """Points spread over the unit square by a formula, which no version of NumPy changes."""
    return np.outer(rows + 1, [0.7548776662, 0.5698402910]) % 1


def heights(rows):
    x = points(rows)
    noise = (rows**2 * 0.6180339887) % 1 - 0.5
    return np.sin(3 * x[:, 0]) + x[:, 1] ** 2 + 0.2 * noise


def positive_heights(rows):
    return np.exp(heights(rows))


def labels(rows):
    return np.array(["low", "middle", "high"])[np.digitize(heights(rows), [0.8, 1.2])]


def frame(rows):
    x = points(rows)
    columns = {
        "size": np.where(rows % 7 == 0, np.nan, x[:, 0]),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta((365 * x[:, 1]).round(), unit="D"),
        "wood": pd.Categorical(np.array(["oak", "elm", "ash", "oak", None])[rows % 5]),
    }
    return pd.DataFrame(columns)


def in_two_batches(estimator, target):
    for rows in (FIRST, SECOND):
        estimator.partial_fit(points(rows), target(rows))
    return estimator


def make():
    prices = pd.Series(heights(FIRST) + (FIRST % 5 == 1), name="price")
    two_heights = np.column_stack([heights(FIRST), heights(FIRST) ** 2])
    open_ridge = RBFRegressor(centers=8, width="spacing", tail="linear", uncertainty=True)
    normal = RBFRegressor(centers=8, width="spacing", solver="normal", ridge=0.01)
    shaped = RBFRegressor(
        centers=8, periodic="x1=2", transform="log", width="learn-metric", distance="manhattan"
    )
    blend = RBFRegressor(search="wide", uncertainty=True)
    return {
        "blend": blend.fit(frame(FIRST), prices + (points(FIRST)[:, 1] > 0.5)),
        "partial_shaped": in_two_batches(shaped, positive_heights),
        "partial_default": in_two_batches(RBFRegressor(uncertainty=True), heights),
        "regressor": RBFRegressor(centers=8, uncertainty=True).fit(frame(FIRST), prices),
        "classifier": RBFClassifier(centers=8).fit(points(FIRST), labels(FIRST)),
        "features": RBFFeatures(centers=5, tail="linear").fit(points(FIRST)),
        "interpolator": RBFInterpolator(points(FIRST), two_heights),
        "partial_open_ridge": in_two_batches(open_ridge, heights),
        "partial_normal": in_two_batches(normal, heights),
        "partial_classifier": in_two_batches(RBFClassifier(centers=8), labels),
    }


def add_a_batch(estimator):
    numbers = positive_heights if estimator.get_params().get("transform") else heights
    target = labels if isinstance(estimator, RBFClassifier) else numbers
    return estimator.partial_fit(points(FURTHER), target(FURTHER))


def answers(model):
    """The model's public attributes, and the results of its methods on new rows, as lists."""
    x = frame(QUERIES) if hasattr(model, "feature_names_in_") else points(QUERIES)
    # The report is among the attributes once it has been asked for.
    getattr(model, "report_", None)
    found = {name: value for name, value in vars(model).items() if not name.startswith("_")}
    for method in "__call__ predict predict_proba decision_function transform gradient".split():
        if hasattr(model, method):
            found[f"{method}()"] = getattr(model, method)(x)
    if getattr(model, "uncertainty", False):
        found["std()"] = model.predict(x, return_std=True)[1]
    return {name: np.asarray(value).tolist() for name, value in found.items()}


def write(name, values):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in values.items()]
    (FOLDER / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    warnings.simplefilter("ignore", RBFWarning)
    codes = FOLDER.with_name("text_classes.json")
    if not codes.exists():
        RBFClassifier(centers=2).fit(points(FIRST), np.where(FIRST % 2, "1", "2")).save(codes)
    for name, model in make().items():
        if (FOLDER / f"{name}.pickle").exists():
            continue
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=5))
        write(f"{name}.json", answers(model))
        if name.startswith("partial"):
            write(f"{name}.continued.json", answers(add_a_batch(model)))


if __name__ == "__main__":
    main()
