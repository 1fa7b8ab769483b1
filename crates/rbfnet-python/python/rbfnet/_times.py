"""Dates and durations as seconds."""

import datetime
from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

SECOND = np.timedelta64(1, "s")
EPOCH = np.datetime64(0, "s")
DURATIONS = (datetime.timedelta, np.timedelta64)


def seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Dates since 1970, or durations, with NaN for NaT.

    The whole seconds and their fraction are converted apart, as the library's parser does. One
    instant then gives the same float in every unit, and as text.
    """
    if times.dtype.kind == "m" and np.datetime_data(times.dtype)[0] in ("Y", "M"):
        raise ValueError(f"{times.dtype} has no length in seconds, since months and years vary")
    spans = times - EPOCH if times.dtype.kind == "M" else times
    with np.errstate(invalid="ignore"):
        whole, rest = np.divmod(np.abs(spans), SECOND)
    values: NDArray[np.float64] = np.copysign(whole + rest / SECOND, spans / SECOND)
    return values


def is_date(kind: type) -> bool:
    """Whether objects of this type are days, moments, times of day or pandas' periods."""
    pandas = nw.dependencies.get_pandas()
    periods = (pandas.Period,) if pandas else ()
    return issubclass(kind, (datetime.date, datetime.time, np.datetime64, *periods))


def is_time(kind: type) -> bool:
    return is_date(kind) or issubclass(kind, DURATIONS)


def offsets(cells: Iterable[Any]) -> list[int | None]:
    """The distinct seconds that some times are ahead of UTC, with None for no zone."""
    found = {cell.utcoffset() if hasattr(cell, "utcoffset") else None for cell in cells}
    return [None if offset is None else round(offset.total_seconds()) for offset in found]


def seconds_of(cell: Any) -> float:
    """The seconds of one date or duration."""
    return float(seconds(np.asarray(_as_numpy(cell))))


def _as_numpy(cell: Any) -> Any:
    cell = getattr(cell, "start_time", cell)
    # NumPy's own conversion would drop the nanoseconds of pandas' objects.
    if hasattr(cell, "to_numpy"):
        return cell.to_numpy()
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date(1970, 1, 1), cell)
    if isinstance(cell, datetime.datetime) and (offset := cell.utcoffset()) is not None:
        return np.datetime64(cell.replace(tzinfo=None)) - np.timedelta64(offset)
    return np.timedelta64(cell) if isinstance(cell, DURATIONS) else np.datetime64(cell)
