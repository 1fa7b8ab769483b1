"""The type of class labels, which a model file holds as text."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

# The code of the warning by which a file's report says that its classes are text.
TEXT_CLASSES = "text-classes"


def classes_of(model: _native.Model) -> NDArray[Any]:
    """Integers, floats or booleans if Python spells them so, unless the report says otherwise."""
    labels = model.classes() or []
    if TEXT_CLASSES not in dict(model.warnings()):
        for kind in (int, float, "True".__eq__):
            try:
                values = [kind(label) for label in labels]
            except ValueError:
                continue
            if list(map(str, values)) == labels:
                return np.sort(values)
    return np.sort(np.array(labels, dtype=object))


def noting_text(model: _native.Model, classes: NDArray[Any]) -> _native.Model:
    """The model, with a warning in its report if text `classes` would be read as another type."""
    if not isinstance(classes[0], str) or isinstance(classes_of(model)[0], str):
        return model
    file = json.loads(model.to_json())
    message = "the classes are text, although they are spelled like numbers or booleans"
    file["report"]["warnings"].append({"code": TEXT_CLASSES, "message": message})
    return _native.from_json(json.dumps(file))
