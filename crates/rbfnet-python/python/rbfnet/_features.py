"""The design matrix as a transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _input, _native, _options
from ._input import Column, Floats, Table
from ._labels import labels_in
from ._network import Network

DEFAULT_CENTERS = 100
# The target of a fit that had none, by which `load` knows a transformer's file.
NO_TARGET = "(none)"
# The selectors and widths that look at the targets start with these.
SUPERVISED = ("cv", "forward", "kmeans-per-class", "learn")
# These warnings are about the search's own predictions, which a transformer does not make.
OF_PREDICTIONS = ("no-skill", "weighed-down")


class RBFFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Network):
    """Turns rows into the activations of radial basis functions, then the terms of any tail.

    Here ``"auto"`` searches for nothing: it is a Gaussian on up to 100 k-means centers of the
    standardized features, as wide as their spacing, with no tail. The targets are used only by a
    search that is asked for, such as ``centers="forward"`` or ``width="cv"``.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    """

    def fit(
        self, X: Any, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Place the centers and set their widths.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A data frame may have text, categories, dates and missing values.
        y : array-like, optional
            Numbers, or classes if they are text or ``centers="kmeans-per-class:K"``.
        sample_weight : array-like of shape (n_samples,), optional
            A row counts as that many rows.

        Returns
        -------
        self
        """
        self._forget()
        if self._is_supervised():
            return self._fit(X, self._rows(X, y, sample_weight))
        features = self._features(X)
        self._check_features(X, features, reset=True)
        count = _input.row_count(features)
        zeros, weights = np.zeros(count), _input.sample_weights(sample_weight, count)
        rows = _input.Rows(features, [Column(NO_TARGET, zeros)], weights)
        return self._adopt(_native.place(_options.job(self._keywords()), rows))

    def transform(self, X: Any) -> Floats:
        """The design matrix.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_centers + n_terms)
        """
        return self._compute(X, "design")[0]

    @property
    def _n_features_out(self) -> int:
        return int(self.report_["centers"]) + self._model.tail_terms()

    def _is(self, option: str, *prefixes: str) -> bool:
        value = getattr(self, option)
        return isinstance(value, str) and value.startswith(prefixes)

    def _is_supervised(self) -> bool:
        return self._is("centers", *SUPERVISED) or self._is("width", *SUPERVISED)

    def _keywords(self) -> dict[str, Any]:
        plain: dict[str, Any] = {"centers": DEFAULT_CENTERS, "tail": "none"}
        if self.epsilon is None and self.sigma is None and self.gamma is None:
            plain["width"] = "spacing"
        if not self._is_supervised():
            plain["ridge"] = 0.0
        return super()._keywords() | {name: plain[name] for name in plain if self._is(name, "auto")}

    def _targets(self, y: Any) -> Table:
        is_text = _input.plain(y, "y").dtype.kind in "OUS"
        if not is_text and not self._is("centers", "kmeans-per-class"):
            return _input.numeric_targets(y)[0]
        levels, codes = np.unique(labels_in(y).ravel(), return_inverse=True)
        return [Column("class", codes.astype(np.float64), list(map(str, levels)))]

    def _warnings(self) -> list[tuple[str, str]]:
        ignored = OF_PREDICTIONS + (("few-centers",) if self._is("centers", "auto") else ())
        return [warning for warning in super()._warnings() if warning[0] not in ignored]
