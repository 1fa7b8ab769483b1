"""Pickles that releases wrote open whole, and give what they gave then."""

import json
import pickle

import numpy as np
import pytest
from pickle_cases import FOLDER, add_a_batch, answers
from sklearn.base import clone

import rbfnet

PARTIAL = [f"partial_{kind}" for kind in "open_ridge normal classifier shaped default".split()]
ESTIMATORS = ["regressor", "classifier", "features", "blend", *PARTIAL]

pytestmark = [
    pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def assert_contains(found, expected, tolerance, place=""):
    """A dictionary may have gained keys, and a number may differ by the tolerance."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{place}/{key} is missing"
            assert_contains(found[key], value, tolerance, f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, value in enumerate(expected):
            assert_contains(found[index], value, tolerance, f"{place}/{index}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance), place
    else:
        assert found == expected, place


@pytest.mark.parametrize("name", [*ESTIMATORS, "interpolator"])
def test_a_pickle_has_its_attributes_and_predictions(name):
    model = opened(name)
    assert_contains(answers(model), recorded(name), 1e-9)
    assert_contains(answers(pickle.loads(pickle.dumps(model))), recorded(name), 1e-9)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_pickle_can_be_cloned_although_it_lacks_newer_options(name):
    options = clone(opened(name)).get_params()
    stored = {key: value for key, value in recorded(name).items() if key[-1] not in "_)"}
    assert_contains(options, stored, 0)


@pytest.mark.parametrize("name", PARTIAL)
def test_a_partial_fit_continues_as_it_did_in_the_release(name):
    model = add_a_batch(opened(name))
    found = answers(model)
    expected = recorded(f"{name}.continued")
    # The report is new after a batch, and its words and estimates are free to improve.
    expected["report_"] = {"rows": expected["report_"]["rows"]}
    if name == "partial_shaped":
        # The plain names are for plain networks, and the changelog sends others to the components.
        assert found["centers_"] is None and found["weights_"] is None
        found |= {f"{key}_": model.components_[0][key].tolist() for key in ("centers", "weights")}
    tolerance = 1e-6
    if name == "partial_default":
        # Its 60 flat Gaussians nearly cancel, so the width of the processor's vectors moves their
        # weights. What those add up to must agree all the better.
        weights = np.array(expected.pop("weights_"))
        assert found["weights_"] == pytest.approx(weights, abs=0.05 * np.abs(weights).max())
        tolerance = 1e-9
    assert_contains(found, expected, tolerance)


def test_text_classes_that_look_like_numbers_stay_text():
    assert rbfnet.load(FOLDER.with_name("text_classes.json")).classes_.tolist() == ["1", "2"]
