"""Keyword arguments as the native module takes them."""

import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_random_state

from . import _native
from ._input import matrix, plain


class Job(NamedTuple):
    options: dict[str, Any]
    threads: int


def threads(n_jobs: int | None) -> int:
    """Count as joblib does, but for None, which like -1 is 0 here: all cores."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    cores = os.cpu_count() or 1
    return int(min(n_jobs, 1024) if n_jobs > 0 else max(1, cores + 1 + n_jobs))


def seed(state: int | np.random.RandomState | None) -> int:
    """None is 0, so that results repeat."""
    if state is None or (isinstance(state, Integral) and int(state) >= 0):
        return int(state or 0)
    return int(check_random_state(state).randint(2**31))


def kernel_name(name: str) -> str:
    """The library's name for a kernel that may be spelled as in SciPy."""
    return name.lower().replace("_", "-").removesuffix("-spline")


def job(keywords: dict[str, Any]) -> Job:
    options = {name: value for name, value in keywords.items() if value is not None}
    if options.get("width") == "auto":
        del options["width"]
    if len(widths := [name for name in _native.width_options() if name in options]) > 1:
        raise ValueError(f"give only one of {' and '.join(widths)}")
    if not np.isscalar(centers := options.get("centers", "auto")):
        dense = centers.toarray() if issparse(centers) else centers
        points = np.asarray(plain(dense, "centers"), dtype=float)
        # As lists, since an array that has traveled to a worker may arrive unaligned.
        options["centers"] = matrix(points[:, None] if points.ndim == 1 else points).tolist()
    if isinstance(periods := options.get("periodic"), Mapping):
        pairs = ((name, it) for name, own in periods.items() for it in np.atleast_1d(own).tolist())
        options["periodic"] = ",".join(f"{name}={period}" for name, period in pairs)
    for keyword in ("geographic", "anisotropy", "basis"):
        if isinstance(names := options.get(keyword), list | tuple):
            options[keyword] = ",".join(map(str, names))
    if isinstance(ends := options.get("bounds"), list | tuple):
        options["bounds"] = ":".join("" if end is None else str(end) for end in ends)
    options["seed"] = seed(options.pop("random_state", None))
    count = threads(options.pop("n_jobs", None))
    return Job(options, count)
