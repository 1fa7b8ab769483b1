"""The library's warnings as Python's."""

import inspect
import warnings
import weakref
from collections.abc import Iterable

import numpy as np

from ._input import Table
from ._native import Model, Nearest

# For each model, the fingerprint of the last rows that had warnings, and their codes. It is kept
# outside the estimators, so that predicting changes neither them nor their pickles.
_RAISED: weakref.WeakKeyDictionary[Model | Nearest, tuple[int, set[str]]]
_RAISED = weakref.WeakKeyDictionary()


class RBFWarning(UserWarning):
    """Something that may make a fit or a prediction other than what was wanted.

    Attributes
    ----------
    code : str
        The kind of warning, such as ``"rank-deficient"``. It stays the same between releases.
    """

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


def warn(found: Iterable[tuple[str, str]]) -> None:
    """Issue each code and message, at the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for code, message in found:
        warnings.warn(RBFWarning(message, code), stacklevel=level)


def warn_once(model: Model | Nearest, rows: Table, found: list[tuple[str, str]]) -> None:
    """Issue the warnings about `rows`, but for those that the same values have just had."""
    if not found:
        return
    fingerprint = _fingerprint(rows)
    last, codes = _RAISED.get(model, (None, set()))
    raised = codes if last == fingerprint else set()
    warn((code, message) for code, message in found if code not in raised)
    _RAISED[model] = fingerprint, raised | {code for code, _ in found}


def _fingerprint(rows: Table) -> int:
    """A hash of the values in each column, which shuffling a column does not change."""
    if not isinstance(rows, list):
        return hash(tuple(hash(np.sort(column).tobytes()) for column in rows.T))
    hashes = (
        hash((column.name, *(column.levels or []), np.sort(column.values).tobytes()))
        for column in rows
    )
    return hash(tuple(hashes))
