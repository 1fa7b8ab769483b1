"""The files of `cargo xtask bench`: `files.py write PATH ROWS` and `files.py fit PATH CENTERS`."""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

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


def fit(path: str, count: int) -> None:
    """The quickest way with pandas and scikit-learn. It is given its width and its ridge."""
    frame = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    x, y = frame.iloc[:, :-1].to_numpy(), frame.iloc[:, -1].to_numpy()
    sample = x[:: len(x) // SAMPLE_ROWS]
    centers = MiniBatchKMeans(count, n_init=1, random_state=0).fit(sample).cluster_centers_
    Ridge(1e-2, copy_X=False).fit(rbf_kernel(x, centers, gamma=0.25), y)


if __name__ == "__main__":
    {"write": write, "fit": fit}[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
