"""The part `gradients` of `cargo xtask accuracy`: errors with gradients beside those without.

Usage: gradients.py RBFNET
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean, qmc
from smooth import DESIGNS, FUNCTIONS, TEST_ROWS, Array

RUNS = (20, 30, 40)
ENGINE_ROWS = 100
# A complex step this small gives a derivative to rounding.
STEP = 1e-30


def errors(command: str, train: pd.DataFrame, test: pd.DataFrame, target: str) -> list[float]:
    """The test RMSE from values alone and with gradients, and the second as the fit reported it."""
    features = [name for name in train if f"d({target})/d({name})" in train]
    with tempfile.TemporaryDirectory() as folder:

        def run(words: str) -> Any:
            line = [command, *words.split(), "--json"]
            done = subprocess.run(line, cwd=folder, check=True, capture_output=True)
            return json.loads(done.stdout)

        train.to_csv(Path(folder, "train.csv"), index=False)
        test.to_csv(Path(folder, "test.csv"), index=False)
        found = []
        for option in (f"--features {','.join(features)}", "--gradients"):
            report = run(f"fit train.csv --target {target} {option} -o model.json")
            found.append(run("evaluate model.json test.csv")["rmse"])
    return [*found, report["cross_validated"]["rmse"]]


def runs(function: Callable[[Array], Any], x: Array) -> pd.DataFrame:
    table = pd.DataFrame(x).add_prefix("x").assign(y=function(x.T))
    for j, step in enumerate(1j * STEP * np.eye(x.shape[1])):
        table[f"d(y)/d(x{j})"] = function((x + step).T).imag / STEP
    return table


def smooth_functions(command: str) -> None:
    print("| Function | " + " | ".join(f"{count} runs" for count in RUNS) + " |")
    print("|---|" + "--:|" * len(RUNS))
    found = np.zeros((len(FUNCTIONS), len(RUNS), DESIGNS, 3))
    for own, (function, least, greatest) in zip(found, FUNCTIONS, strict=True):
        for size, seed in np.ndindex(own.shape[:2]):
            random = np.random.default_rng(seed)
            design = qmc.LatinHypercube(len(least), rng=random).random(RUNS[size])
            units = design, random.random((TEST_ROWS, len(least)))
            train, test = (runs(function, qmc.scale(unit, least, greatest)) for unit in units)
            own[size, seed] = errors(command, train, test, "y")
        cells = " | ".join(f"{ratio:.2g}" for ratio in gmean(own[..., 1] / own[..., 0], axis=1))
        print(f"| {function.__name__} | {cells} |", flush=True)
    ratios, reported = found[..., 1] / found[..., 0], found[..., 2] / found[..., 1]
    print(f"\nGeometric mean {gmean(ratios, axis=None):.3f}; worst design {ratios.max():.2f}.")
    print(f"Reported over test error {gmean(reported, axis=None):.2f}.")


def engine(command: str) -> None:
    table = pd.read_csv(Path(os.environ["RBFNET_REFERENCE_DATA"], "scattered/engine.csv"))
    print("\n| Engine | Values alone | With gradients | As reported |\n|---|--:|--:|--:|")
    for target in ("thrust", "sfc"):
        drawn = (table.sample(ENGINE_ROWS, random_state=seed) for seed in range(DESIGNS))
        each = [errors(command, train, table.drop(train.index), target) for train in drawn]
        print(f"| {target} | " + " | ".join(f"{error:.3g}" for error in gmean(each)) + " |")


if __name__ == "__main__":
    smooth_functions(sys.argv[1])
    engine(sys.argv[1])
