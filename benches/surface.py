"""One contestant's mesh of a cloud of points, in a process of its own.

`surface.py CONTESTANT` goes from points of a torus with their normals to a mesh. It prints as JSON
the time, the peak memory, and the mesh's volume and largest distance from the torus.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from contest import CLOUD_POINTS
from scattered import Array
from scipy.spatial import KDTree

# The tube's radius is 1, and the cell is about the spacing of the points.
RADIUS, CELL = 3, 0.04
NEIGHBORS, OFFSET, TOLERANCE = 12, 0.25, 1e-3


def ours() -> Callable[[Array, Array], Any]:
    from rbfnet import surface

    return lambda points, normals: surface(points, normals, cell=CELL)


def ferreus() -> Callable[[Array, Array], Any]:
    """It takes no normals, so it gets the rows that we make of them, our kernel and tolerance."""
    from ferreus_rbf import RBFInterpolator
    from ferreus_rbf import interpolant_config as config

    def mesh(points: Array, normals: Array) -> Any:
        offsets = OFFSET * KDTree(points).query(points, [NEIGHBORS + 1], workers=-1)[0]
        places = np.r_[points + offsets * normals, points - offsets * normals]
        largest = TOLERANCE * 2 * float(offsets.max())
        accuracy = config.FittingAccuracy(largest, config.FittingAccuracyType.Absolute)
        settings = config.InterpolantSettings(
            config.RBFKernelType.Linear, fitting_accuracy=accuracy
        )
        model = RBFInterpolator(places, np.r_[offsets, -offsets], settings)
        extents = np.r_[places.min(axis=0) - 2 * CELL, places.max(axis=0) + 2 * CELL]
        found = model.build_isosurface(extents, CELL, 0.0)
        return found.vertices, found.facets

    return mesh


def main(who: str) -> None:
    around, across = 2 * np.pi * np.random.default_rng(0).random((2, CLOUD_POINTS))
    outward = np.c_[np.cos(around), np.sin(around), np.zeros(CLOUD_POINTS)]
    normals = np.cos(across)[:, None] * outward + np.outer(np.sin(across), [0, 0, 1])
    points, mesh = RADIUS * outward + normals, ours() if who == "rbfnet" else ferreus()
    start = time.perf_counter()
    vertices, faces = mesh(points, normals)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    volume = abs(np.linalg.det(vertices[faces]).sum()) / 6
    miss = np.abs(np.hypot(np.hypot(*vertices.T[:2]) - RADIUS, vertices[:, 2]) - 1).max()
    print(json.dumps({"seconds": seconds, "mebibytes": peak, "answer": [volume, miss]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
