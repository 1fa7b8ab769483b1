"""Scattered-data interpolation with SciPy's interface."""

import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _options
from ._input import Floats, Rows, matrix, plain
from ._warnings import warn, warn_once

if TYPE_CHECKING:
    from ._native import Quantity

TAILS = ("none", "constant", "linear", "quadratic", "cubic", "quartic", "quintic")
# A point with no smoothing gets this weight, beside at most 1 for the others.
EXACT = 1e100


class RBFInterpolator:
    """Interpolates or smooths scattered data, as `scipy.interpolate.RBFInterpolator` does.

    It also has gradients, and warns when the result cannot be trusted. In up to three dimensions it
    fits one smooth surface through millions of points.

    Parameters
    ----------
    y : array-like of shape (n_points, n_dimensions)
        The coordinates of the data.
    d : array-like of shape (n_points, ...)
        The values at them, real or complex.
    neighbors : int, optional
        Fits each query to only this many nearest points. The surface then jumps where they change.
    smoothing : float or array-like of shape (n_points,), default=0
        0 passes through the data. With `centers`, one for each point must be positive.
    kernel : str, default="thin_plate_spline"
        One of SciPy's eight, or another of rbfnet's, such as ``"matern32"`` or a formula.
    epsilon : float, optional
        The factor on the distance. It is 1 by default for ``"linear"``, ``"thin_plate_spline"``,
        ``"cubic"``, ``"quintic"`` and formulas with no width; the other kernels need it.
    degree : int, optional
        Of the added polynomial, from -1 (none) to 5. The default is the kernel's minimum, or 0.
    centers : str, int or array-like of shape (n_centers, n_dimensions), default="all"
        Fewer centers than points make a least-squares fit: a count for k-means, a selector such as
        ``"farthest:500"``, or the centers themselves.
    memory : float, default=4
        The GiB that the fit may take.
    tolerance : float, default=1e-6
        Very many points are solved for by iteration, to this share of the range of `d`.
    basis : {"auto", "kernel", "stable"}, default="auto"
        ``"stable"`` gives the true interpolant of Gaussians however flat they are, on up to a few
        hundred points. ``"auto"`` uses it where the kernel basis would lose the digits.
    gradients : array-like of shape (n_points, ..., n_dimensions), optional
        Derivatives that the surface is to have too, with NaN for any that is not known. They need a
        kernel with two derivatives, such as ``"cubic"``, ``"quintic"`` or ``"gaussian"``.

    Attributes
    ----------
    report : dict
        How the fit went, as ``rbfnet fit --json`` prints it. It is empty with `neighbors`.
    """

    neighbors: int | None = None

    def __init__(
        self,
        y: ArrayLike,
        d: ArrayLike,
        neighbors: float | None = None,
        smoothing: ArrayLike = 0.0,
        kernel: str = "thin_plate_spline",
        epsilon: float | None = None,
        degree: int | None = None,
        *,
        centers: str | int | ArrayLike = "all",
        memory: float = 4,
        tolerance: float = 1e-6,
        basis: str = "auto",
        gradients: ArrayLike | None = None,
    ) -> None:
        name = _options.kernel_name(kernel)
        if not _native.is_scale_free(name) and epsilon is None:
            raise ValueError(f"epsilon must be given for the kernel {kernel!r}")
        if degree is not None and degree not in range(-1, len(TAILS) - 1):
            raise ValueError(f"degree must be a whole number from -1 to 5, not {degree!r}")

        self.y = matrix(y, what="y")
        self.d = np.asarray(plain(d, "d"))
        if self.d.shape[:1] != self.y.shape[:1]:
            raise ValueError(f"d has shape {self.d.shape}, but there are {len(self.y)} points")
        self.smoothing, self.kernel = smoothing, kernel
        self.epsilon = 1.0 if epsilon is None else epsilon
        on_all = centers is None or (isinstance(centers, str) and centers == "all")
        ridge, weights = _ridge_and_weights(smoothing, len(self.y), on_all)
        options = {
            "kernel": name,
            "centers": "all" if on_all else centers,
            "epsilon": self.epsilon,
            "tail": "auto" if degree is None else TAILS[int(degree) + 1],
            "ridge": ridge,
            "memory": memory,
            "tolerance": tolerance,
            "basis": basis,
        }
        self._kind = np.complex128 if np.iscomplexobj(self.d) else np.float64
        values = np.require(self.d.reshape(len(self.y), -1), self._kind, ["A", "C"])
        self.report: dict[str, Any] = {}
        self._model: _native.Model | _native.Nearest
        if neighbors is None or neighbors >= len(self.y):
            rows = Rows(self.y, values.view(np.float64), weights, (), self._slopes(gradients))
            self._model = _native.fit(_options.job(options), rows)
            self.report = json.loads(self._model.report())
            warn(self._model.warnings())
            return
        if not neighbors >= 1:
            raise ValueError(f"neighbors must be at least 1, not {neighbors!r}")
        if not on_all or gradients is not None:
            raise ValueError(
                f"give only one of neighbors and {'gradients' if on_all else 'centers'}"
            )
        self.neighbors = int(neighbors)
        nuggets = ridge / (np.ones(len(self.y)) if weights is None else weights)
        self._nearest = (
            options,
            self.epsilon,
            self.y,
            values.view(np.float64),
            nuggets,
            int(neighbors),
        )
        self._model = _native.Nearest(*self._nearest)
        warn(self._model.warnings())

    def _slopes(self, gradients: ArrayLike | None) -> Floats | None:
        """Each real output's derivatives together. A complex value is two outputs."""
        if gradients is None:
            return None
        given, (points, dimensions) = np.asarray(plain(gradients, "gradients")), self.y.shape
        if given.shape != (shape := (*self.d.shape, dimensions)):
            raise ValueError(f"gradients must have shape {shape}, not {given.shape}")
        if np.iscomplexobj(given) and not np.iscomplexobj(self.d):
            raise ValueError("gradients are complex, but d is real")
        by_axis = np.require(given.reshape(points, -1, dimensions).swapaxes(1, 2), self._kind, "C")
        if self._kind is np.complex128:
            by_axis = np.where(np.isnan(by_axis), complex(np.nan, np.nan), by_axis)
        return np.ascontiguousarray(by_axis.view(np.float64).swapaxes(1, 2)).reshape(points, -1)

    def __getstate__(self) -> dict[str, Any]:
        """A tree of neighbors is not pickled, since it is quick to build again."""
        return vars(self) | {"_model": None} if self.neighbors else vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.neighbors:
            self._model = _native.Nearest(*self._nearest)

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        """Evaluate the surface.

        Parameters
        ----------
        x : array-like of shape (n_queries, n_dimensions)

        Returns
        -------
        ndarray of shape (n_queries, ...)
            NaN at a query that is not finite.
        """
        values = self._compute("scores", x)
        return values.view(self._kind).reshape(len(values), *self.d.shape[1:])

    def gradient(self, x: ArrayLike) -> NDArray[Any]:
        """The derivatives of the surface by each coordinate.

        Parameters
        ----------
        x : array-like of shape (n_queries, n_dimensions)

        Returns
        -------
        ndarray of shape (n_queries, ..., n_dimensions)
        """
        return self._derivatives("gradient", x, self.y.shape[1:])

    def hessian(self, x: ArrayLike) -> NDArray[Any]:
        """The second derivatives of the surface, which need a kernel as smooth as ``"cubic"``.

        Parameters
        ----------
        x : array-like of shape (n_queries, n_dimensions)

        Returns
        -------
        ndarray of shape (n_queries, ..., n_dimensions, n_dimensions)
        """
        return self._derivatives("hessian", x, 2 * self.y.shape[1:])

    def _derivatives(
        self, quantity: "Quantity", x: ArrayLike, axes: tuple[int, ...]
    ) -> NDArray[Any]:
        entries, count = self._compute(quantity, x), math.prod(axes)
        by_output = entries.reshape(len(entries), entries.shape[1] // count, count)
        by_entry = np.ascontiguousarray(by_output.swapaxes(1, 2)).view(self._kind)
        return by_entry.swapaxes(1, 2).reshape(len(entries), *self.d.shape[1:], *axes)

    def _compute(self, quantity: "Quantity", x: ArrayLike) -> Floats:
        points = np.require(plain(x, "x"), np.float64, ["A", "C"])
        if points.shape[1:] != self.y.shape[1:]:
            raise ValueError(f"x must have shape (n, {self.y.shape[1]}), not {points.shape}")
        # A point of the data stands in for each bad query, so that warnings count rows as given.
        is_finite = np.isfinite(points).all(axis=1)
        if not is_finite.all():
            points = np.where(is_finite[:, None], points, self.y[0])
        values, warnings = self._model.compute(quantity, points, 0)
        warn_once(self._model, points, warnings)
        values[~is_finite] = np.nan
        return values


def _ridge_and_weights(
    smoothing: ArrayLike, points: int, on_all: bool
) -> tuple[float, Floats | None]:
    """A point's smoothing is the ridge over its weight."""
    each = np.asarray(plain(smoothing, "smoothing"), dtype=np.float64)
    if each.shape not in [(), (points,)]:
        raise ValueError(f"smoothing must be a number or have shape ({points},), not {each.shape}")
    if not np.all(np.isfinite(each) & (each >= 0)):
        raise ValueError("smoothing must be finite and not negative")
    if each.ndim and not on_all and not each.all():
        raise ValueError("with centers, smoothing for each point must be positive")
    if each.min() == each.max():
        return float(each.min()), None
    ridge = float(each[each > 0].min())
    return ridge, np.divide(ridge, each, out=np.full(points, EXACT), where=each > 0)
