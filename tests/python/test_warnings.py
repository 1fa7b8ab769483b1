"""A warning is raised once for the same input, and again for other input."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance

from rbfnet import RBFInterpolator, RBFRegressor, RBFWarning


def codes(call, *arguments):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*arguments)
    return sorted(warning.message.code for warning in caught)


def test_shuffled_columns_repeat_no_warning(waves):
    frame = pd.DataFrame(waves[0], columns=["a", "b"]).assign(kind=np.resize(["p", "q"], 600))
    model = RBFRegressor(centers=9, sigma=1, ridge=0.1).fit(frame, waves[1])
    frame.loc[0] = np.nan, 50, "r"
    found = codes(permutation_importance, model, frame, waves[1])
    assert found == ["far-rows", "missing-values", "unseen-category"]


def test_other_rows_and_a_new_fit_warn_again_in_the_same_words(waves):
    model = RBFRegressor(centers=9, sigma=1, ridge=0.1).fit(*waves)
    before = pickle.dumps(model)
    for predict in model.predict, RBFInterpolator(*waves, centers=9):
        found = [codes(predict, [[x, 9]]) for x in (9, 9, 8)]
        assert found == [["far-rows"], [], ["far-rows"]]
    assert pickle.dumps(model) == before
    assert codes(model.fit(*waves).predict, [[8, 9]]) == ["far-rows"]


def test_a_warning_that_is_an_error_is_raised_every_time(waves):
    model = RBFRegressor(centers=9, sigma=1, ridge=0.1).fit(*waves)
    for _ in range(2):
        with warnings.catch_warnings(action="error"), pytest.raises(RBFWarning):
            model.predict([[9, 9]])


def test_a_later_batch_does_not_repeat_the_warnings_of_the_fit():
    model = RBFRegressor(centers=9, sigma=1, ridge=0.1)
    found = [codes(model.partial_fit, [[0], [1], [2]], [1, 2, 4]) for _ in range(2)]
    assert found == [["few-centers"], []]
