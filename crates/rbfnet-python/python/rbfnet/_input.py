"""Arrays, lists and data frames as the native module takes them."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

Floats: TypeAlias = NDArray[np.float64]


class Column(NamedTuple):
    """Text is its distinct levels, and values that count them from 0. Dates are in seconds."""

    name: str
    values: Floats
    levels: list[str] | None = None
    dates: bool = False


Table: TypeAlias = Floats | list[Column]


class Rows(NamedTuple):
    features: Table
    targets: Table
    weights: Floats | None


def matrix(values: ArrayLike, owner: object = None) -> Floats:
    """Copy only what is not contiguous float64. The native module finds NaN, and says where."""
    array: Floats = check_array(values, dtype=np.float64, ensure_all_finite=False, estimator=owner)
    return np.require(array, requirements=["A", "F" if array.flags.f_contiguous else "C"])


def has_names(values: object) -> bool:
    if not nw.dependencies.is_into_dataframe(values):
        return False
    return all(isinstance(name, str) for name in nw.from_native(values, eager_only=True).columns)


def features(X: Any, owner: object = None, is_text: Callable[[str], bool] | None = None) -> Table:
    """`is_text` tells the columns that a fitted model holds as categories."""
    if not has_names(X):
        return matrix(X, owner)
    frame = nw.from_native(X, eager_only=True)
    return [
        _column(series, bool(is_text and is_text(series.name))) for series in frame.iter_columns()
    ]


def _column(series: nw.Series[Any], as_text: bool) -> Column:
    kind, name, missing = series.dtype, series.name, series.is_null().to_numpy()
    present = series.drop_nulls()
    values = np.full(len(series), np.nan)
    if kind in (nw.Datetime, nw.Date):
        values[~missing] = present.dt.timestamp("us").to_numpy() / 1e6
        return Column(name, values, dates=True)
    if kind == nw.Duration:
        values[~missing] = present.dt.total_microseconds().to_numpy() / 1e6
        return Column(name, values)
    cells = present.to_numpy()
    is_numbers = kind.is_numeric() or (kind == nw.Boolean and not as_text)
    if is_numbers or (kind == nw.Object and all(isinstance(cell, int | float) for cell in cells)):
        values[~missing] = cells
        return Column(name, values)
    levels, codes = np.unique(cells.astype(str), return_inverse=True)
    values[~missing], values[missing] = codes, len(levels)
    return Column(name, values, [*map(str, levels), ""])


def name_of(y: object, default: str) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else default


def numeric_targets(y: Any) -> tuple[Table, bool]:
    """The targets, under their names if they have any, and whether `y` has one dimension."""
    values = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    names = list(nw.from_native(y).columns) if has_names(y) else [name_of(y, "")]
    table = matrix(values.reshape(len(values), -1))
    named = [Column(name, column) for name, column in zip(names, table.T, strict=False) if name]
    return named or table, values.ndim == 1


def sample_weights(weights: ArrayLike | None, rows: int) -> Floats | None:
    if weights is None:
        return None
    values = np.asarray(weights, dtype=np.float64)
    if values.shape not in [(), (rows,)]:
        raise ValueError(f"sample_weight has shape {values.shape}, not ({rows},)")
    return np.require(np.broadcast_to(values, rows), requirements=["A", "C"])


def row_count(table: Table) -> int:
    return len(table[0].values) if isinstance(table, list) and table else len(table)
