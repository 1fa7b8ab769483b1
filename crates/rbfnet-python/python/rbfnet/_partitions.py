"""Dask collections as lists of partitions, and what is done to one partition."""

from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _input


class Partition(NamedTuple):
    """Arrays or pandas objects, with the same rows."""

    X: Any
    y: Any = None
    weights: Any = None

    def survey(self, has_classes: bool) -> tuple[int, dict[Any, float]]:
        """The rows that count, and the total weight of each class."""
        weights = self._weights()
        if not has_classes:
            return int(np.count_nonzero(weights)), {}
        if pd.isna(np.asarray(self.y)).any():
            raise ValueError("y has missing labels")
        classes, codes = np.unique(np.ravel(self.y), return_inverse=True)
        totals = np.bincount(codes, weights, len(classes))
        return int(np.count_nonzero(weights)), dict(zip(classes.tolist(), totals, strict=True))

    def draw(self, share: float, seed: list[int]) -> tuple["Partition", "Partition"]:
        """A random share of the rows that count, and one of them for each label."""
        counted = self.take(np.flatnonzero(self._weights()))
        chances = np.random.default_rng(seed).random(len(counted.X))
        drawn = counted.take(np.flatnonzero(chances < share))
        return drawn, counted.take(counted.first_of_each_label())

    def first_of_each_label(self) -> NDArray[np.intp]:
        """Rows that hold every category of the features between them."""
        columns = _input.features(self.X) if _input.has_names(self.X) else []
        texts = [column.values for column in columns if column.levels]
        firsts = [np.unique(codes, return_index=True)[1] for codes in texts]
        return np.unique(np.concatenate([np.empty(0, np.intp), *firsts]))

    def take(self, rows: NDArray[np.intp]) -> "Partition":
        return Partition(*(None if part is None else part.take(rows, axis=0) for part in self))

    def _weights(self) -> _input.Floats:
        return np.ones(len(self.X)) if self.weights is None else np.asarray(self.weights, float)


def concatenate(parts: list[Partition]) -> Partition:
    def join(pieces: tuple[Any, ...]) -> Any:
        if pieces[0] is None:
            return None
        is_pandas = isinstance(pieces[0], pd.DataFrame | pd.Series)
        return pd.concat(pieces) if is_pandas else np.concatenate(pieces)

    filled = [part for part in parts if len(part.X)] or parts[:1]
    return Partition(*map(join, zip(*filled, strict=True)))


def partitions(X: Any, *others: Any) -> list[Any]:
    """A delayed `Partition` for each block of rows."""
    if not dask.is_dask_collection(X):
        raise ValueError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    columns = [_blocks(X, X)]
    for other in others:
        columns.append([None] * len(columns[0]) if other is None else _blocks(other, X))
        if len(columns[-1]) != len(columns[0]):
            raise ValueError(
                f"X has {len(columns[0])} partitions, but y or sample_weight has {len(columns[-1])}"
            )
    return [dask.delayed(_checked)(*blocks) for blocks in zip(*columns, strict=True)]


def _blocks(values: Any, X: Any) -> list[Any]:
    if not dask.is_dask_collection(values):
        values = da.from_array(np.asarray(values))
    if not isinstance(values, da.Array):
        return list(values.to_delayed())
    chunks = dict.fromkeys(range(1, values.ndim), -1)
    if isinstance(X, da.Array) and not np.isnan(X.shape[0] + values.shape[0]):
        if values.shape[0] != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows, but y or sample_weight {values.shape[0]}")
        chunks[0] = X.chunks[0]
    return list(values.rechunk(chunks).to_delayed().ravel())


def _checked(*blocks: Any) -> Partition:
    if len(lengths := {len(block) for block in blocks if block is not None}) > 1:
        raise ValueError(f"X, y and sample_weight are not partitioned alike: {lengths} rows")
    return Partition(*blocks)
