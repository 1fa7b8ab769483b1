"""The part `optima` of `cargo xtask accuracy`: `rbfnet.minimize` beside egobox with its defaults.

Usage: optima.py [--alone]
"""

import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import gmean

Array = NDArray[np.float64]
SEEDS = 5
# egobox counts a constraint as met up to this, so both sides are judged by it.
TOLERANCE = 1e-4
# A smaller distance counts as this one, so that no single problem decides the mean.
LEAST_DISTANCE = 1e-6


class Problem(NamedTuple):
    # The objective, and then the constraints, which hold where they are not above zero.
    function: Callable[[Array], Sequence[float]]
    bounds: Sequence[tuple[float, float]]
    optimum: float

    @property
    def evaluations(self) -> int:
        return 10 * (len(self.bounds) + 1)


def branin(x: Array) -> list[float]:
    valley = x[1] - 5.1 * x[0] ** 2 / (4 * np.pi**2) + 5 * x[0] / np.pi - 6
    return [valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10]


def camel(x: Array) -> list[float]:
    a, b = x
    return [(4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2]


def wells(x: Array, steepness: list[list[float]], places: list[list[int]]) -> list[float]:
    squares = (np.array(steepness) * (x - 1e-4 * np.array(places)) ** 2).sum(axis=1)
    return [-np.exp(-squares) @ [1, 1.2, 3, 3.2]]


def hartmann3(x: Array) -> list[float]:
    places = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return wells(x, 2 * [[3.0, 10, 30], [0.1, 10, 35]], places)


def hartmann6(x: Array) -> list[float]:
    steepness = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    places = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return wells(x, steepness, places)


def rosenbrock(x: Array) -> list[float]:
    return [np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)]


def levy(x: Array) -> list[float]:
    w = 1 + (x - 1) / 4
    inner = (w[:-1] - 1) ** 2 @ (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return [np.sin(np.pi * w[0]) ** 2 + inner + last]


def gramacy(x: Array) -> list[float]:
    a, b = x
    return [a + b, 1.5 - a - 2 * b - np.sin(2 * np.pi * (a**2 - 2 * b)) / 2, a**2 + b**2 - 1.5]


def himmelblau(x: Array) -> list[float]:
    a, b, c, d, e = x
    u = 85.334407 + 0.0056858 * b * e + 0.0006262 * a * d - 0.0022053 * c * e
    v = 80.51249 + 0.0071317 * b * e + 0.0029955 * a * b + 0.0021813 * c**2
    w = 9.300961 + 0.0047026 * c * e + 0.0012547 * a * c + 0.0019085 * c * d
    cost = 5.3578547 * c**2 + 0.8356891 * a * e + 37.293239 * a - 40792.141
    return [cost, -u, u - 92, 90 - v, v - 110, 20 - w, w - 25]


PROBLEMS = [
    Problem(branin, [(-5, 10), (0, 15)], 0.397887358),
    Problem(camel, [(-3, 3), (-2, 2)], -1.031628453),
    Problem(hartmann3, 3 * [(0, 1)], -3.862779787),
    Problem(rosenbrock, 4 * [(-2.048, 2.048)], 0),
    Problem(hartmann6, 6 * [(0, 1)], -3.322368011),
    Problem(levy, 8 * [(-10, 10)], 0),
    Problem(gramacy, 2 * [(0, 1)], 0.599788052),
    Problem(himmelblau, [(78, 102), (33, 45), (27, 45), (27, 45), (27, 45)], -30665.538672),
]


def ours(problem: Problem, seed: int) -> Array:
    import rbfnet

    function = problem.function
    found = rbfnet.minimize(
        lambda x: function(x)[0],
        problem.bounds,
        evaluations=problem.evaluations,
        constraints={"type": "ineq", "fun": lambda x: -np.array(function(x)[1:])},
        random_state=seed,
    )
    return np.array(found.x_iters)


def theirs(problem: Problem, seed: int) -> Array:
    import egobox

    runs: list[Array] = []

    def function(points: Array) -> Array:
        runs.extend(points.copy())
        return np.array([problem.function(x) for x in points])

    bounds = np.array(problem.bounds, dtype=float)
    optimizer = egobox.Egor(bounds, n_cstr=len(problem.function(bounds[:, 0])) - 1, seed=seed)
    first_design = max(len(bounds) + 1, 5)
    optimizer.minimize(function, max_iters=problem.evaluations - first_design)
    return np.array(runs[: problem.evaluations])


def measure(contestant: Callable[[Problem, int], Array], problem: Problem) -> list[float]:
    """The median distance of the best feasible run's value from the optimum, and the mean time."""
    distances, start = [], time.perf_counter()
    for seed in range(SEEDS):
        results = np.array([problem.function(x) for x in contestant(problem, seed)])
        best = results[(results[:, 1:] <= TOLERANCE).all(axis=1), 0].min(initial=np.inf)
        distances.append(max(best - problem.optimum, LEAST_DISTANCE))
    return [float(np.median(distances)), (time.perf_counter() - start) / SEEDS]


def main(contestants: list[Callable[[Problem, int], Array]]) -> None:
    columns = ["Our distance", "Our s", "Peer's distance", "Peer's s"][: 2 * len(contestants)]
    print("| Problem | Variables | Constraints | Runs | " + " | ".join(columns) + " |")
    print("|---|" + "--:|" * (3 + len(columns)))
    table = []
    for problem in PROBLEMS:
        table.append([figure for it in contestants for figure in measure(it, problem)])
        constraints = len(problem.function(np.mean(problem.bounds, axis=1))) - 1
        cells = [problem.function.__name__, len(problem.bounds), constraints, problem.evaluations]
        cells += [f"{figure:.2g}" for figure in table[-1]]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print("| geometric mean | | | | " + " | ".join(f"{it:.2g}" for it in gmean(table)) + " |")


if __name__ == "__main__":
    main([ours] if "--alone" in sys.argv else [ours, theirs])
