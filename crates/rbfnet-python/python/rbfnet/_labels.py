"""Class labels, from the target of a fit and back from a model file, which holds them as text."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._input import unmasked


def labels_in(y: Any) -> NDArray[Any]:
    """The labels in their own type, where scikit-learn would make floats of nullable ones."""
    labels = unmasked(y, "y")
    if labels.dtype.kind not in "fO":
        return labels
    pandas = nw.dependencies.get_pandas()
    missing = pandas.isna(labels) if pandas else (labels != labels) | (labels == np.array(None))
    if np.any(missing):
        row = np.argwhere(np.atleast_1d(missing))[0, 0] + 1
        raise ValueError(f"y has missing labels, such as None or NaN, the first in row {row}")
    is_boolean = all(isinstance(label, bool | np.bool_) for label in labels.flat)
    return labels.astype(bool) if is_boolean else labels


def classes_of(model: _native.Model) -> NDArray[Any]:
    """Integers, floats or booleans if Python spells them so, unless the file marks them text."""
    labels = model.classes() or []
    if not model.has_text_classes():
        for kind in (int, float, "True".__eq__):
            try:
                values = [kind(label) for label in labels]
            except ValueError:
                continue
            if list(map(str, values)) == labels:
                return np.sort(values)
    return np.sort(np.array(labels, dtype=object))
