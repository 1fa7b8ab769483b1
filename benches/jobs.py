"""One job of `cargo xtask bench`, by one contestant, in a process of its own.

`jobs.py JOB SIZE CONTESTANT` prints the best time, the peak memory and the answer as JSON. The
answer is some predictions, or for k-means the inertia. A dense job of ours also gets its share of
the rate of a matrix product.
"""

import json
import resource
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import interpolate, linalg
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.metrics.pairwise import rbf_kernel

from rbfnet import RBFFeatures, RBFInterpolator, RBFRegressor, RBFWarning

Array: TypeAlias = NDArray[np.float64]
# What is timed, and what makes an answer of its result.
Job: TypeAlias = tuple[Callable[[], Any], Callable[[Any], Any]]

# Rows, features and centers. A thin plate is fitted to the centers, and evaluated at the rows.
SIZES = {
    "A": (200_000, 8, 256),
    "B": (200_000, 32, 1024),
    "C": (1_000_000, 2, 100),
    "D": (50_000, 128, 1024),
    "E": (20_000, 768, 2048),
    "3-D": (100_000, 3, 5000),
}
RIDGE = 1e-2
# The flops of a dense job, beside those of its distances, over the rows times the squared centers.
GRAMS = {"predict": 0, "normal": 1, "svd": 2}
PRODUCT_SIZE = 3000
CHUNK_ROWS = 4096
PROBES = 1000
# A job is repeated up to this many times, while it has taken less than this many seconds.
RUNS, SECONDS = 7, 8.0


class Problem:
    def __init__(self, size: str) -> None:
        rows, features, centers = SIZES[size]
        random = np.random.default_rng(0)
        self.x = random.standard_normal((rows, features))
        self.y = np.sin(self.x.sum(axis=1) / np.sqrt(features)) + random.normal(0, 0.1, rows)
        self.centers, self.probes = self.x[:centers].copy(), self.x[-PROBES:].copy()
        self.gamma = 8 / features**1.5

    def kernel(self, x: Array) -> Array:
        return np.asarray(rbf_kernel(x, self.centers, gamma=self.gamma))

    def network(self, **options: Any) -> RBFRegressor:
        return RBFRegressor(
            centers=self.centers, gamma=self.gamma, penalty="weights", tail="none", **options
        )

    def fit(self, **options: Any) -> Job:
        return lambda: self.network(**options).fit(self.x, self.y), lambda model: model.predict(
            self.probes
        )

    def solve(self, weights: Callable[[], Any]) -> Job:
        return weights, lambda found: self.kernel(self.probes) @ found

    def normal(self, who: str) -> Job:
        if who == "rbfnet":
            return self.fit(ridge=RIDGE, solver="normal")
        if who == "NumPy":
            return self.solve(self.gram_in_chunks)
        return self.solve(
            lambda: Ridge(RIDGE, fit_intercept=False).fit(self.kernel(self.x), self.y).coef_
        )

    def gram_in_chunks(self) -> Array:
        gram, right = RIDGE * np.eye(len(self.centers)), np.zeros(len(self.centers))
        doubled, squares = (
            2 * self.gamma * self.centers.T,
            self.gamma * (self.centers**2).sum(axis=1),
        )
        for start in range(0, len(self.x), CHUNK_ROWS):
            x = self.x[start : start + CHUNK_ROWS]
            tile = x @ doubled
            tile -= squares
            tile -= self.gamma * (x**2).sum(axis=1)[:, None]
            np.exp(tile, out=tile)
            gram += tile.T @ tile
            right += self.y[start : start + CHUNK_ROWS] @ tile
        return np.asarray(linalg.solve(gram, right, assume_a="pos"))

    def svd(self, who: str) -> Job:
        if who == "rbfnet":
            return self.fit(ridge=0, solver="svd")
        return self.solve(lambda: linalg.lstsq(self.kernel(self.x), self.y)[0])

    def leave_one_out(self, who: str) -> Job:
        if who == "rbfnet":
            return self.fit(ridge="auto")
        search = RidgeCV(np.logspace(-6, 3, 20), fit_intercept=False)
        return self.solve(lambda: search.fit(self.kernel(self.x), self.y).coef_)

    def predict(self, who: str) -> Job:
        model = self.network(ridge=RIDGE).fit(self.x[::20], self.y[::20])
        if who == "rbfnet":
            return lambda: model.predict(self.x), lambda predicted: predicted
        weights = np.asarray(model.weights_)[:, 0]
        return lambda: self.kernel(self.x) @ weights, lambda predicted: predicted

    def k_means(self, who: str) -> Job:
        def inertia(centers: Array) -> float:
            return float((pairwise_distances_argmin_min(self.x, centers)[1] ** 2).sum())

        if who == "rbfnet":
            placer = RBFFeatures(centers=len(self.centers), gamma=self.gamma)
            return lambda: placer.fit(self.x).centers_, inertia
        kind = MiniBatchKMeans if who == "MiniBatchKMeans" else KMeans
        clusterer = kind(len(self.centers), n_init=1, random_state=0)
        return lambda: clusterer.fit(self.x).cluster_centers_, inertia

    def thin_plate_fit(self, who: str) -> Job:
        kind = RBFInterpolator if who == "rbfnet" else interpolate.RBFInterpolator
        return lambda: kind(self.centers, self.y[: len(self.centers)]), lambda surface: surface(
            self.probes
        )

    def thin_plate_evaluation(self, who: str) -> Job:
        surface = self.thin_plate_fit(who)[0]()
        return lambda: surface(self.x), lambda values: values


def product_rate() -> float:
    """The flops a second of NumPy's matrix product, at the best of three."""
    left, right = np.random.default_rng(0).random((2, PRODUCT_SIZE, PRODUCT_SIZE))
    return 2 * PRODUCT_SIZE**3 / min(timeit.repeat(lambda: left @ right, repeat=3, number=1))


def main(job: str, size: str, who: str) -> None:
    warnings.simplefilter("ignore", RBFWarning)
    work, answer = getattr(Problem(size), job)(who)
    times: list[float] = []
    while len(times) < RUNS and sum(times) < SECONDS:
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    values = np.ravel(answer(result))[-PROBES:].tolist()
    run = {"seconds": min(times), "mebibytes": peak, "answer": values}
    if who == "rbfnet" and job in GRAMS:
        rows, features, centers = SIZES[size]
        flops = rows * centers * (2 * features + GRAMS[job] * centers)
        run["share"] = flops / min(times) / product_rate()
    print(json.dumps(run))


if __name__ == "__main__":
    main(*sys.argv[1:])
