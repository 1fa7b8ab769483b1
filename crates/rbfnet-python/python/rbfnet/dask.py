"""Fitting and predicting on Dask arrays and data frames. It needs the extra ``rbfnet[dask]``."""

import copy
import itertools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import dask
import dask.array as da
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from . import _native, _options
from ._classifier import RBFClassifier
from ._input import Rows
from ._partitions import Partition, is_shuffled, partitions
from ._regressor import RBFRegressor

__all__ = ["fit", "predict"]

Estimator = TypeVar("Estimator", RBFRegressor, RBFClassifier)


def fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Fit an estimator to partitions that may lie on many machines.

    Whatever is open is chosen on the sample that a fit on one machine would draw. Each partition is
    then folded into a summary where it lies, and the summaries are merged in a fixed tree. With the
    count of the rows that is three passes, so persist data that are dear to compute.

    Parameters
    ----------
    estimator : RBFRegressor or RBFClassifier
    X : Dask array or data frame of shape (n_samples, n_features)
    y : Dask array, series or data frame
        Partitioned like `X` if that is a data frame.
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
    has_classes = isinstance(estimator, RBFClassifier)
    censuses = dask.compute(*(dask.delayed(Partition.census)(part, has_classes) for part in parts))
    parts = [part for part, census in zip(parts, censuses, strict=True) if census.rows]
    censuses = [census for census in censuses if census.rows]
    if not parts:
        raise ValueError("there are no rows")
    if isinstance(estimator, RBFClassifier):
        estimator.classes_ = np.unique(np.concatenate([census.classes for census in censuses]))

    job = _options.job(estimator._keywords())
    shared_job = dask.delayed(job, traverse=False)
    # Text in any partition makes a column text in all, also where it has only dates or numbers.
    text = set[str]().union(*(census.text for census in censuses))
    reader = dask.delayed(_Reader(copy.copy(estimator), text), traverse=False)
    firsts = itertools.accumulate((census.rows for census in censuses), initial=0)
    surveys = [
        dask.delayed(_survey)(shared_job, reader, part, first)
        for part, first in zip(parts, firsts, strict=False)
    ]
    survey, example = dask.compute(
        _merged(_merge_surveys, shared_job, surveys), dask.delayed(Partition.head)(parts[0])
    )
    plan = dask.delayed(_native.plan(job, survey, has_seen_all=True))
    tallies = [dask.delayed(_add)(shared_job, reader, part, plan) for part in parts]

    estimator._check_features(example.X, estimator._rows(*example).features, reset=True)
    estimator._partial = job, _merged(_merge, shared_job, tallies).compute()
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
        With the partitions of `X`. No array can follow a data frame through a shuffle, as after
        ``set_index`` or ``merge``. Such a frame gets a series or a data frame, to be assigned to it
        or computed with it.
    """
    probe = copy.copy(estimator)
    probe._by_name = True
    check_is_fitted(estimator)
    # Any row shows the result's shape and type.
    row = np.array(estimator._model.ranges())[:, :1].T
    with warnings.catch_warnings(action="ignore"):
        like = getattr(probe, method)(row)[:0]
    shared = dask.delayed(estimator, traverse=False)
    parts = partitions(X)
    if not isinstance(X, da.Array) and like.ndim <= 2 and is_shuffled(parts[0]):
        meta = _beside(X._meta, like)
        return X.map_partitions(_predict_beside, estimator, method, like, meta=meta)
    counts = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
    blocks = [
        da.from_delayed(
            dask.delayed(_predict)(shared, method, like, part), (count, *like.shape[1:]), meta=like
        )
        for part, count in zip(parts, counts, strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


class _Reader(NamedTuple):
    """Converts every partition alike."""

    estimator: RBFRegressor | RBFClassifier
    text: set[str]

    def rows(self, part: Partition) -> Rows:
        return self.estimator._rows(*part, self.text)


def _merged(merge: Callable[..., bytes], job: Any, parts: list[Any]) -> Any:
    """Merges neighbors until one is left. The tree is fixed, so sums round alike on every run."""
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=False)
        odd = parts[len(parts) // 2 * 2 :]
        parts = [dask.delayed(merge)(job, *pair) for pair in pairs] + odd
    return parts[0]


def _survey(job: _options.Job, reader: _Reader, part: Partition, first_row: int) -> bytes:
    return _native.survey(job, reader.rows(part), first_row)


def _add(job: _options.Job, reader: _Reader, part: Partition, plan: bytes) -> bytes:
    return _native.add(job, plan, reader.rows(part))


def _merge_surveys(job: _options.Job, first: bytes, second: bytes) -> bytes:
    return _native.merge_surveys(job, first, second)


def _merge(job: _options.Job, first: bytes, second: bytes) -> bytes:
    return _native.merge(job, first, second)


def _predict_beside(frame: Any, estimator: Any, method: str, like: Any) -> Any:
    return _beside(frame, _predict(estimator, method, like, Partition(frame)))


def _beside(frame: Any, values: Any) -> Any:
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index=frame.index)


def _predict(estimator: Any, method: str, like: Any, part: Partition) -> Any:
    return getattr(estimator, method)(part.X) if len(part.X) else like
