"""A data frame's column as numbers, dates or text, by the table of types in docs/tables.md."""

import functools
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _native, _times

Floats: TypeAlias = NDArray[np.float64]
# What a model holds a feature as: numbers, dates, or these categories.
FeatureType: TypeAlias = Literal["numbers", "dates"] | list[str]


class Column(NamedTuple):
    """Text is its distinct levels, and values that count them from 0. Dates are in seconds.

    The `offsets` are the distinct ones of its times, with None for a time that has no zone.
    """

    name: str
    values: Floats
    levels: list[str] | None = None
    dates: bool = False
    offsets: Sequence[int | None] = ()


def convert(series: nw.Series[Any], name: str, wanted: FeatureType | None = None) -> Column:
    """The type that a model has `wanted` comes before the column's own."""
    cells = _cells(series, name)
    if isinstance(wanted, list):
        column = _as_categories(name, cells, wanted)
    elif wanted is None and series.dtype in (nw.Categorical, nw.Enum):
        column = _as_categories(name, cells, [])
    else:
        column = _as_quantities(name, cells) or _text(name, cells)
        # A model reads the text of its dates itself, since it may have a format of its own.
        if wanted != "dates":
            column = _iso_dates(column) or column
        if wanted == "numbers" and column.levels is not None:
            column = _spelled_numbers(column) or column
    values = np.full(len(series), np.nan if column.levels is None else len(column.levels) - 1.0)
    values[~series.is_null().to_numpy()] = column.values
    if column.dates and getattr(series.dtype, "time_zone", None) is not None:
        clocks = _times.seconds(series.drop_nulls().dt.replace_time_zone(None).to_numpy())
        offsets = np.unique(np.rint(clocks - column.values).astype(int))
        column = column._replace(offsets=offsets.tolist())
    if None in column.offsets and len(column.offsets) > 1:
        raise ValueError(f"only some times in {name!r} have a time zone; give one to all, or none")
    return column._replace(values=values)


def _cells(series: nw.Series[Any], name: str) -> NDArray[Any]:
    """The values that are not null."""
    # NumPy has no integers of 128 bits, and Arrow cannot filter its views of strings.
    if series.dtype in (nw.Int128, nw.UInt128):
        series = series.cast(nw.Float64)
    elif series.dtype == nw.String and series.implementation.is_pyarrow():
        series = series.cast(nw.String)
    if not series.dtype.is_nested():
        cells: NDArray[Any] = series.drop_nulls().to_numpy()
        if cells.ndim == 1 and not _types_of(cells) & {list, tuple, dict, set, np.ndarray}:
            return cells
    raise ValueError(f"the column {name!r} is nested; give each entry a column of its own")


def _types_of(cells: NDArray[Any]) -> set[type]:
    return set(map(type, cells)) if cells.dtype == object else {cells.dtype.type}


def _as_quantities(name: str, cells: NDArray[Any]) -> Column | None:
    if cells.dtype.kind in "Mm":
        is_dates = cells.dtype.kind == "M"
        offsets = [None] if is_dates and len(cells) else []
        return Column(name, _times.seconds(cells), dates=is_dates, offsets=offsets)
    types = _types_of(cells)
    if any(issubclass(kind, complex | np.complexfloating) for kind in types):
        raise ValueError(f"the column {name!r} holds complex numbers")
    is_dates = bool(types) and all(map(_times.is_date, types))
    if is_dates or all(issubclass(kind, _times.DURATIONS) for kind in types):
        values = np.fromiter(map(functools.cache(_times.seconds_of), cells), np.float64)
        return Column(
            name, values, dates=is_dates, offsets=_times.offsets(cells) if is_dates else []
        )
    # NumPy counts its durations among the integers.
    if np.timedelta64 not in types and all(
        issubclass(kind, Real | Decimal | np.bool_) for kind in types
    ):
        return Column(name, cells.astype(np.float64))
    return None


def _as_categories(name: str, cells: NDArray[Any], categories: list[str]) -> Column:
    """Numbers, booleans and dates find their category by value. Text must be spelled like it."""
    column = _text(name, cells)
    if any(issubclass(kind, str) for kind in _types_of(cells)):
        return column
    return column._replace(levels=_native.respelled(column.levels or [], categories))


def _text(name: str, cells: NDArray[Any]) -> Column:
    """The last level is the empty text, which is the missing value."""
    texts = cells.astype(str)
    if cells.dtype.kind == "f":
        texts[np.isnan(cells)] = ""
    levels, codes = np.unique(texts, return_inverse=True)
    return Column(name, codes.astype(np.float64), [*levels.tolist(), ""])


def _spelled_numbers(column: Column) -> Column | None:
    try:
        numbers = np.array([float(level or "nan") for level in column.levels or []])
    except ValueError:
        return None
    return Column(column.name, numbers[column.values.astype(np.intp)])


def _iso_dates(column: Column) -> Column | None:
    if column.levels is None or not any(column.levels):
        return None
    if (parsed := _native.iso_dates(column.levels)) is None:
        return None
    seconds, offsets = parsed
    values = np.array(seconds)[column.values.astype(np.intp)]
    return Column(column.name, values, dates=True, offsets=list(offsets))
