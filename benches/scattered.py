"""One contestant on very many scattered points, in a process of its own.

`scattered.py KERNEL DIMENSION POINTS LAYOUT CONTESTANT` fits a smooth function to 1e-6 of its
range, evaluates as many new points, and prints the time, the peak memory and some values as JSON.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Fit: TypeAlias = Callable[[Array, Array], Callable[[Array], Array]]

TOLERANCE = 1e-6
GIBIBYTES = 12
PROBES = 1000
CLUSTERS = 40


def points(count: int, dimension: int, layout: str, seed: int) -> Array:
    """Uniform in the unit cube, or in normal clusters whose widths differ fifty times."""
    random, fixed = np.random.default_rng(seed), np.random.default_rng(2)
    if layout == "uniform":
        return random.random((count, dimension))
    middles, widths = fixed.random((CLUSTERS, dimension)), 0.1 * 0.02 ** fixed.random((CLUSTERS, 1))
    cluster = random.integers(CLUSTERS, size=count)
    return middles[cluster] + widths[cluster] * random.standard_normal((count, dimension))


def smooth(x: Array) -> Array:
    bump = np.exp(-4 * ((x - 0.5) ** 2).sum(axis=1))
    return np.asarray(np.sin(3 * x[:, 0]) * np.cos(2 * x[:, -1]) + bump)


def ours(kernel: str) -> Fit:
    from rbfnet import RBFInterpolator

    return lambda x, y: RBFInterpolator(x, y, kernel=kernel, tolerance=TOLERANCE, memory=GIBIBYTES)


def ferreus(kernel: str) -> Fit:
    from ferreus_rbf import RBFInterpolator
    from ferreus_rbf import interpolant_config as config

    kinds = config.RBFKernelType
    kind = {"thin-plate": kinds.ThinPlateSpline, "linear": kinds.Linear, "cubic": kinds.Cubic}

    def fit(x: Array, y: Array) -> Callable[[Array], Array]:
        largest = TOLERANCE * float(np.ptp(y))
        accuracy = config.FittingAccuracy(largest, config.FittingAccuracyType.Absolute)
        settings = config.InterpolantSettings(kind[kernel], fitting_accuracy=accuracy)
        surface = RBFInterpolator(x, y[:, None], settings)
        return lambda queries: np.asarray(surface.evaluate(queries))

    return fit


def main(kernel: str, dimension: str, count: str, layout: str, who: str) -> None:
    fit = ours(kernel) if who == "rbfnet" else ferreus(kernel)
    x, queries = (points(int(count), int(dimension), layout, seed) for seed in (0, 1))
    y = smooth(x)
    start = time.perf_counter()
    values = fit(x, y)(queries)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    answer = np.ravel(values)[:PROBES].tolist()
    print(json.dumps({"seconds": seconds, "mebibytes": peak, "answer": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
