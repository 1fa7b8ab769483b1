"""What the three estimators share."""

import copy
import functools
import json
import threading
import weakref
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _input, _native, _options
from ._input import Floats, Rows, Table
from ._warnings import warn, warn_once

if TYPE_CHECKING:
    from ._native import Quantity

# A lock cannot be pickled or cloned, so each estimator's is kept outside it.
_LOCKS: "weakref.WeakKeyDictionary[Network, threading.Lock]" = weakref.WeakKeyDictionary()
# A copy of the rows of a small `fit`, which `partial_fit` may continue from. No pickle holds it.
_FITTED_ROWS: "weakref.WeakKeyDictionary[Network, Rows]" = weakref.WeakKeyDictionary()
MOST_KEPT_VALUES = 2**20

PARAMETERS = """kernel : str, default="auto"
        Such as ``"gaussian"``, ``"thin-plate"``, ``"logistic:theta=1"``, or a formula in the scaled
        distance: ``"formula:1/(1+s^2);positive"``.
    centers : str, int or array-like of shape (n_centers, n_features), default="auto"
        A selector such as ``"all"``, ``"random:200"``, ``"forward"`` or ``"learn:20"``; a count
        for k-means; or the centers themselves, in the data's units.
    width : str, default="auto"
        A rule or a search: ``"spacing"``, ``"cluster"``, ``"neighbors:P"``, ``"cv"``, ``"learn"``,
        ``"learn-centers"``, ``"learn-features"`` or ``"learn-metric"``.
    epsilon, sigma, gamma : float, optional
        A fixed width, in place of `width`: the factor on the distance for any kernel, or the
        Gaussian ``exp(-r**2 / (2 * sigma**2))`` or ``exp(-gamma * r**2)``.
    scale : {"auto", "standard", "none"}, default="auto"
        ``"auto"`` leaves the features unscaled if the width is fixed or the kernel has none.
    warp : {"none", "quantile"}, optional
        ``"quantile"`` evens out the skew of each numeric feature.
    distance : {"euclidean", "manhattan"}, optional
        ``"manhattan"`` takes the kernels ``"matern12"`` and ``"linear"``.
    periodic : dict or str, optional
        The period of each feature that repeats, such as ``{"angle": 360, "time": ["1d", "1y"]}``.
        The features of an array are called ``x1``, ``x2`` and so on, or ``x`` if there is one.
        ``"none"`` rules seasons out.
    geographic : pair of str or "none", optional
        The features that are longitude and latitude, in degrees on a sphere, or ``"none"``.
    anisotropy : sequence of float, optional
        A map's ellipse as ``(azimuth, ratio)``, in degrees clockwise from north and as minor over
        major, or a volume's as ``(azimuth, dip, plunge, ratio, ratio)``. The coordinates are found
        by their names, or else are the only features, in the order east, north and up.
    tail : {"auto", "none", "constant", "linear", "quadratic", "cubic", ...}, default="auto"
        The polynomial that is added.
    ridge : float or "auto", default="auto"
        The factor on the penalty.
    penalty : {"auto", "kernel", "weights"}, default="auto"
        What the ridge multiplies: ``w'Kw`` or ``w'w``.
    solver : {"auto", "normal", "qr", "svd", "cg"}, default="auto"
        The least-squares method.
    basis : {"auto", "kernel", "stable"}, default="auto"
        ``"stable"`` has the span of Gaussians of one width, and stays accurate however flat they
        are. It takes no ridge. ``"auto"`` uses it for an interpolant that needs it.
    tolerance : float, default=1e-6
        For ``"cg"``: the largest residual of the equations, as a share of the target's range.
    summation : {"auto", "direct", "fast"}, default="auto"
        How kernels are added up, in ``"cg"`` and in predicting. ``"fast"`` takes up to 3 columns.
    normalized : bool, default=False
        Whether the activations of a row sum to one.
    refine : bool, default=False
        Whether to refine the weights in extended precision.
    budget : float, default=60
        About how many seconds the searches may take.
    memory : float, default=4
        The GiB that the fit may take.
    random_state : int or RandomState, optional
        The seed of every random choice. None is 0, so fits repeat.
    n_jobs : int, optional
        The number of threads, which changes no result. None is all cores."""

