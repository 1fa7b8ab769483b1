"""The tables that `cargo xtask bench limits` fits: `tables.py NAME PATH`."""

import sys

import numpy as np
import pandas as pd

random = np.random.default_rng(0)


def smooth(rows: int) -> pd.DataFrame:
    """Friedman's first function of eight features, with noise."""
    x = random.random((rows, 8))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3]
    return pd.DataFrame(x).add_prefix("x").assign(y=y + 5 * x[:, 4] + random.normal(0, 1, rows))


def categories(rows: int) -> pd.DataFrame:
    """A number, and one of 900 categories that each shift the target."""
    x = random.random(rows)
    group = random.permutation(np.arange(rows) % 900)
    y = np.sin(6 * x) + random.normal(0, 1, 900)[group] + random.normal(0, 0.1, rows)
    return pd.DataFrame({"x": x, "group": [f"g{number}" for number in group], "y": y})


def targets(rows: int) -> pd.DataFrame:
    """A thousand waves in three features."""
    x = random.random((rows, 3))
    y = np.sin(x @ random.normal(0, 2, (3, 1000))) + random.normal(0, 0.1, (rows, 1000))
    return pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(y).add_prefix("y"))


if __name__ == "__main__":
    kind, size = sys.argv[1].split(":")
    make = {"smooth": smooth, "categories": categories, "targets": targets}[kind]
    make(int(size)).round(6).to_csv(sys.argv[2], index=False)
