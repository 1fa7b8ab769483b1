"""What the regressor and the classifier can say about their predictions."""

import json
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from . import _input, _options
from ._network import Network
from ._warnings import warn


class Explainable(Network):
    def export(self, path: str | PathLike[str]) -> None:
        """Write the network as C source or as an ONNX graph, to predict where rbfnet does not run.

        Parameters
        ----------
        path : str or path-like
            ``NAME.c`` defines ``NAME_predict`` and ``NAME_gradient``, and gets ``NAME.h`` beside
            it. ``NAME.onnx`` is a graph. The head of the C file, or the graph's description, lists
            the features and the outputs in their order.
        """
        check_is_fitted(self)
        warn(self._model.export(path))

    def explain(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> dict[str, Any]:
        """Each feature's importance for the error on these rows, and its effect on the predictions.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            Best rows that the fit has not seen. Of more than 5,000, a sample is used.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        dict
            As ``rbfnet explain --json`` prints it. ``importance`` lists each ``feature`` with the
            ``increase`` of the RMSE or the log loss when it is shuffled. ``effects`` lists each
            with its ``values`` or ``categories``, and the ``predictions`` there.
        """
        check_is_fitted(self)
        # A classifier's own rows would be weighed by class, which is meant for the fit alone.
        rows = Network._rows(self, X, y, sample_weight)
        if not self._by_name:
            self._check_features(X, rows.features, reset=False)
        if isinstance(rows.targets, list) and self._model.classes() is None:
            by_position = np.column_stack([column.values for column in rows.targets])
            rows = rows._replace(targets=_input.matrix(by_position))
        text, warnings = self._model.explain(rows, _options.threads(self.n_jobs))
        warn(warnings)
        return dict(json.loads(text))
