"""A mesh through a cloud of points."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _options
from ._input import Floats, matrix


def surface(
    points: ArrayLike,
    normals: ArrayLike,
    *,
    cell: float | None = None,
    ridge: float = 0,
    n_jobs: int | None = None,
) -> tuple[Floats, NDArray[np.intp]]:
    """The closed surface through points that have outward normals.

    Parameters
    ----------
    points : array-like of shape (n_points, 3)
    normals : array-like of shape (n_points, 3)
        Of any length. A point whose normal is zero is only known to lie on the surface.
    cell : float, optional
        The size of the mesh's cells. The default is about the spacing of the points.
    ridge : float, default=0
        Smooths noisy points. It is a length, and about their noise is a good start.
    n_jobs : int, optional
        The number of threads, which changes no result. None is all cores.

    Returns
    -------
    vertices : ndarray of shape (n_vertices, 3)
    faces : ndarray of shape (n_faces, 3)
        The vertices of each triangle, counterclockwise from outside.
    """
    cloud = matrix(points, what="points"), matrix(normals, what="normals")
    vertices, faces = _native.surface(*cloud, cell, ridge, _options.threads(n_jobs))
    return vertices.reshape(-1, 3), faces.reshape(-1, 3).astype(np.intp)
