"""One job with few or no options, by one contestant, in a process of its own.

`defaults.py JOB CONTESTANT` prints the time of the fit, the peak memory and the test error as JSON.
A job is `fashion`, `kin40k`, or a table of the reference data's `everyday/`.
"""

import gzip
import json
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg

from rbfnet import RBFClassifier, RBFRegressor, RBFWarning

Array: TypeAlias = NDArray[np.float64]
# The features and the targets to fit, and then those to test.
Split: TypeAlias = tuple[Any, Any, Any, Any]

# Where Debian's `dataset-fashion-mnist` puts its files.
FASHION = Path("/usr/share/datasets/fashion-mnist")
FOLDS = 5
GAUSSIANS, CHUNK_ROWS, RIDGE = 6000, 4096, 1e-4


def fashion() -> Split:
    def read(name: str, header: int) -> NDArray[np.uint8]:
        data = gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    def part(name: str) -> tuple[Any, Any]:
        pixels = read(f"{name}-images-idx3", 16).reshape(-1, 784)
        return pixels / 255, read(f"{name}-labels-idx1", 8)

    return *part("train"), *part("t10k")


def first_fold(path: Path) -> Split:
    table = pd.read_csv(path)
    text = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    table = table.fillna(dict.fromkeys(text, "")).astype(dict.fromkeys(text, object))
    x, y, is_tested = table.iloc[:, :-1], table.iloc[:, -1], table.index % FOLDS == 0
    return x[~is_tested], y[~is_tested], x[is_tested], y[is_tested]


def gaussians(x: Array, labels: Any) -> Callable[[Array], Any]:
    """Least squares on the first rows as centers, with scikit-learn's usual width."""
    centers, gamma = x[:GAUSSIANS], 1 / (x.shape[1] * x.var())
    doubled, squares = 2 * gamma * centers.T, gamma * (centers**2).sum(axis=1)

    def design(rows: Array) -> Array:
        tile = rows @ doubled
        tile -= squares
        tile -= gamma * (rows**2).sum(axis=1)[:, None]
        return np.asarray(np.exp(tile, out=tile))

    one_hot = np.eye(labels.max() + 1)[labels]
    gram, right = RIDGE * np.eye(GAUSSIANS), np.zeros((GAUSSIANS, one_hot.shape[1]))
    for start in range(0, len(x), CHUNK_ROWS):
        tile = design(x[start : start + CHUNK_ROWS])
        gram += tile.T @ tile
        right += tile.T @ one_hot[start : start + CHUNK_ROWS]
    weights = linalg.solve(gram, right, assume_a="pos")
    return lambda rows: (design(rows) @ weights).argmax(axis=1)


def fitter(job: str, who: str, has_classes: bool) -> Callable[[Any, Any], Callable[[Any], Any]]:
    if who == "NumPy":
        return gaussians
    if who == "CatBoost":
        from catboost import CatBoostClassifier, CatBoostRegressor

        kind = CatBoostClassifier if has_classes else CatBoostRegressor
        model = kind(verbose=False, allow_writing_files=False)
        return lambda x, y: model.fit(x, y, cat_features=list(x.select_dtypes(object))).predict
    options: dict[str, Any] = {"centers": "all"} if job == "kin40k" else {}
    ours = RBFClassifier() if has_classes else RBFRegressor(**options)
    return lambda x, y: ours.fit(x, y).predict


def main(job: str, who: str) -> None:
    warnings.simplefilter("ignore", RBFWarning)
    if job == "fashion":
        (x, y, queries, truth), has_classes = fashion(), True
    else:
        data = Path(os.environ["RBFNET_REFERENCE_DATA"])
        folder = "scattered" if job == "kin40k" else "everyday"
        x, y, queries, truth = first_fold(data / folder / f"{job}.csv")
        has_classes = y.nunique() == 2
    fit = fitter(job, who, has_classes)
    start = time.perf_counter()
    predict = fit(x, y)
    seconds = time.perf_counter() - start
    predicted, truth = np.ravel(predict(queries)), np.asarray(truth)
    wrong = predicted != truth if has_classes else (predicted - truth) ** 2
    error = float(np.mean(wrong) ** (1 if has_classes else 0.5))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": seconds, "mebibytes": peak, "answer": [error]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
