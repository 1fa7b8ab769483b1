"""The library's warnings as Python's."""

import inspect
import warnings
from collections.abc import Iterable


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
