"""One contestant's stencils, in a process of its own.

`stencils.py CONTESTANT` makes the Laplacian on scattered nodes in the plane. It prints the best
time, the peak memory and some derivatives of a smooth function as JSON.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from contest import STENCIL_NODES
from scipy.stats import qmc

SIZE, DEGREE = 30, 4
RUNS = 3
PROBES = 1000


def contestant(who: str) -> Callable[[Any], Any]:
    if who == "rbfnet":
        from rbfnet import stencils

        return lambda nodes: stencils(nodes, "laplacian", size=SIZE, kernel="cubic", degree=DEGREE)
    from rbf.pde.fd import weight_matrix

    return lambda nodes: weight_matrix(
        nodes, nodes, SIZE, [[2, 0], [0, 2]], phi="phs3", order=DEGREE
    )


def main(who: str) -> None:
    nodes, laplacian = qmc.Halton(2, rng=0).random(STENCIL_NODES), contestant(who)
    # The peer compiles its kernel's derivatives on first use.
    laplacian(nodes[:PROBES])
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        matrix = laplacian(nodes)
        times.append(time.perf_counter() - start)
    answer = (matrix @ (np.sin(3 * nodes[:, 0]) * np.cos(2 * nodes[:, 1])))[:PROBES]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": min(times), "mebibytes": peak, "answer": answer.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
