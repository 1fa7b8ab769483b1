"""Threads, signals and forks."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rbfnet import RBFRegressor


@pytest.fixture
def interruptible():
    """A process that a shell starts in the background inherits an ignored SIGINT."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_stops_a_fit_and_other_threads_run_meanwhile(interruptible):
    x = np.random.default_rng(0).random((400_000, 4))
    # Uninterrupted this takes minutes, and the timer's thread needs the GIL to send its signal.
    model = RBFRegressor(centers=x[:5000], sigma=0.1, ridge=1, solver="qr")
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(x, x[:, 0])
    assert not hasattr(model, "weights_")


def weights(n_jobs):
    x = np.random.default_rng(0).random((20_000, 3))
    model = RBFRegressor(centers=30, budget=2, n_jobs=n_jobs)
    return model.fit(x, np.sin(x).sum(axis=1)).weights_


def test_threads_and_forks_change_no_bit():
    expected = weights(None)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for other in pool.map_async(weights, [None, 1, 3]).get(timeout=120):
            np.testing.assert_array_equal(other, expected)


def test_ctrl_c_stops_error_bars(interruptible):
    x = np.random.default_rng(0).random((2_000_000, 2))
    model = RBFRegressor(kernel="matern12", centers="all", epsilon=1, ridge=1, uncertainty=True)
    model.fit(x[:3000], x[:3000, 0])
    # Uninterrupted this takes minutes.
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict(x, return_std=True)


def test_batches_from_several_threads_are_all_added():
    x = np.random.default_rng(0).random((16, 2000, 2))
    model = RBFRegressor(centers=20, sigma=0.3, ridge=0.01)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda batch: model.partial_fit(batch, batch[:, 0]), x))
    assert model.report_["rows"] == 32_000
