"""Importance, AUC, precision and baselines against scikit-learn's, and intervals on real prices."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.inspection import permutation_importance

from rbfnet import RBFClassifier, RBFRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning")


def split(name, fold=0):
    table = pd.read_csv(f"{os.environ['RBFNET_REFERENCE_DATA']}/{name}.csv")
    is_tested = table.index % 5 == fold
    return table[~is_tested], table[is_tested]


def parts(table):
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.mark.parametrize("name", ["everyday/german_credit", "benchmark/vehicle"])
def test_class_metrics_equal_scikit_learns(rbfnet, name):
    training, test = split(name)
    RBFClassifier(centers=30, budget=0.1).fit(*parts(training)).save(
        rbfnet.directory / "model.json"
    )
    weights = 1 + np.arange(len(test)) % 3
    test.assign(weight=weights).to_csv(rbfnet.directory / "test.csv", index=False)
    got = json.loads(rbfnet.run(*"evaluate model.json test.csv --weights weight --json".split()))

    model = load(rbfnet.directory / "model.json")
    x, y = parts(test)
    chances = model.predict_proba(x)
    chances = chances[:, 1] if len(model.classes_) == 2 else chances
    auc = metrics.roc_auc_score(y, chances, multi_class="ovr", sample_weight=weights)
    precision = metrics.precision_score(y, model.predict(x), average=None, sample_weight=weights)
    baseline = max(np.average(y == label, weights=weights) for label in model.classes_)
    assert [got["auc"], got["baseline"], *got["precision"]] == pytest.approx(
        [auc, baseline, *precision], abs=1e-12
    )


@pytest.mark.parametrize(
    ("name", "kind", "scoring"),
    [
        ("everyday/diamonds", RBFRegressor, "neg_root_mean_squared_error"),
        ("everyday/titanic", RBFClassifier, "neg_log_loss"),
    ],
)
def test_importance_equals_scikit_learns_within_sampling_noise(name, kind, scoring):
    training, test = split(name)
    model = kind(centers=40, budget=0.2).fit(*parts(training))
    x, y = parts(test)
    ours = {entry["feature"]: entry for entry in model.explain(x, y.rename("other"))["importance"]}
    theirs = permutation_importance(model, x, y, scoring=scoring, n_repeats=10, random_state=0)
    for feature, mean, std in zip(x, theirs.importances_mean, theirs.importances_std, strict=True):
        # Each side is a mean of at least ten shuffles.
        noise = np.hypot(std, ours[feature]["std"]) / np.sqrt(10)
        assert abs(ours[feature]["increase"] - mean) <= 4 * noise + 1e-12, feature


def test_intervals_cover_diamonds_in_each_quarter_of_the_predicted_price():
    by_fold = []
    for fold in range(2):
        training, test = split("everyday/diamonds", fold)
        model = RBFRegressor(transform="log", uncertainty=True).fit(*parts(training))
        x, y = parts(test)
        lower, upper = model.predict_interval(x, 0.9)
        assert (lower > 0).all()
        is_held = (lower <= y) & (y <= upper)
        by_fold.append(is_held.groupby(pd.qcut(model.predict(x), 4, labels=False)).mean())
    covered = sum(by_fold) / 2
    print("The coverage by quarter is", covered.round(3).tolist())
    assert covered.between(0.83, 0.96).all()
    with pytest.raises(ValueError, match="uncertainty=True"):
        RBFRegressor(centers=5, budget=0).fit(x, y).predict_interval(x)
