"""A cluster of worker processes gives the model of one machine."""

import itertools
import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from sklearn.base import clone

import rbfnet.dask
from rbfnet import RBFClassifier, RBFRegressor

UNEVEN = ((0, 7, 300, 0, 93, 200), (1, 1))


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        yield


def assert_same(got, expected):
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("solver", ["auto", "normal", "svd"])
def test_uneven_and_empty_partitions(waves, solver):
    (x, y), weights = waves, np.arange(600) % 3
    model = RBFRegressor(kernel="thin-plate", centers=x[:30], ridge=0.01, solver=solver)
    expected = clone(model).fit(x, y, weights).predict(x)
    lazy = da.from_array(x, UNEVEN)
    rbfnet.dask.fit(model, lazy, da.from_array(y, 250), da.from_array(weights))
    assert_same(rbfnet.dask.predict(model, lazy).compute(), expected)
    assert model.report_["rows"] == 400


def test_an_embedding_and_a_transform_reach_the_workers(waves):
    x, y = waves[0], np.exp(waves[1])
    shape = {"periodic": {"x1": 2}, "warp": "quantile", "transform": "log"}
    model = RBFRegressor(kernel="matern32", centers=30, width="spacing", ridge=0.01, **shape)
    expected = clone(model).fit(x, y).predict(x)
    lazy = da.from_array(x, UNEVEN)
    rbfnet.dask.fit(model, lazy, da.from_array(y))
    assert_same(rbfnet.dask.predict(model, lazy).compute(), expected)


@pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning")
def test_a_default_fit_searches_guards_and_has_intervals():
    def draw(rows, seed):
        random = np.random.default_rng(seed)
        x = random.random((rows, 2))
        y = np.sin(6 * x[:, 0]) + x[:, 1] + (0.02 + 0.3 * x[:, 1]) * random.normal(size=rows)
        return np.column_stack([np.exp(12 * x[:, 0]), x[:, 1]]), y

    (x, y), (new, actual) = draw(600, 0), draw(4000, 1)
    y[400] = -999
    model = RBFRegressor(uncertainty=True)
    rbfnet.dask.fit(model, da.from_array(x, UNEVEN), da.from_array(y))
    assert model.report_["weighed_down"] == [400] and model.report_["components"][0]["warped"]
    assert np.sqrt(np.mean((model.predict(new) - actual) ** 2)) < 0.21
    lower, upper = model.predict_interval(new, 0.9)
    held = (lower <= actual) & (actual <= upper)
    for half in (new[:, 1] < 0.5, new[:, 1] >= 0.5):
        assert held[half].mean() == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_partitions_that_see_one_class_each(waves, class_weight):
    x, labels = waves[0], np.repeat(["c", "a", "b", "d"], [7, 300, 93, 200])
    model = RBFClassifier(centers=x[:30], sigma=0.3, ridge=0.01, class_weight=class_weight)
    whole = clone(model).fit(x, labels)
    lazy = da.from_array(x, UNEVEN)
    rbfnet.dask.fit(model, lazy, da.from_array(labels))
    scores = rbfnet.dask.predict(model, lazy, "decision_function").compute()
    assert_same(scores, whole.decision_function(x))
    assert list(rbfnet.dask.predict(model, lazy).compute()) == list(whole.predict(x))


def test_a_sorted_frame_is_sampled_throughout_and_its_ridge_chosen():
    x = np.linspace(0, 10, 300_000)
    frame = pd.DataFrame({"x": x, "kind": np.where(np.arange(len(x)) == 123_456, "rare", "usual")})
    noisy = frame.assign(y=np.sin(x) + np.random.default_rng(0).normal(0, 0.3, len(x)))
    lazy = dd.from_pandas(noisy, npartitions=5)
    model = rbfnet.dask.fit(RBFRegressor(centers=25, width="cv"), lazy[["x", "kind"]], lazy.y)
    assert model.columns_ == ["x", "kind=rare", "kind=usual"] and model.ridge_ > 0
    predicted = rbfnet.dask.predict(model, lazy[["x", "kind"]]).compute()
    assert np.sqrt(np.mean((predicted - np.sin(x)) ** 2)) < 0.01


def test_a_worker_that_dies_in_the_middle(waves, tmp_path):
    def die_on_the_third_pass(block, block_id=None):
        if block_id[0] == 2:
            passes = len(list(tmp_path.iterdir()))
            (tmp_path / str(passes)).touch()
            if passes == 2:
                os._exit(1)
        return block

    x, y = waves
    model = RBFRegressor(centers=x[:30], sigma=0.3, ridge=0.01)
    lazy = da.from_array(x, (100, 2)).map_blocks(die_on_the_third_pass, meta=x[:0])
    rbfnet.dask.fit(model, lazy, da.from_array(y))
    assert len(list(tmp_path.iterdir())) > 3
    assert_same(model.predict(x), clone(model).fit(x, y).predict(x))


def test_partitions_that_do_not_match_are_refused(waves):
    frame = dd.from_pandas(pd.DataFrame(waves[0], columns=["a", "b"]), npartitions=2)
    for chunks, words in [(200, "2 partitions"), (400, "not partitioned alike")]:
        with pytest.raises(ValueError, match=words):
            rbfnet.dask.fit(RBFRegressor(), frame, da.from_array(waves[1], chunks))


