"""Arrays, data frames, and model files shared with the command."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from rbfnet import RBFClassifier, RBFFeatures, RBFInterpolator, RBFRegressor, RBFWarning, load

close = np.testing.assert_allclose


@pytest.fixture
def sales():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=80),
            "town": random.choice(["Oslo", "Bern"], 80),
            "floor": random.integers(1, 4, 80),
            "garden": random.random(80) < 0.5,
            "area": random.uniform(20, 90, 80),
        }
    )
    return frame.assign(price=2 * frame.area + 100 * (frame.town == "Bern") + np.arange(80))


def test_every_layout_and_type_gives_the_same(waves):
    x, y = np.round(100 * waves[0]), waves[1]
    model = RBFRegressor(centers=20, sigma=30, ridge=0.1)
    expected = model.fit(x, y).predict(x)
    strided = np.repeat(x, 2, axis=1)[:, ::2]
    for same in np.asfortranarray(x), strided, x.astype("f4"), x.astype(int), x.tolist():
        close(model.fit(same, y).predict(same), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("order", "CF")
def test_contiguous_arrays_are_not_copied(order):
    x = np.asarray(np.random.default_rng(0).random((50_000, 20)), order=order)
    y = x[:, 0].copy()
    tracemalloc.start()
    RBFRegressor(centers=x[:5], sigma=1, ridge=0.1).fit(x, y).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_a_frame_may_hold_text_dates_and_gaps(sales):
    x = sales.drop(columns="price")
    model = RBFRegressor(centers=3, tail="linear").fit(x, sales.price)
    assert model.columns_ == ["day", "town=Bern", "town=Oslo", "floor", "garden", "area"]
    assert model.report_["targets"] == ["price"]
    with pytest.warns(RBFWarning, match='1 in "area"'):
        predicted = model.predict(x[:1].assign(area=np.nan, town="Bern"))
    close(predicted, [2 * x.area.median() + 100])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(x.rename(columns={"area": "size"}))


@pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning")
@pytest.mark.parametrize("target", ["price", "town"])
def test_models_pass_between_python_and_the_command(sales, command, target):
    def by_command(model):
        return pd.read_csv(io.StringIO(command(f"predict {model} sales.csv")))[target]

    sales.to_csv("sales.csv", index=False)
    command(f"fit sales.csv --target {target} --categorical floor -o command.json")
    kind = RBFRegressor if target == "price" else RBFClassifier
    fitted = kind().fit(sales.drop(columns=[target, "garden"]), sales[target])
    fitted.save("python.json")
    for path in "command.json", "python.json":
        loaded = load(path)
        assert type(loaded) is kind
        predicted = pd.Series(loaded.predict(sales.iloc[:, ::-1]), name=target)
        pd.testing.assert_series_equal(predicted, by_command(path), check_dtype=False)


def test_a_saved_estimator_comes_back_with_its_kind_classes_and_options(waves, tmp_path):
    x, y = waves
    for model, target, method in [
        (RBFRegressor(centers=x[:9], gamma=7, ridge=0.25), y, "predict"),
        (RBFClassifier(centers=9), (10 * y).astype(int) // 4, "predict"),
        (RBFClassifier(centers=9), y > 0, "predict"),
        (RBFFeatures(centers=9), None, "transform"),
    ]:
        expected = getattr(model.fit(x, target), method)(x)
        model.save(tmp_path / "model.json")
        loaded = load(tmp_path / "model.json")
        np.testing.assert_array_equal(getattr(loaded, method)(x), expected, strict=True)
        close(getattr(loaded.fit(x, target), method)(x), expected, atol=1e-9)
    with pytest.raises(OSError, match="absent"):
        load(tmp_path / "absent.json")


def test_a_masked_entry_is_refused_wherever_it_is_given():
    x = np.arange(8.0)[:, None]
    y = 2 * x[:, 0]
    masked_x = np.ma.masked_equal(x, 5)
    masked_y = np.ma.masked_equal(y, 10)
    model = RBFRegressor(kernel="linear", centers="all", ridge=0)
    for name, call in [
        ("X", lambda: model.fit(masked_x, y)),
        ("X", lambda: model.fit(list(masked_x), y)),
        ("X", lambda: model.fit(x, y).predict(masked_x)),
        ("y", lambda: model.fit(x, masked_y)),
        ("y", lambda: RBFClassifier().fit(x, masked_y > 5)),
        ("y", lambda: RBFFeatures(centers="kmeans-per-class:1").fit(x, masked_y > 5)),
        ("y", lambda: model.fit(x, y).score(x, masked_y)),
        ("y", lambda: RBFClassifier(centers=2).fit(x, y > 5).score(x, masked_y > 5)),
        ("sample_weight", lambda: model.fit(x, y, masked_y)),
        ("sample_weight", lambda: model.fit(x, y).score(x, y, masked_y)),
        ("centers", lambda: RBFRegressor(centers=masked_x).fit(x, y)),
        ("y", lambda: RBFInterpolator(masked_x, y)),
        ("d", lambda: RBFInterpolator(x, masked_y)),
        ("smoothing", lambda: RBFInterpolator(x, y, smoothing=masked_y)),
        ("x", lambda: RBFInterpolator(x, y)(masked_x)),
    ]:
        with pytest.raises(ValueError, match=f"^{name} is masked in row 6"):
            call()
    close(model.fit(np.ma.masked_equal(x, -1), y).predict([[4.5]]), [9])


def test_a_sparse_matrix_is_made_dense_within_the_memory_limit():
    model = RBFRegressor(kernel="linear", centers="all", ridge=0)
    towns = [["Oslo"], ["Bern"], ["Rome"]]
    close(make_pipeline(OneHotEncoder(), model).fit(towns, [3, 5, 9]).predict(towns), [3, 5, 9])
    rows = sparse.eye_array(3, format="csr")
    close(RBFRegressor(centers=rows[:2]).fit(rows, [3, 5, 9]).centers_, np.eye(2, 3))
    with pytest.raises(MemoryError, match="sparse X .* 0.0224 GiB"):
        model.set_params(memory=0.02).predict(sparse.coo_array((10**6, 3)))
    with pytest.raises(MemoryError, match="sparse X"):
        RBFRegressor().fit(sparse.eye_array(10**6), np.zeros(10**6))


@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        (["10", "2"], object),
        (["1.0", "2.0"], "str"),
        (["False", "True"], "category"),
        ([2, 10], "Int64"),
        ([2, 10], "category"),
        ([1.0, 2.0], float),
        ([False, True], "boolean"),
        ([False, True], object),
    ],
)
def test_class_labels_keep_their_type_through_a_file(labels, dtype, command):
    frame = pd.DataFrame({"x": [0, 1, 5, 6]})
    model = RBFClassifier(centers=2).fit(frame, pd.Series(labels, dtype=dtype).repeat(2))
    for _ in range(2):
        model.save("model.json")
        model = load("model.json")
        assert repr(model.predict(frame)[::2].tolist()) == repr(labels)
    frame.to_csv("new.csv", index=False)
    rows = command("predict model.json new.csv").splitlines()[1::2]
    assert [row.split(",")[0] for row in rows] == list(map(str, labels))


@pytest.mark.parametrize("dtype", ["boolean", "Int64", "string", "category", object])
def test_a_missing_label_is_refused_with_its_row(dtype):
    with pytest.raises(ValueError, match="missing labels.* row 2"):
        RBFClassifier().fit([[0], [1], [2]], pd.Series([1, None, 0], dtype=dtype))
