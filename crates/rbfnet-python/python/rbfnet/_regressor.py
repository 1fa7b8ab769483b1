"""Regression."""

from dataclasses import dataclass
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from . import _input, _options
from ._explain import Explainable
from ._input import Floats, Table


class _Unreadable:
    """The keyword `transform`, which can be set but is hidden from `hasattr`."""

    def __get__(self, estimator: object, owner: type) -> None:
        if estimator is not None:
            raise AttributeError("a regressor does not transform; see get_params()['transform']")

    def __set__(self, estimator: object, value: str | None) -> None:
        vars(estimator)["transform"] = value


@dataclass(eq=False, repr=False, kw_only=True)
class RBFRegressor(MultiOutputMixin, RegressorMixin, Explainable):
    """A radial basis function network for one or more numeric targets.

    Whatever is set stays as set, and the fit chooses the rest.

    Parameters
    ----------
    {parameters}
    {search}
    transform : {"none", "log"}, optional
        ``"log"`` fits the logarithm of positive targets, and predicts means in their own units.
        Read it by `get_params`: scikit-learn takes whatever has this attribute for a transformer.
    loss : {"auto", "squared", "huber"}, default="auto"
        ``"auto"`` weighs down wild targets unless `ridge` is fixed, and warns which. ``"huber"``
        also limits the say of every large residual, and ``"squared"`` takes all targets as given.
    bounds : "auto", "none" or (low, high), default="auto"
        What the targets can be; either end may be None. ``"auto"`` takes an end of a target's
        range for a bound if the search is wide and the rows pile up there.
    uncertainty : bool, default=False
        Whether to keep what ``predict(X, return_std=True)`` and `predict_interval` need.

    Attributes
    ----------
    {attributes}
    """

    search: str = "auto"
    transform: _Unreadable = _Unreadable()
    loss: str = "auto"
    bounds: str | tuple[float | None, float | None] = "auto"
    uncertainty: bool = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The keywords of this estimator. None of them is an estimator, so `deep` does nothing."""
        names = self._get_param_names()
        return {name: vars(self).get(name, getattr(self, name, None)) for name in names}

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        gradients: Any = None,
    ) -> Self:
        """Fit the network.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A data frame may have text, categories, dates and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Of several targets, one is NaN in a row that lacks it.
        sample_weight : array-like of shape (n_samples,), optional
            A row counts as that many rows.
        groups : array-like of shape (n_samples,), optional
            Rows with the same label are left out together, so that the fit chooses for a new
            group, and reports the error on one.
        gradients : array-like or data frame, optional
            Derivatives of the targets to fit too, with NaN for any that is not known. They have the
            shape that `gradient` gives, or are some of the columns ``d(TARGET)/d(FEATURE)``.

        Returns
        -------
        self
        """
        self._forget()
        rows = self._rows(X, y, sample_weight)
        return self._fit(X, rows._replace(gradients=_input.gradient_table(gradients)), groups)

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add a batch of rows, in memory that does not grow with them.

        The first batch settles the scaling, centers and widths that the options leave open. At a
        fixed ridge the result is then that of one fit to all batches.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A data frame may have text, categories, dates and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional
            A row counts as that many rows.

        Returns
        -------
        self
        """
        with self._lock():
            self._continues(X)
            return self._partial_fit(X, self._rows(X, y, sample_weight))

    @overload
    def predict(
        self, X: Any, return_std: Literal[False] = False, return_cov: Literal[False] = False
    ) -> Floats: ...

    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[Floats, Floats]: ...

    @overload
    def predict(self, X: Any, *, return_cov: Literal[True]) -> tuple[Floats, Floats]: ...

    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """Predict the targets.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        return_std : bool, default=False
            Whether to add the standard deviation of a new observation, noise included. It needs
            ``uncertainty=True``.
        return_cov : bool, default=False
            Whether to add the covariance of the predictions instead, without the noise.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_targets)
        std : ndarray of that shape, if asked for
        cov : ndarray of shape (n_samples, n_samples) or (n_samples, n_samples, n_targets), likewise
        """
        if return_std and return_cov:
            raise ValueError("ask for at most one of return_std and return_cov")
        if return_cov:
            mean = self.predict(X)
            each = self._model.covariance(self._features(X), _options.threads(self.n_jobs))
            return mean, each[0] if self._is_flat else np.stack(each, axis=-1)
        if not return_std:
            return self._shaped(*self._compute(X, "scores"))
        mean, std = map(self._shaped, self._compute(X, "scores", "std"))
        return mean, std

    def predict_interval(self, X: Any, share: float = 0.9) -> tuple[Floats, Floats]:
        """The bounds that hold a share of new observations, from the fit's left-out residuals.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        share : float, default=0.9

        Returns
        -------
        lower, upper : ndarrays of shape (n_samples,) or (n_samples, n_targets)
        """
        [bounds] = self._compute(X, float(share))
        return self._shaped(bounds[:, 0::2]), self._shaped(bounds[:, 1::2])

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The R² of the predictions, with `y` read as in `fit`.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        weights = _input.plain(sample_weight, "sample_weight")
        return float(super().score(X, _input.plain(y, "y"), weights))

    def gradient(self, X: Any) -> Floats:
        """The derivatives of the predictions by `columns_`, in the data's units.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_columns) or (n_samples, n_targets, n_columns)
        """
        [slopes] = self._compute(X, "gradient")
        return self._shaped(slopes.reshape(len(slopes), self._model.outputs(), len(self.columns_)))

    def hessian(self, X: Any) -> Floats:
        """The second derivatives of the predictions by `columns_`, in the data's units.

        The kernel must have two derivatives at its center, as ``"matern52"`` has.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_columns, n_columns), with an axis for several targets second
        """
        [entries] = self._compute(X, "hessian")
        width = len(self.columns_)
        return self._shaped(entries.reshape(len(entries), self._model.outputs(), width, width))

    def _shaped(self, by_target: Floats) -> Floats:
        return by_target[:, 0] if self._is_flat else by_target

    def _targets(self, y: Any) -> Table:
        targets, is_flat = _input.numeric_targets(y)
        if not self.__sklearn_is_fitted__():
            self._is_flat = is_flat
        return targets
