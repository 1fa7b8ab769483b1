"""Classification."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _input, _native
from ._explain import Explainable
from ._input import Column, Floats, Rows, Table
from ._labels import labels_in


@dataclass(eq=False, repr=False, kw_only=True)
class RBFClassifier(ClassifierMixin, Explainable):
    """A radial basis function network with a score for each class, and calibrated probabilities.

    Whatever is set stays as set, and the fit chooses the rest.

    Parameters
    ----------
    {parameters}
    {search}
    class_weight : "balanced" or dict, optional
        Makes every class count alike, or multiplies the weights of each class's rows. A dict may
        name absent classes if it names all that are present.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    {attributes}
    """

    search: str = "auto"
    class_weight: str | Mapping[Any, float] | None = None

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the network.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A data frame may have text, categories, dates and missing values.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A row counts as that many rows.
        groups : array-like of shape (n_samples,), optional
            Rows with the same label are left out together, so that the fit chooses for a new
            group, and reports the error on one.

        Returns
        -------
        self
        """
        self._forget()
        return self._fit(X, self._rows(X, y, sample_weight), groups)

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch of rows, in memory that does not grow with them.

        The first batch settles the scaling, centers and widths that the options leave open. At a
        fixed ridge the result is then that of one fit to all batches.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A data frame may have text, categories, dates and missing values.
        y : array-like of shape (n_samples,)
        classes : array-like of shape (n_classes,), optional
            All classes, if the first batch lacks some.
        sample_weight : array-like of shape (n_samples,), optional
            A row counts as that many rows.

        Returns
        -------
        self
        """
        if self.class_weight == "balanced":
            raise ValueError("class_weight='balanced' needs all rows at once; give a dict instead")
        with self._lock():
            if not self._continues(X) and classes is not None:
                self.classes_: NDArray[Any] = np.unique(classes)
            elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise ValueError(f"classes must stay {self.classes_!r}, as in the first batch")
            return self._partial_fit(X, self._rows(X, y, sample_weight))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        [places] = self._compute(X, "classes")
        return self.classes_[np.argsort(self._places())[places[:, 0].astype(np.intp)]]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, calibrated on held-out scores.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._compute(X, "probabilities")[0][:, self._places()]

    def decision_function(self, X: Any) -> Floats:
        """The score of each of `classes_`; of two, the second's lead over the first.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            A model that the command fitted with ordinal labels has one score.
        """
        [scores] = self._compute(X, "scores")
        if scores.shape[1] == 1:
            return scores[:, 0]
        scores = scores[:, self._places()]
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of the predictions, with `y` read as in `fit`.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        weights = _input.plain(sample_weight, "sample_weight")
        return float(super().score(X, labels_in(y), weights))

    def _in_order(self, by_output: Floats) -> Floats:
        is_one_hot = by_output.shape[1] == len(self.classes_)
        return by_output[:, self._places()] if is_one_hot else by_output

    def _model_to_save(self) -> _native.Model:
        return self._model.with_text_classes() if isinstance(self.classes_[0], str) else self._model

    def _places(self) -> list[int]:
        """Where each of `classes_` is among the model's, which may sort otherwise."""
        place = {name: place for place, name in enumerate(self._model.classes() or [])}
        return [place[str(label)] for label in self.classes_]

    def _keywords(self) -> dict[str, Any]:
        is_mapping = isinstance(self.class_weight, Mapping)
        return super()._keywords() | ({"class_weight": None} if is_mapping else {})

    def _targets(self, y: Any) -> Table:
        labels = column_or_1d(labels_in(y), warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        met, codes = np.unique(labels, return_inverse=True)
        if not hasattr(self, "classes_"):
            self.classes_ = met
        if len(unknown := met[~np.isin(met, self.classes_)]):
            raise ValueError(
                f"y has {unknown!r}, which are not among the classes {self.classes_!r}"
            )
        places = np.searchsorted(self.classes_, met).astype(np.float64)
        return [Column(_input.name_of(y, "class"), places[codes], list(map(str, self.classes_)))]

    def _rows(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, text: Collection[str] = ()
    ) -> Rows:
        rows = super()._rows(X, y, sample_weight, text)
        if not isinstance(self.class_weight, Mapping):
            return rows
        known = self.classes_.tolist()
        unknown = [label for label in self.class_weight if label not in known]
        # As in scikit-learn, a fold may lack a class. Beside a class with no weight, it is a typo.
        if unknown and not all(label in self.class_weight for label in known):
            raise ValueError(f"class_weight has {unknown}, which are not among the classes {known}")
        factors = np.array([self.class_weight.get(label, 1.0) for label in known], dtype=float)
        weights = factors[rows.targets[0].values.astype(np.intp)]
        return rows._replace(weights=weights if rows.weights is None else weights * rows.weights)
