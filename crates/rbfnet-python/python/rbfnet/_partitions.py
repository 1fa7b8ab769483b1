"""Dask collections as lists of partitions, and what is done to one partition."""

import itertools
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.utils import key_split
from numpy.typing import NDArray

from ._input import text_features
from ._labels import labels_in

# What Dask calls the tasks that give the partitions of a shuffle through the disk.
DISK_SHUFFLE = "diskshuffle"
# A shuffle between workers has this task, and cannot run twice in one computation.
WORKER_SHUFFLE = "barrier"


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
    features = _blocks(X)
    columns = [features]
    for other in others:
        blocks = [None] * len(features) if other is None else _blocks(other)
        if other is not None and _disk_shuffles(blocks[0]) != _disk_shuffles(features[0]):
            raise ValueError(
                "X and y or sample_weight come from separate shuffles, so their rows may not line "
                "up; pass columns of one data frame, or persist that frame first"
            )
        if other is not None and (not _is_frame(X) or _has_unknown_chunks(other)):
            blocks = _cut_alike(blocks, _lengths(other, blocks), _lengths(X, features))
        if len(blocks) != len(features):
            raise ValueError(
                f"X has {len(features)} partitions, but y or sample_weight has {len(blocks)}"
            )
        columns.append(blocks)
    return [dask.delayed(_checked)(*blocks) for blocks in zip(*columns, strict=True)]


def is_shuffled(block: Any) -> bool:
    """Whether an array that is made from a delayed block could not be assigned to its frame."""
    steps = map(key_split, block.__dask_graph__())
    return any(step == DISK_SHUFFLE or step.endswith(WORKER_SHUFFLE) for step in steps)


def _disk_shuffles(block: Any) -> set[Any]:
    """The shuffles behind a delayed block that leave its rows in another order on every run."""
    return {key for key in block.__dask_graph__() if key_split(key) == DISK_SHUFFLE}


def _is_frame(values: Any) -> bool:
    return bool(dask.is_dask_collection(values)) and not isinstance(values, da.Array)


def _has_unknown_chunks(values: Any) -> bool:
    return isinstance(values, da.Array) and bool(np.isnan(values.shape[0]))


def _blocks(values: Any) -> list[Any]:
    """Optimized one by one, X and y would each get shuffles and partitions of their own."""
    if _is_frame(values):
        return list(values.to_delayed(optimize_graph=False))
    if not isinstance(values, da.Array):
        values = da.from_array(np.asanyarray(values), chunks=-1)
    whole_rows = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _lengths(values: Any, blocks: list[Any]) -> list[int]:
    """The rows of each of the `blocks` of some `values`. It takes a pass if Dask does not know."""
    if not dask.is_dask_collection(values):
        return [len(values)]
    if isinstance(values, da.Array) and not _has_unknown_chunks(values):
        return list(values.chunks[0])
    return list(dask.compute(*map(dask.delayed(len), blocks)))


def _cut_alike(blocks: list[Any], lengths: list[int], wanted: list[int]) -> list[Any]:
    """The rows of `blocks` that have these `lengths`, in blocks of the `wanted` ones."""
    if sum(lengths) != sum(wanted):
        raise ValueError(f"X has {sum(wanted)} rows, but y or sample_weight {sum(lengths)}")
    if lengths == wanted:
        return blocks
    starts, ends = np.cumsum([0, *lengths]), np.cumsum([0, *wanted])

    def cut(start: int, end: int) -> Any:
        first = min(int(np.searchsorted(starts, start, "right")) - 1, len(blocks) - 1)
        last = max(int(np.searchsorted(starts, end)), first + 1)
        rows = slice(start - starts[first], end - starts[first])
        return dask.delayed(_rows_of)(blocks[first:last], rows)

    return [cut(start, end) for start, end in itertools.pairwise(ends)]


def _rows_of(blocks: list[Any], rows: slice) -> Any:
    if isinstance(blocks[0], pd.Series | pd.DataFrame):
        return pd.concat(blocks).iloc[rows]
    join = np.ma.concatenate if any(map(np.ma.isMaskedArray, blocks)) else np.concatenate
    return (blocks[0] if len(blocks) == 1 else join(blocks))[rows]


def _checked(*blocks: Any) -> Partition:
    if len(lengths := {len(block) for block in blocks if block is not None}) > 1:
        raise ValueError(f"X, y and sample_weight are not partitioned alike: {lengths} rows")
    return Partition(*blocks)
