"""The small problems of `cargo xtask accuracy`: rbfnet beside a line, a thin plate and a Gaussian
process, on seeded mixtures of what ordinary tables hold.

Usage: problems.py RBFNET [FIRST_SEED]
"""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

Array = NDArray[Any]

PROBLEMS = 200
TEST_ROWS = 1000
GROUP_ROWS = 6
CHANCES = {
    "trend": 0.6,
    "waves": 0.6,
    "step": 0.2,
    "skew": 0.25,
    "gaps": 0.2,
    "groups": 0.15,
    "wild": 0.2,
    "uneven": 0.25,
}


class Rows(NamedTuple):
    x: Array
    truth: Array
    y: Array


class Problem:
    """A function of features in the unit cube, and the ways in which a table obscures it."""

    def __init__(self, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        self.kinds = [kind for kind, chance in CHANCES.items() if random.random() < chance]
        if not {"trend", "waves", "step"} & set(self.kinds):
            self.kinds.insert(0, "waves")
        self.columns = int(random.choice([1, 2, 3, 5]))
        self.count = int(
            random.choice([90, 150, 240] if self.has("groups") else [30, 60, 120, 240])
        )
        self.noise = 10 ** random.uniform(-2, -0.4)
        self.slopes = random.normal(size=self.columns) * 3 / np.sqrt(self.columns)
        # Each of two waves runs along one feature, or at a slant to two.
        directions = random.normal(size=(self.columns, 2))
        directions *= random.random(directions.shape).argsort(axis=0) < random.integers(1, 3, 2)
        self.waves = directions / np.linalg.norm(directions, axis=0) * random.uniform(3, 12, 2)
        self.phases = random.uniform(0, 2 * np.pi, 2)
        self.edge = random.uniform(0.3, 0.7)
        self.gap_means = random.choice([0.0, 1.0])

    def has(self, kind: str) -> bool:
        return kind in self.kinds

    def rows(self, count: int) -> Rows:
        """Rows of new groups, if there are groups. Their offsets count as noise."""
        random = self.random
        x, offsets = random.random((count, self.columns)), np.zeros(count)
        if self.has("groups"):
            group = np.arange(count) // GROUP_ROWS
            x = x[group] + 0.003 * random.normal(size=x.shape)
            offsets = 0.3 * random.normal(size=count)[group]
        is_gap = self.has("gaps") & (random.random(count) < 0.15) & (self.columns > 1)
        if self.gap_means:
            x[is_gap, -1] = 0.0
        truth = (
            self.has("trend") * x @ self.slopes
            + self.has("waves") * np.sin(x @ self.waves + self.phases).sum(axis=1)
            + self.has("step") * 1.5 * (x[:, 0] > self.edge)
            + self.gap_means * is_gap
        )
        spread = self.noise * (0.2 + 1.8 * x[:, 0] ** 2 if self.has("uneven") else 1.0)
        y = truth + offsets + spread * random.normal(size=count)
        if self.has("skew"):
            x[:, 0] = np.exp(5 * x[:, 0])
        x[is_gap, -1] = np.nan
        return Rows(x, truth, y)

    def tables(self) -> tuple[Rows, Rows]:
        train = self.rows(self.count)
        if self.has("wild"):
            wild = self.random.choice(self.count, 1 + self.count // 100, replace=False)
            train.y[wild] += self.random.choice([-30, 30], len(wild))
        return train, self.rows(TEST_ROWS)


def rmse(predicted: Array, actual: Array) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def ours(command: str, train: Rows, test: Rows) -> tuple[Any, Array]:
    """The report, and for each test row its prediction and the ends of its 90% interval."""
    with tempfile.TemporaryDirectory() as folder:
        names = ",".join([f"x{j}" for j in range(train.x.shape[1])] + ["y"])
        for name, rows in (("train.csv", train), ("test.csv", test)):
            table = np.column_stack([rows.x, rows.y])
            np.savetxt(Path(folder, name), table, delimiter=",", header=names, comments="")
        report, predicted = (
            subprocess.run([command, *words.split()], cwd=folder, check=True, capture_output=True)
            for words in (
                "fit train.csv --uncertainty -o model.json --json",
                "predict model.json test.csv --interval 0.9",
            )
        )
    lines = predicted.stdout.decode().splitlines()
    return json.loads(report.stdout), np.loadtxt(lines, delimiter=",", skiprows=1)


def thin_plate(x: Array, y: Array) -> Any:
    """With the smoothing that five folds favor."""

    def error(smoothing: float) -> float:
        return sum(
            rmse(RBFInterpolator(x[fit], y[fit], smoothing=smoothing)(x[out]), y[out]) ** 2
            for fit, out in KFold(5, shuffle=True, random_state=0).split(x)
        )

    return RBFInterpolator(x, y, smoothing=min(np.logspace(-4, 3, 8), key=error))


def best_peer(train: Rows, test: Rows) -> float:
    """The least error of the three, on standardized features whose gaps hold the median."""
    median = np.nanmedian(train.x, axis=0)
    x, new = (np.where(np.isnan(rows.x), median, rows.x) for rows in (train, test))
    x, new = ((it - x.mean(axis=0)) / x.std(axis=0) for it in (x, new))
    kernel = ConstantKernel() * RBF(np.ones(x.shape[1])) + WhiteKernel(0.1)
    process = GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=1, random_state=0
    )
    peers = (
        LinearRegression().fit(x, train.y).predict,
        thin_plate(x, train.y),
        process.fit(x, train.y).predict,
    )
    return min(rmse(predict(new), test.truth) for predict in peers)


def main() -> None:
    warnings.simplefilter("ignore")
    first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    names, figures = [], []
    for seed in range(first, first + PROBLEMS):
        problem = Problem(seed)
        train, test = problem.tables()
        report, columns = ours(sys.argv[1], train, test)
        predicted, lower, upper = columns.T
        ratio = rmse(predicted, test.truth) / best_peer(train, test)
        reported = report["cross_validated"]["rmse"] / rmse(predicted, test.y)
        figures.append([ratio, reported, np.mean((lower <= test.y) & (test.y <= upper))])
        names.append(f"{seed} | {problem.count} | {problem.columns} | {', '.join(problem.kinds)}")
    ratios, reported_ratios, coverages = np.transpose(figures)

    print("| Seed | Rows | Features | Holds | Over the best peer | Reported over true | Coverage |")
    print("|--:|--:|--:|---|--:|--:|--:|")
    for worst in np.argsort(-ratios)[:10]:
        print("| {} | {:.2f} | {:.2f} | {:.0%} |".format(names[worst], *figures[worst]))
    print(
        f"\nOf {PROBLEMS} problems, {np.mean(ratios > 2):.1%} have over twice the best peer's "
        f"error, and the geometric mean of the ratios is {np.exp(np.log(ratios).mean()):.2f}. "
        f"The reported error is within a factor of 1.5 in "
        f"{np.mean(np.abs(np.log(reported_ratios)) < np.log(1.5)):.1%}. "
        f"The 90% intervals cover {coverages.mean():.1%}.\n"
    )


if __name__ == "__main__":
    main()
