"""A cluster of worker processes gives the model of one machine."""

import os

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
