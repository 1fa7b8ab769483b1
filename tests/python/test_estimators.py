"""The estimators keep scikit-learn's contract, and give its answers."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rbfnet import (
    RBFClassifier,
    RBFFeatures,
    RBFInterpolator,
    RBFRegressor,
    RBFWarning,
    compare_solvers,
    load,
)

close = np.testing.assert_allclose


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [RBFRegressor, RBFClassifier, RBFFeatures])
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(), on_fail=None)
    failed = [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]
    assert len(results) > 40 and not failed


def test_they_work_in_pipelines_and_parallel_searches(waves):
    pipeline = make_pipeline(StandardScaler(), RBFRegressor(centers=30))
    search = GridSearchCV(pipeline, {"rbfregressor__sigma": [0.05, 1.5]}, n_jobs=2).fit(*waves)
    assert search.best_params_ == {"rbfregressor__sigma": 1.5} and search.best_score_ > 0.95
    x, y = load_iris(return_X_y=True)
    for model in RBFClassifier(), make_pipeline(RBFFeatures(centers=20), LogisticRegression()):
        assert cross_val_score(model, x, y).mean() > 0.85


@pytest.mark.parametrize("solver", ["normal", "qr", "svd"])
def test_given_centers_equal_a_weighted_ridge_on_the_kernel(waves, solver):
    (x, y), weights = waves, np.arange(600) % 4
    centers, y = x[:30], np.column_stack([y, y**2])
    model = RBFRegressor(centers=centers, gamma=9, ridge=0.1, penalty="weights", solver=solver)
    design = rbf_kernel(x, centers, gamma=9)
    peer = Ridge(0.1).fit(design, y, weights)
    close(model.fit(x, y, weights).predict(x), peer.predict(design), atol=1e-9)
    close(model.weights_, peer.coef_.T, atol=1e-8)
    assert model.report_["solver"]["used"] == solver and model.ridge_ == 0.1
    close(RBFFeatures(centers=centers, gamma=9).fit_transform(x), design, atol=1e-13)


def test_a_center_on_every_row_equals_kernel_ridge(waves):
    model = RBFRegressor(centers="all", gamma=9, ridge=0.1, tail="none").fit(*waves)
    peer = KernelRidge(kernel="rbf", gamma=9, alpha=0.1).fit(*waves)
    close(model.predict(waves[0]), peer.predict(waves[0]), atol=1e-9)


def test_gradients_equal_differences_and_error_bars_the_noise(waves):
    x, y = waves
    model = RBFRegressor(centers=30, uncertainty=True).fit(x, np.column_stack([y, -2 * y]))
    steps = [(model.predict(x + h) - model.predict(x - h)) / 2e-3 for h in 1e-3 * np.eye(2)]
    close(model.gradient(x), np.stack(steps, axis=-1), atol=1e-4)
    close(np.median(model.predict(x, return_std=True)[1], axis=0), [0.05, 0.1], rtol=0.15)
    with pytest.raises(ValueError, match="uncertainty=True"):
        RBFRegressor(centers=5).fit(x, y).predict(x, return_std=True)


def test_the_covariance_is_that_of_a_gaussian_process(waves):
    x, y = waves[0][:80], waves[1][:80]
    model = RBFRegressor(centers="all", gamma=9, ridge=0.1, tail="none", uncertainty=True)
    mean, covariance = model.fit(x, y).predict(waves[0][80:90], return_cov=True)
    peer = GaussianProcessRegressor(RBF(18**-0.5), alpha=0.1, optimizer=None).fit(x, y)
    expected = peer.predict(waves[0][80:90], return_cov=True)
    # The peer's signal has a variance of 1, and ours the likeliest one.
    close(mean, expected[0], atol=1e-9)
    close(covariance, expected[1] * (y @ peer.alpha_) / len(y), atol=1e-9)


def test_groups_and_bounds_reach_the_fit(waves):
    model = RBFRegressor(centers=20, bounds=(0, None)).fit(*waves, groups=np.arange(600) % 30)
    assert model.report_["cross_validated"]["groups"] == "30 groups"
    assert model.predict(waves[0]).min() == 0


def test_each_of_several_targets_may_have_gaps(waves):
    x, y = waves[0][:200], np.column_stack([waves[1][:200], waves[0][:200, 0]])
    y[:100, 0] = y[150:, 1] = np.nan
    model = RBFRegressor(centers="all", gamma=9, ridge=0.1, tail="none").fit(x, y)
    for column, rows in enumerate([slice(100, None), slice(150)]):
        peer = KernelRidge(kernel="rbf", gamma=9, alpha=0.1).fit(x[rows], y[rows, column])
        close(model.predict(x)[:, column], peer.predict(x), atol=1e-9)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(x, y[:, 0])


def test_a_loaded_blend_shows_its_components_and_clones_to_the_same_fit(tmp_path):
    table = pd.read_csv(Path(__file__).parents[1] / "data/cases/growing_noise.csv")
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    RBFRegressor(loss="huber").fit(x, y).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert len(loaded.components_) > 1 and loaded.centers_ is None and loaded.weights_ is None
    close(clone(loaded).fit(x, y).predict(x), loaded.predict(x), rtol=0)


def test_classes_keep_scikit_learns_order():
    # As text "10" sorts before "9"; the library sorts by value.
    x, y = [[0], [1], [5], [6], [10], [11]], ["9", "9", "10", "10", "2", "2"]
    model = RBFClassifier().fit(x, y)
    assert list(model.classes_) == ["10", "2", "9"] and list(model.predict(x)) == y
    for scores in model.predict_proba(x), model.decision_function(x):
        assert list(model.classes_[scores.argmax(axis=1)]) == y


def test_batches_give_the_model_of_one_fit_even_across_a_pickle(waves):
    x, y = waves
    regressor = RBFRegressor(centers=x[:20], sigma=0.3, ridge=0.01)
    classifier = RBFClassifier(centers=x[:20], sigma=0.3, ridge=0.01)
    labels = np.where(np.arange(600) < 200, 0, 1 + (y > 0))
    for model, target, method, extra in [
        (regressor, y, "predict", {}),
        (classifier, labels, "decision_function", {"classes": [0, 1, 2]}),
    ]:
        whole = clone(model).fit(x, target)
        for rows in np.array_split(np.arange(600), 3):
            model = pickle.loads(pickle.dumps(model.partial_fit(x[rows], target[rows], **extra)))
        close(getattr(model, method)(x), getattr(whole, method)(x), atol=1e-8)


def test_partial_fit_continues_a_fit_or_says_that_it_cannot(waves):
    x, y = waves
    model = RBFRegressor(centers=x[:20], sigma=0.3, ridge=0.01)
    expected = clone(model).fit(x, y).predict(x)
    buffer = x[:300].copy()
    stored = pickle.dumps(model.fit(buffer, y[:300]))
    buffer[:] = x[300:]
    close(model.partial_fit(buffer, y[300:]).predict(x), expected, atol=1e-8)
    with pytest.raises(ValueError, match="cannot add to this model"):
        pickle.loads(stored).partial_fit(x, y)


def test_a_programs_classes_stay_as_they_are_spelled(waves):
    labels = np.where(waves[1] > 0, "Yes", "yes")
    with pytest.warns(RBFWarning, match="kept apart"):
        model = RBFClassifier(centers=20).fit(waves[0], labels)
    assert model.classes_.tolist() == ["Yes", "yes"] and model.score(waves[0], labels) > 0.9


def test_an_export_is_that_of_the_command(waves, command):
    model = RBFRegressor(centers=5).fit(*waves)
    model.save("model.json")
    for name in "net.c", "net.onnx":
        command(f"export model.json -o {name}")
        expected = Path(name).read_bytes()
        Path(name).unlink()
        model.export(name)
        assert Path(name).read_bytes() == expected
    with pytest.raises(ValueError, match="ends in"):
        model.export("net.txt")


def test_solvers_are_compared(waves):
    trials = compare_solvers(*waves, centers=60, sigma=0.8)
    by_name = {trial["solver"]: trial for trial in trials}
    assert by_name["svd"]["rmse"] < 0.06 < by_name["inverse"]["rmse"]
    assert "condition" in by_name["normal"]["message"]


def test_solvers_are_compared_in_three_precisions():
    flat = Path(__file__).parents[1] / "data" / "flat"
    sites, exact = (pd.read_csv(flat / f"{name}.csv") for name in ["runge", "runge_exact"])
    trials = compare_solvers(
        sites[["x"]],
        sites["y"],
        test=(exact[["x"]].to_numpy(), exact["y"]),
        precision=["single", "double", "extended"],
        range=(3, 0.75, 3),
        centers="all",
        tail="none",
    )
    errors = pd.DataFrame(trials).query("solver == 'qr'").set_index(["epsilon", "precision"])
    assert list(errors.index.unique("epsilon")) == [3, 1.5, 0.75]
    assert errors.test_max[0.75, "extended"] < 1e-8 < 1e-4 < errors.test_max[0.75, "double"]
    with pytest.raises(ValueError, match="the choices are epsilon, ridge, centers"):
        compare_solvers(sites[["x"]], sites["y"], over="width")


def test_a_formula_is_a_kernel_that_survives_a_pickle(waves):
    x, y = waves
    options = {"centers": 30, "epsilon": 2.0, "ridge": 1e-3}
    formula = RBFRegressor(kernel="formula:1/(1+s^2);positive", **options).fit(x, y)
    built_in = RBFRegressor(kernel="inverse-quadratic", **options).fit(x, y)
    assert pickle.loads(pickle.dumps(formula)).predict(x) == pytest.approx(built_in.predict(x))
    spline = RBFInterpolator(x, y, kernel="formula:s^2*ln(s);conditional=1")
    assert spline(x / 2) == pytest.approx(RBFInterpolator(x, y)(x / 2))


def test_faults_become_exceptions_and_warnings(waves):
    x, y = waves
    for options, words in [
        ({"kernel": "gauss"}, "the choices are gaussian"),
        ({"sigma": 1, "gamma": 1}, "only one of sigma and gamma"),
        ({"sigma": "wide"}, "invalid sigma"),
        ({"centers": 0}, "whole number above 0"),
        ({"centers": np.zeros((3, 5))}, "coordinates of a center"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"centers": 60, "sigma": 2, "ridge": 0, "solver": "normal"}, "use solver='qr'"),
    ]:
        with pytest.raises(ValueError, match=words):
            RBFRegressor(**options).fit(x, y)
    with pytest.raises(ValueError, match="NaN in row 2, column 1"):
        RBFRegressor().fit([[0], [np.nan]], [1, 2])
    with pytest.raises(MemoryError, match="bytes"):
        RBFRegressor(centers="all", memory=0.05).fit(np.arange(200_000)[:, None], np.zeros(200_000))
    with pytest.warns(RBFWarning, match="far outside") as caught:
        RBFRegressor(centers=5).fit(x, y).predict([[9, 9]])
    assert (caught[0].message.code, caught[0].filename) == ("far-rows", __file__)


def test_class_weight_may_name_an_absent_class_as_in_scikit_learn(waves):
    x, labels = waves[0], (waves[1] > 0).astype(int)
    model = RBFClassifier(centers=x[:9], sigma=0.3, ridge=0.1)
    expected = model.fit(x, labels, 1 + 2 * labels).decision_function(x)
    model.set_params(class_weight={0: 1, 1: 3, 2: 5})
    close(model.fit(x, labels).decision_function(x), expected)
    for kind in RBFClassifier, LogisticRegression:
        with pytest.raises(ValueError, match="class_weight"):
            kind(class_weight={0: 1, 2: 5}).fit(x, labels)


def test_a_slip_heads_the_largest_residuals():
    x = np.linspace(0, 1, 40)[:, None]
    y = 3 * x[:, 0] + (np.arange(40) == 11)
    worst = RBFRegressor().fit(x, y).largest_residuals_[0]
    assert (worst["row"], worst["actual"]) == (11, y[11])
    assert worst["predicted"] == pytest.approx(y[11] - 1, abs=0.05)


def test_the_shaping_keywords_give_the_commands_model(command):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.random((150, 4)) * 80, columns=["lon", "lat", "hour", "size"])
    y = np.exp(np.sin(frame.hour / 4) + frame.lat / 80 + 0.05 * random.standard_normal(150))
    frame.assign(y=y).to_csv("table.csv", index=False)
    keywords = {"warp": "quantile", "distance": "manhattan", "transform": "log", "loss": "huber"}
    flags = " ".join(f"--{name} {value}" for name, value in keywords.items())
    command(f"fit table.csv {flags} --periodic hour=24 --geographic lon,lat -o model.json")
    model = RBFRegressor(periodic={"hour": 24}, geographic=("lon", "lat"), **keywords)
    loaded = load("model.json")
    close(clone(model).fit(frame, y).predict(frame), loaded.predict(frame), rtol=1e-6)
    assert keywords.items() <= loaded.get_params().items() and not hasattr(model, "transform")


def test_a_wide_search_is_pickled_whole():
    x, y = load_iris(return_X_y=True)
    model = RBFClassifier(search="wide", budget=1).fit(x, y)
    assert model.report_["requested"]["shaping"] == {"search": "wide"} and model.score(x, y) > 0.95
    close(pickle.loads(pickle.dumps(model)).predict_proba(x), model.predict_proba(x), rtol=0)
