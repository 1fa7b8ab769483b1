"""Threads, signals and forks."""

import multiprocessing
import signal
import threading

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
    return RBFRegressor(centers=30, n_jobs=n_jobs).fit(x, np.sin(x).sum(axis=1)).weights_


def test_threads_and_forks_change_no_bit():
    expected = weights(None)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for other in pool.map_async(weights, [None, 1, 3]).get(timeout=120):
            np.testing.assert_array_equal(other, expected)
