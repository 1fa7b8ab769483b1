"""Fitting and predicting on Dask arrays and data frames. It needs the extra ``rbfnet[dask]``."""

import copy
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from . import _native, _options
from ._classifier import RBFClassifier
from ._partitions import Partition, concatenate, partitions
from ._regressor import RBFRegressor

__all__ = ["fit", "predict"]

# As many rows as a fit on one machine chooses its centers and widths on.
SAMPLE_ROWS = 1 << 16

Estimator = TypeVar("Estimator", RBFRegressor, RBFClassifier)


def fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Fit an estimator to partitions that may lie on many machines.

    The scaling, centers and widths come from a sample of all partitions. Each partition is then
    folded into a summary where it lies, the summaries are merged in a fixed tree, and an open ridge
    is chosen from the result. That is three passes, so persist data that are dear to compute.

    Parameters
    ----------
    estimator : RBFRegressor or RBFClassifier
    X : Dask array or data frame of shape (n_samples, n_features)
    y : Dask array, series or data frame
        Partitioned like `X`, unless both are arrays with known chunks.
    sample_weight : Dask array or series, optional
        Likewise.

    Returns
    -------
    RBFRegressor or RBFClassifier
        The `estimator`, fitted. `partial_fit` can add to it.
    """
    if not isinstance(estimator, RBFRegressor | RBFClassifier):
        raise ValueError(f"only an RBFRegressor or RBFClassifier can be fitted, not {estimator!r}")
    estimator._forget()
    parts = partitions(X, y, sample_weight)
    reader, population = _survey(estimator, parts)
    job = _options.job(reader._keywords())
    sample = _sample(parts, SAMPLE_ROWS / population, job.options["seed"])
    rows = reader._rows(*sample)
    empty = dask.delayed(_native.start(job, rows, population))
    shared = dask.delayed(reader, traverse=False), dask.delayed(job, traverse=False)

    states = [dask.delayed(_summarize)(*shared, empty, part) for part in parts]
    while len(states) > 1:
        pairs = zip(states[::2], states[1::2], strict=False)
        odd = states[len(states) // 2 * 2 :]
        states = [dask.delayed(_merge)(shared[1], *pair) for pair in pairs] + odd

    if isinstance(estimator, RBFRegressor):
        estimator._is_flat = reader._is_flat
    estimator._check_features(sample.X, rows.features, reset=True)
    estimator._partial = job, states[0].compute()
    return estimator._adopt(_native.solve(*estimator._partial))


def predict(estimator: Any, X: Any, method: str = "predict") -> Any:
    """Predict lazily, a partition at a time.

    Parameters
    ----------
    estimator : fitted RBFRegressor, RBFClassifier or RBFFeatures
    X : Dask array or data frame of shape (n_samples, n_features)
    method : str, default="predict"
        Or another that returns one array, such as ``"predict_proba"`` or ``"transform"``.

    Returns
    -------
    Dask array
        With the partitions of `X`.
    """
    probe = copy.copy(estimator)
    probe._by_name = True
    with warnings.catch_warnings(action="ignore"):
        like = getattr(probe, method)(getattr(estimator, "centers_", np.zeros((1, 1)))[:1])[:0]
    shared = dask.delayed(estimator, traverse=False)
    parts = partitions(X)
    counts = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
    blocks = [
        da.from_delayed(
            dask.delayed(_predict)(shared, method, like, part), (count, *like.shape[1:]), meta=like
        )
        for part, count in zip(parts, counts, strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


def _survey(estimator: Estimator, parts: list[Any]) -> tuple[Estimator, int]:
    """Finds the classes. Returns a copy that reads any partition alike, and the count of rows."""
    has_classes = isinstance(estimator, RBFClassifier)
    surveys = dask.compute(*(dask.delayed(Partition.survey)(part, has_classes) for part in parts))
    population = sum(rows for rows, _ in surveys)
    if population == 0:
        raise ValueError("there are no rows with a weight above zero")
    if not isinstance(estimator, RBFClassifier):
        return copy.copy(estimator), population

    totals: Counter[Any] = Counter()
    for _, weights in surveys:
        totals.update(weights)
    estimator.classes_ = np.unique(list(totals))
    reader = copy.copy(estimator)
    if reader.class_weight == "balanced":
        reader.class_weight = _balancing(totals)
    return reader, population


def _balancing(totals: Mapping[Any, float]) -> dict[Any, float]:
    present = {label: total for label, total in totals.items() if total > 0}
    return {label: sum(present.values()) / len(present) / present[label] for label in present}


def _sample(parts: list[Any], share: float, seed: int) -> Partition:
    """That share of every partition, and a row for each label that those rows lack."""
    draw = dask.delayed(Partition.draw)
    drawn = dask.compute(*(draw(part, share, [seed, n]) for n, part in enumerate(parts)))
    sample, examples = (concatenate(list(each)) for each in zip(*drawn, strict=True))
    both = concatenate([sample, examples])
    return both.take(np.union1d(np.arange(len(sample.X)), both.first_of_each_label()))


def _summarize(reader: Any, job: _options.Job, empty: bytes, part: Partition) -> bytes:
    return _native.add(job, empty, reader._rows(*part)) if len(part.X) else empty


def _merge(job: _options.Job, first: bytes, second: bytes) -> bytes:
    return _native.merge(job, first, second)


def _predict(estimator: Any, method: str, like: Any, part: Partition) -> Any:
    return getattr(estimator, method)(part.X) if len(part.X) else like
