"""Arrays, lists and data frames as the native module takes them."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array

from . import _native, _times
from ._columns import Column as Column
from ._columns import FeatureType, convert
from ._columns import Floats as Floats

GIB = 2**30

Table: TypeAlias = Floats | list[Column]


class Rows(NamedTuple):
    features: Table
    targets: Table
    weights: Floats | None
    groups: Sequence[Column] = ()
    gradients: Table | None = None


def unmasked(values: Any, what: str) -> NDArray[Any]:
    """`values` as an array. A masked entry is refused, since NumPy would use what lies under it."""
    array = np.ma.asanyarray(values) if isinstance(values, list | tuple) else np.asanyarray(values)
    if np.ma.is_masked(array):
        index = np.argwhere(np.atleast_1d(np.ma.getmask(array)))[0] + 1
        place = ", ".join(
            f"{axis} {at}" for axis, at in zip(["row", "column"], index, strict=False)
        )
        raise ValueError(f"{what} is masked in {place}; drop the masked rows, or fill them")
    return np.asarray(array)


def plain(values: Any, what: str) -> Any:
    """`values` in a form that NumPy can cast to floats without dropping a mask or a unit."""
    if _is_frame(values):
        columns = nw.from_native(values, eager_only=True).iter_columns()
        numbers = [_numbers(series, what) for series in columns]
        return np.array(numbers).reshape(len(numbers), len(values)).T
    if nw.dependencies.is_into_series(values):
        return _numbers(nw.from_native(values, series_only=True), what)
    if values is None or issparse(values):
        return values
    array = unmasked(values, what)
    if array.dtype.kind in "Mm":
        return _times.seconds(array)
    if array.dtype == object and any(map(_times.is_time, set(map(type, array.flat)))):
        cells = [_times.seconds_of(c) if _times.is_time(type(c)) else c for c in array.flat]
        return np.reshape(cells, array.shape)
    return array


def _numbers(series: nw.Series[Any], what: str) -> NDArray[Any]:
    cells: NDArray[Any] = series.to_numpy()
    if cells.dtype.kind in "biufc":
        return cells
    column = convert(series, name_of(series, what), "numbers")
    # Text is left for the caller's cast, whose error quotes the cell.
    return column.values if column.levels is None else cells


def matrix(values: ArrayLike, owner: object = None, what: str = "X") -> Floats:
    """Copy only what is not contiguous float64. The native module finds NaN, and says where."""
    array: Floats = check_array(
        plain(values, what), dtype=np.float64, ensure_all_finite=False, estimator=owner
    )
    return np.require(array, requirements=["A", "F" if array.flags.f_contiguous else "C"])


def _is_frame(values: object) -> bool:
    return nw.dependencies.is_into_dataframe(values)


def has_names(values: Any) -> bool:
    if not _is_frame(values):
        return False
    return all(isinstance(name, str) for name in nw.from_native(values, eager_only=True).columns)


def features(
    X: Any,
    memory: float,
    owner: object = None,
    model: _native.Model | None = None,
    by_position: bool = False,
    text: Collection[str] = (),
) -> Table:
    """The features in `X`, of the types that a fitted `model` holds them as.

    A frame's columns go by their names if they have any, unless `by_position`. Those named in
    `text` are categories, whatever these rows hold. A sparse matrix may become `memory` GiB.
    """
    if issparse(X):
        return matrix(_dense(X, memory), owner)
    if not _is_frame(X):
        values = matrix(X, owner)
        if model is None and isinstance(X, np.ndarray) and X.dtype.kind == "M":
            names = _default_names(values.shape[1])
            return [Column(name, values[:, j], None, True, [None]) for j, name in enumerate(names)]
        return values
    frame = nw.from_native(X, eager_only=True)
    names = frame.columns
    if by_position or not has_names(X):
        names = model.features() if model else _default_names(len(names))
        if len(names) != len(frame.columns):
            return matrix(X, owner)
    types: dict[str, FeatureType] = model.types(names) if model else {name: [] for name in text}
    pairs = zip(frame.iter_columns(), names, strict=True)
    # If a feature is absent, the library's error lists all the columns.
    is_complete = model is not None and len(types) == len(model.features())
    return [
        convert(series, name, types.get(name))
        for series, name in pairs
        if name in types or not is_complete
    ]


def _dense(X: Any, memory: float) -> Any:
    size = math.prod(X.shape) * np.dtype(np.float64).itemsize / GIB
    if size > float(memory):
        raise MemoryError(
            f"the sparse X of shape {X.shape} takes {size:.3g} GiB as a dense matrix, and memory "
            f"is {memory}; raise memory, pass fewer rows at a time, or reduce the columns"
        )
    return check_array(
        X, accept_sparse=["csr", "csc"], dtype=np.float64, ensure_all_finite=False
    ).toarray()


def _default_names(count: int) -> list[str]:
    """What the library calls the columns of a matrix."""
    return ["x"] if count == 1 else [f"x{number + 1}" for number in range(count)]


def text_features(X: Any) -> set[str]:
    """The columns of a frame that hold some text, other than dates."""
    table = features(X, math.inf) if _is_frame(X) else []
    return {column.name for column in table if any(column.levels or [])}


def name_of(y: object, default: str) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else default


def numeric_targets(y: Any) -> tuple[Table, bool]:
    """The targets, under their names if they have any, and whether `y` has one dimension."""
    given = plain(y, "y")
    # Of several targets, one is NaN in a row that lacks it.
    is_several = np.ndim(given) == 2 and np.shape(given)[1] > 1
    values = check_array(
        given,
        dtype=np.float64,
        ensure_2d=False,
        input_name="y",
        ensure_all_finite="allow-nan" if is_several else True,
    )
    names = list(nw.from_native(y).columns) if has_names(y) else [name_of(y, "")]
    table = matrix(values.reshape(len(values), -1))
    named = [Column(name, column) for name, column in zip(names, table.T, strict=False) if name]
    return named or table, values.ndim == 1


def sample_weights(weights: ArrayLike | None, rows: int) -> Floats | None:
    if weights is None:
        return None
    values = np.asarray(plain(weights, "sample_weight"), dtype=np.float64)
    if values.shape not in [(), (rows,)]:
        raise ValueError(f"sample_weight has shape {values.shape}, not ({rows},)")
    return np.require(np.broadcast_to(values, rows), requirements=["A", "C"])


def gradient_table(gradients: Any) -> Table | None:
    """Named columns, or a row of derivatives for each row. NaN is one that is not known."""
    if gradients is None:
        return None
    values = np.atleast_1d(np.asarray(plain(gradients, "gradients"), dtype=np.float64))
    table = np.require(values.reshape(len(values), -1), requirements=["A", "C"])
    if not has_names(gradients):
        return table
    names = nw.from_native(gradients, eager_only=True).columns
    return [Column(name, column) for name, column in zip(names, table.T, strict=True)]


def group_labels(groups: ArrayLike | None, rows: int) -> list[Column]:
    """One column with a number for each distinct label, or none."""
    if groups is None:
        return []
    labels = unmasked(groups, "groups")
    if labels.shape != (rows,):
        raise ValueError(f"groups has shape {labels.shape}, not ({rows},)")
    _, codes = np.unique(labels.astype(str), return_inverse=True)
    return [Column("group", codes.astype(np.float64))]


def row_count(table: Table) -> int:
    return len(table[0].values) if isinstance(table, list) and table else len(table)


def value_count(table: Table) -> int:
    return len(table) * row_count(table) if isinstance(table, list) else table.size