SEARCH = """search : {"auto", "plain", "wide"}, default="auto"
        ``"wide"`` also tries the log, warps, seasons, the sphere and learnt geometries, where their
        keywords are None, and blends the best. ``"auto"`` is wide if `kernel`, `centers` and the
        width are all left open, and else plain."""

ATTRIBUTES = """components_ : list of dict
        The sums of basis functions that the network adds up, each with its ``kernel``,
        ``embedding``, ``centers``, ``weights`` and the other keys of the model file.
    centers_ : ndarray of shape (n_centers, n_columns), or None
        In the data's units. This and `weights_` are None if the network blends, warps or
        transforms, which ``search="plain"`` does only where a keyword asks for it.
    columns_ : list of str
        The features, with a column ``NAME=CATEGORY`` for each category of a text feature.
    weights_ : ndarray of shape (n_centers, n_outputs), or None
        It is None in the stable basis too, and where gradients have functions of their own.
    ridge_ : float
    report_ : dict
        What was asked for and what was used, as ``rbfnet fit --json`` prints it.
    largest_residuals_ : list of dict
        The training rows that a regression without them misses the most, each with its ``row``
        (from 0), ``target``, ``actual``, ``predicted`` and the features that were ``filled`` in.
        It is empty after `load`.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the features had names."""


