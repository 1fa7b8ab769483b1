"""Dask collections as lists of partitions, and what is done to one partition."""

from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.utils import key_split
from numpy.typing import NDArray

from ._input import text_features
from ._labels import labels_in

# What Dask calls the tasks that give the partitions of a shuffle through the disk.
DISK_SHUFFLE = "diskshuffle"


class Partition(NamedTuple):
    """Arrays or pandas objects, with the same rows."""

    X: Any
    y: Any = None
    weights: Any = None

    def census(self, has_classes: bool) -> "Census":
        text = text_features(self.X)
        if not has_classes:
            return Census(len(self.X), np.empty(0), text)
        return Census(len(self.X), np.unique(labels_in(self.y)), text)

    def head(self) -> "Partition":
        """A copy of the first row."""
        return Partition(*(None if part is None else part.take([0], axis=0) for part in self))


class Census(NamedTuple):
    rows: int
    classes: NDArray[Any]
    text: set[str]


def partitions(X: Any, *others: Any) -> list[Any]:
    """A delayed `Partition` for each block of rows."""
    if not dask.is_dask_collection(X):
        raise ValueError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    features = _blocks(X, X)
    columns = [features]
    for other in others:
        blocks = [None] * len(features) if other is None else _blocks(other, X)
        if len(blocks) != len(features):
            raise ValueError(
                f"X has {len(features)} partitions, but y or sample_weight has {len(blocks)}"
            )
        if other is not None and disk_shuffles(blocks[0]) != disk_shuffles(features[0]):
            raise ValueError(
                "X and y or sample_weight come from separate shuffles, so their rows may not line "
                "up; pass columns of one data frame, or persist that frame first"
            )
        columns.append(blocks)
    return [dask.delayed(_checked)(*blocks) for blocks in zip(*columns, strict=True)]


def disk_shuffles(block: Any) -> set[Any]:
    """The shuffles behind a delayed block that leave its rows in another order on every run."""
    return {key for key in block.__dask_graph__() if key_split(key) == DISK_SHUFFLE}


def _blocks(values: Any, X: Any) -> list[Any]:
    """Optimized one by one, X and y would each get shuffles and partitions of their own."""
    if not dask.is_dask_collection(values):
        values = da.from_array(np.asanyarray(values))
    if not isinstance(values, da.Array):
        return list(values.to_delayed(optimize_graph=False))
    chunks = dict.fromkeys(range(1, values.ndim), -1)
    if isinstance(X, da.Array) and not np.isnan(X.shape[0] + values.shape[0]):
        if values.shape[0] != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows, but y or sample_weight {values.shape[0]}")
        chunks[0] = X.chunks[0]
    return list(values.rechunk(chunks).to_delayed(optimize_graph=False).ravel())


def _checked(*blocks: Any) -> Partition:
    if len(lengths := {len(block) for block in blocks if block is not None}) > 1:
        raise ValueError(f"X, y and sample_weight are not partitioned alike: {lengths} rows")
    return Partition(*blocks)
