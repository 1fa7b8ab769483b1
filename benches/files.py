"""The files of `cargo xtask bench`, and the peer that fits them.

`files.py write PATH ROWS` writes a table. `files.py fit PATH COUNT` fits it with that many centers.
`files.py solve PATH CENTERS OUTPUT` takes the centers from a table, and writes its values at them.
"""

import sys
from typing import TypeAlias

import numpy as np
import pandas as pd
from contest import FILE_GAMMA, FILE_RIDGE
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

Array: TypeAlias = NDArray[np.float64]

# On five million rows MiniBatchKMeans alone takes minutes, so it gets a sample as large as ours.
SAMPLE_ROWS = 65_536


def write(path: str, rows: int) -> None:
    """Four features and a target, sorted by the first feature."""
    random = np.random.default_rng(0)
    x = random.standard_normal((rows, 4))
    x[:, 0].sort()
    y = np.sin(x.sum(axis=1) / 2) + random.normal(0, 0.1, rows)
    frame = pd.DataFrame(np.column_stack([x, y]).round(6), columns=list("abcdy"))
    if path.endswith(".csv"):
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path)


def read(path: str) -> tuple[Array, Array]:
    frame = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    return frame.iloc[:, :-1].to_numpy(), frame.iloc[:, -1].to_numpy()


def network(x: Array, y: Array, centers: Array) -> Ridge:
    """The quickest way with scikit-learn, which is by the normal equations."""
    return Ridge(FILE_RIDGE, copy_X=False).fit(rbf_kernel(x, centers, gamma=FILE_GAMMA), y)


def fit(path: str, count: int) -> None:
    x, y = read(path)
    sample = x[:: len(x) // SAMPLE_ROWS]
    network(x, y, MiniBatchKMeans(count, n_init=1, random_state=0).fit(sample).cluster_centers_)


def solve(path: str, centers_path: str, output: str) -> None:
    centers, _ = read(centers_path)
    values = network(*read(path), centers).predict(rbf_kernel(centers, gamma=FILE_GAMMA))
    pd.DataFrame({"y": values}).to_csv(output, index=False)


if __name__ == "__main__":
    if sys.argv[1] == "solve":
        solve(*sys.argv[2:])
    else:
        {"write": write, "fit": fit}[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