def messy_frame(rows, seed):
    """Gaps, a rare category, a rare class, and weights of zero."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.random(rows), "kind": random.choice(["a", "b"], rows)})
    frame["y"] = np.sin(5 * frame.x) + random.random(rows)
    frame["label"] = np.where(frame.y > 0.5, "high", "low")
    frame["weight"] = random.integers(0, 4, rows).astype(float)
    frame.loc[random.random(rows) < 0.1, "x"] = np.nan
    frame.loc[random.random(rows) < 0.1, "kind"] = None
    frame.loc[rows - 1, ["kind", "weight"]] = "rare", 1.0
    frame.loc[rows - 2, ["label", "weight"]] = "rare", 1.0
    frame.loc[rows // 2, ["label", "weight"]] = "weightless", 0.0
    return frame


@pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning")
@pytest.mark.parametrize("seed", range(6))
def test_any_cut_of_a_messy_frame_gives_the_fit_of_one_machine(seed):
    rows = 100_000 if seed == 0 else 300
    frame, random = messy_frame(rows, seed), np.random.default_rng(seed)
    ends = [0, *np.sort(random.integers(0, rows, 4)), rows - 1, rows]
    parts = [dask.delayed(frame.iloc[a:b]) for a, b in itertools.pairwise(ends)]
    lazy = dd.from_delayed(parts, meta=frame.iloc[:0])
    options = {"centers": 20, "width": "cv", "ridge": ["auto", 0.01][seed % 2]}
    cases = [
        (RBFRegressor(**options), "y", "predict"),
        (RBFClassifier(class_weight="balanced", **options), "label", "decision_function"),
    ]
    for model, target, method in cases:
        X = frame[["x", "kind"]]
        whole = clone(model).fit(X, frame[target], frame.weight)
        rbfnet.dask.fit(model, lazy[["x", "kind"]], lazy[target], lazy.weight)
        # Another order of the rows rounds differently, and the condition multiplies that.
        solve = whole.report_["solver"]
        rounding = np.finfo(float).eps * solve["condition"] ** (1 + (solve["used"] == "normal"))
        ours, theirs = getattr(model, method)(X), getattr(whole, method)(X)
        np.testing.assert_allclose(ours, theirs, atol=min(1e-9 + 10 * rounding, 1e-4))
        assert model.report_["warnings"] == whole.report_["warnings"]


def shuffled(how):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.random(4000), "b": random.random(4000)})
    lazy = dd.from_pandas(frame.assign(key=random.integers(0, 50, 4000), y=10 * frame.a), 8)
    if how == "merge":
        return lazy.merge(dd.from_pandas(pd.DataFrame({"key": range(50)}), 4), on="key")
    return getattr(lazy, how)("key")


@pytest.mark.parametrize("how", ["merge", "set_index", "sort_values"])
@pytest.mark.parametrize(
    "config", [{}, {"scheduler": "threads", "dataframe.shuffle.method": "disk"}]
)
def test_rows_stay_with_their_targets_through_a_shuffle(how, config):
    with dask.config.set(config):
        lazy = shuffled(how)
        model = RBFRegressor(kernel="cubic", centers=10, ridge=0)
        rbfnet.dask.fit(model, lazy[["a", "b"]], lazy.y)
        assert model.report_["training"]["r2"] > 1 - 1e-9
        predicted = rbfnet.dask.predict(model, lazy[["a", "b"]])
        assert_same(*dask.compute(predicted, lazy.y))
        both = lazy.assign(predicted=predicted).compute()
        assert_same(both.predicted, both.y)


def test_arrays_from_separate_shuffles_are_refused():
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
        lazy = shuffled("sort_values")
        with pytest.raises(ValueError, match="separate shuffles"):
            model = RBFRegressor(centers=5, sigma=1, ridge=1)
            rbfnet.dask.fit(model, lazy[["a", "b"]].values, lazy.y.values)


def test_the_arrays_of_a_frame_from_parquet_are_paired_by_their_rows(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((400, 3)), columns=["a", "b", "c"])
    dd.from_pandas(frame.assign(y=frame.a + 2 * frame.b), 8).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    for y in lazy.y.values, lazy.y:
        model = RBFRegressor(kernel="cubic", centers=10, ridge=0)
        rbfnet.dask.fit(model, lazy[["a", "b"]].values, y)
        assert_same(model.predict([[0.3, 0.2]]), [0.7])


def test_parquet_parts_whose_integer_categories_differ(tmp_path):
    for part in range(4):
        codes = np.resize([part, part + 1], 100)
        frame = pd.DataFrame({"x": np.linspace(0, 1, 100), "code": pd.Categorical(codes)})
        frame.assign(y=frame.x + codes, other=0.0).to_parquet(tmp_path / f"{part}.parquet")
    lazy = dd.read_parquet(tmp_path)
    lazy["code"] = lazy.code.astype("category")
    model = RBFRegressor(kernel="cubic", centers=10, ridge=0)
    rbfnet.dask.fit(model, lazy[["x", "code"]], lazy.y)
    assert model.columns_ == ["x", *(f"code={code}" for code in range(5))]
    assert model.report_["training"]["r2"] > 1 - 1e-9


@pytest.mark.parametrize(("last", "columns"), [("2024-01-04", 1), ("never", 4)])
def test_text_is_dates_only_if_it_is_in_every_partition(last, columns):
    frame = pd.DataFrame({"day": ["2024-01-01", "2024-01-02", "2024-01-03", last], "y": range(4)})
    lazy = dd.from_pandas(frame, npartitions=2)
    model = rbfnet.dask.fit(RBFRegressor(kernel="linear", centers=3), lazy[["day"]], lazy.y)
    assert len(model.columns_) == columns
    assert_same(model.predict(frame[["day"]]), rbfnet.dask.predict(model, lazy[["day"]]).compute())


@pytest.mark.parametrize("kind", [RBFRegressor, RBFClassifier])
def test_a_masked_target_is_refused(kind):
    y = np.ma.masked_equal([0, 1, -9999, 1], -9999)
    with pytest.raises(ValueError, match="y is masked"):
        rbfnet.dask.fit(kind(), da.arange(4, chunks=2)[:, None], y)
