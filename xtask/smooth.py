"""The smooth functions of `cargo xtask accuracy`: rbfnet's errors beside a Gaussian process's.

Usage: smooth.py RBFNET

The functions and their ranges are those of the Virtual Library of Simulation Experiments
(Surjanovic and Bingham), where each is credited.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import gmean, qmc
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

Array = NDArray[Any]

RUNS = (30, 80, 300)
DESIGNS = 3
TEST_ROWS = 2000


def branin(x: Array) -> Any:
    a, b = x
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def borehole(x: Array) -> Any:
    well, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity = x
    log = np.log(reach / well)
    resistance = 1 + 2 * length * upper_flow / (log * well**2 * conductivity)
    head = upper_head - lower_head
    return 2 * np.pi * upper_flow * head / (log * (resistance + upper_flow / lower_flow))


def wing_weight(x: Array) -> Any:
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x
    cosine = np.cos(sweep * (np.pi / 180))
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    loads = fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
    return 0.036 * area**0.758 * shape * loads + area * paint


def otl_circuit(x: Array) -> Any:
    base1, base2, feedback, collector1, collector2, gain = x
    emitter = gain * (collector2 + 9)
    volts = (12 * base2 / (base1 + base2) + 0.74) * emitter + 11.35 * feedback
    return (volts + 0.74 * feedback * emitter / collector1) / (emitter + feedback)


def piston(x: Array) -> Any:
    mass, area, volume, spring, pressure, ambient, filling = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    gas = pressure * volume * ambient / filling
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * gas) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * gas / swept**2))


def ishigami(x: Array) -> Any:
    return np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2


# Each with the least and the greatest value of its inputs.
FUNCTIONS: list[tuple[Callable[[Array], Any], list[float], list[float]]] = [
    (branin, [-5, 0], [10, 15]),
    (
        borehole,
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045],
    ),
    (
        wing_weight,
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
    ),
    (otl_circuit, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    (
        piston,
        [30, 0.005, 0.002, 1000, 90000, 290, 340],
        [60, 0.02, 0.01, 5000, 110000, 296, 360],
    ),
    (ishigami, [-np.pi] * 3, [np.pi] * 3),
]


def our_error(command: str, train: Array, test: Array) -> float:
    """The command gets the inputs in their own units, and no options."""
    with tempfile.TemporaryDirectory() as folder:
        names = ",".join(f"c{j}" for j in range(train.shape[1]))
        for name, table in (("train.csv", train), ("test.csv", test)):
            np.savetxt(Path(folder, name), table, delimiter=",", header=names, comments="")
        for words in ("fit train.csv -o model.json", "evaluate model.json test.csv --json"):
            run = subprocess.run(
                [command, *words.split()], cwd=folder, check=True, capture_output=True
            )
    return float(json.loads(run.stdout)["rmse"])


def their_error(train: Array, test: Array, seed: int) -> float:
    """The Gaussian process gets standardized inputs."""
    mean, deviation = train[:, :-1].mean(axis=0), train[:, :-1].std(axis=0)
    kernel = ConstantKernel() * RBF(np.ones(len(mean)))
    model = GaussianProcessRegressor(
        kernel, alpha=1e-8, normalize_y=True, n_restarts_optimizer=2, random_state=seed
    )
    model.fit((train[:, :-1] - mean) / deviation, train[:, -1])
    misses = model.predict((test[:, :-1] - mean) / deviation) - test[:, -1]
    return float(np.sqrt(np.mean(misses**2)))


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Function | " + " | ".join(f"{runs} runs" for runs in RUNS) + " |")
    print("|---|" + "--:|" * len(RUNS))
    ratios = np.zeros((len(FUNCTIONS), len(RUNS), DESIGNS))
    for of_function, (function, least, greatest) in zip(ratios, FUNCTIONS, strict=True):
        for size, seed in np.ndindex(of_function.shape):
            random = np.random.default_rng(seed)
            design = qmc.LatinHypercube(len(least), rng=random).random(RUNS[size])
            units = design, random.random((TEST_ROWS, len(least)))
            points = [qmc.scale(unit, least, greatest) for unit in units]
            train, test = (np.column_stack([x, function(x.T)]) for x in points)
            ours = our_error(sys.argv[1], train, test)
            of_function[size, seed] = ours / their_error(train, test, seed)
        cells = " | ".join(f"{ratio:.2f}" for ratio in gmean(of_function, axis=1))
        print(f"| {function.__name__} | {cells} |", flush=True)
    mean, worst = gmean(ratios, axis=None), ratios.max()
    print(f"\nGeometric mean of the ratios {mean:.2f}; worst single design {worst:.2f}.")


if __name__ == "__main__":
    main()