@dataclass(eq=False, repr=False, kw_only=True)
class Network(BaseEstimator):
    kernel: str = "auto"
    centers: str | int | ArrayLike = "auto"
    width: str = "auto"
    epsilon: float | None = None
    sigma: float | None = None
    gamma: float | None = None
    scale: str = "auto"
    warp: str | None = None
    distance: str | None = None
    periodic: str | Mapping[str, Any] | None = None
    geographic: str | Sequence[str] | None = None
    anisotropy: str | Sequence[float] | None = None
    tail: str = "auto"
    ridge: float | str = "auto"
    penalty: str = "auto"
    solver: str = "auto"
    basis: str = "auto"
    tolerance: float = 1e-6
    summation: str = "auto"
    normalized: bool = False
    refine: bool = False
    budget: float = 60
    memory: float = 4
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        text = (cls.__doc__ or "").replace("{parameters}", PARAMETERS).replace("{search}", SEARCH)
        cls.__doc__ = text.replace("{attributes}", ATTRIBUTES)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which Rust, the command and `rbfnet.load` read.

        Parameters
        ----------
        path : str or path-like
            Whatever is there stays until the new file is complete.
        """
        check_is_fitted(self)
        self._model_to_save().save(path)

    @functools.cached_property
    def report_(self) -> dict[str, Any]:
        """It is made when asked for, since it holds any centers that were given."""
        check_is_fitted(self)
        return dict(json.loads(self._model.report()))

    @property
    def components_(self) -> list[dict[str, Any]]:
        """The components as the model file has them, with arrays for their matrices."""
        check_is_fitted(self)
        components: list[dict[str, Any]] = json.loads(self._model.components())
        for component in components:
            for key in ("centers", "epsilon", "mixing"):
                if component[key] is not None:
                    component[key] = np.array(component[key])
            for holder, key in ((component, "weights"), (component["tail"], "coefficients")):
                holder[key] = self._in_order(np.reshape(holder[key], (-1, self._model.outputs())))
        return components

    def _in_order(self, by_output: Floats) -> Floats:
        """The columns in the order of the estimator's outputs, from that of the model's."""
        return by_output

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _model_to_save(self) -> _native.Model:
        return self._model

    def _keywords(self) -> dict[str, Any]:
        return dict(self.get_params(deep=False))

    def _targets(self, y: Any) -> Table:
        raise NotImplementedError

    def _features(self, X: Any, text: Collection[str] = ()) -> Table:
        if not self.__sklearn_is_fitted__():
            return _input.features(X, self.memory, self, text=text)
        by_position = not (self._by_name or hasattr(self, "feature_names_in_"))
        return _input.features(X, self.memory, self, self._model, by_position)

    def _rows(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, text: Collection[str] = ()
    ) -> Rows:
        features = self._features(X, text)
        weights = _input.sample_weights(sample_weight, _input.row_count(features))
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return Rows(features, self._targets(y), weights)

    def _forget(self) -> None:
        _FITTED_ROWS.pop(self, None)
        for name in [name for name in vars(self) if name.endswith("_")] + ["_model", "_partial"]:
            if hasattr(self, name):
                delattr(self, name)

    def _check_features(self, X: Any, table: Table, reset: bool) -> None:
        width = len(table) if isinstance(table, list) else table.shape[1]
        like = X if _input.has_names(X) else np.empty((0, width))
        validate_data(self, like, skip_check_array=True, reset=reset)

    def _fit(self, X: Any, rows: Rows, groups: ArrayLike | None = None) -> Self:
        rows = rows._replace(groups=_input.group_labels(groups, _input.row_count(rows.features)))
        self._check_features(X, rows.features, reset=True)
        model = _native.fit(_options.job(self._keywords()), rows)
        values = _input.value_count(rows.features) + _input.value_count(rows.targets)
        is_ordinary = groups is None and rows.gradients is None
        if hasattr(self, "partial_fit") and is_ordinary and values <= MOST_KEPT_VALUES:
            _FITTED_ROWS[self] = copy.deepcopy(rows)
        return self._adopt(model)

    def _continues(self, X: Any) -> bool:
        """Whether `partial_fit` has earlier batches to add to."""
        if self.__sklearn_is_fitted__():
            self._check_features(X, self._features(X), reset=False)
        if hasattr(self, "_partial") or self in _FITTED_ROWS:
            return True
        if self.__sklearn_is_fitted__():
            raise ValueError(
                "partial_fit cannot add to this model, which keeps no summary of its rows; give "
                "all batches to partial_fit, or start afresh with sklearn.base.clone"
            )
        self._forget()
        return False

    def _partial_fit(self, X: Any, rows: Rows) -> Self:
        if hasattr(self, "_partial"):
            job, state = self._partial
        else:
            job, first = _options.job(self._keywords()), _FITTED_ROWS.get(self, rows)
            if first is rows:
                self._check_features(X, rows.features, reset=True)
            state = _native.plan(job, _native.survey(job, first, 0), has_seen_all=False)
            if first is not rows:
                state = _native.add(job, state, first)
        self._partial: tuple[_options.Job, bytes] = job, _native.add(job, state, rows)
        _FITTED_ROWS.pop(self, None)
        return self._adopt(_native.solve(*self._partial))

    def _lock(self) -> threading.Lock:
        """Held by `partial_fit`, so that batches from several threads are added one at a time."""
        return _LOCKS.setdefault(self, threading.Lock())

    def _adopt(self, model: _native.Model, by_name: bool = False) -> Self:
        """With `by_name`, a data frame's columns are found as the command finds them."""
        earlier = self._model.warnings() if self.__sklearn_is_fitted__() else []
        self._model: _native.Model = model
        self._by_name = by_name
        self.__dict__.pop("report_", None)
        self.largest_residuals_: list[dict[str, Any]] = json.loads(model.largest_residuals())
        self.centers_, weights = model.centers(), model.weights()
        self.weights_ = None if weights is None else self._in_order(weights)
        self.columns_ = model.columns()
        self.ridge_: float = model.ridge()
        warn([] if by_name else [found for found in self._warnings() if found not in earlier])
        return self

    def _warnings(self) -> list[tuple[str, str]]:
        return self._model.warnings()

    def _compute(self, X: Any, *quantities: "Quantity | float") -> list[Floats]:
        """A number stands for the intervals of that share."""
        check_is_fitted(self)
        table = self._features(X)
        if not self._by_name:
            self._check_features(X, table, reset=False)
        threads = _options.threads(self.n_jobs)
        results = [self._model.compute(quantity, table, threads) for quantity in quantities]
        warn_once(self._model, table, results[0][1])
        return [values for values, _ in results]
