"""Differential operators on scattered nodes."""

from collections.abc import Mapping
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from . import _native, _options
from ._input import Floats, matrix, plain


class Request(NamedTuple):
    nodes: Floats
    at: Floats | None
    terms: list[tuple[list[int], Floats]]
    size: int | None
    kernel: str
    degree: int
    epsilon: float | None
    memory: float


def stencils(
    nodes: ArrayLike,
    operator: str | Mapping[tuple[int, ...], ArrayLike],
    *,
    at: ArrayLike | None = None,
    size: int | None = None,
    kernel: str = "cubic",
    degree: int = 3,
    epsilon: float | None = None,
    memory: float = 4,
    n_jobs: int | None = None,
) -> csr_array:
    """The matrix that applies a linear differential operator to values at scattered nodes (RBF-FD).

    Parameters
    ----------
    nodes : array-like of shape (n_nodes, n_dimensions)
    operator : "laplacian" or dict
        From the orders of a derivative, one for each dimension and at most 2 in all, to its
        coefficient: ``{(2, 0): 1, (0, 1): c}``. That is a number, or has one for each point.
    at : array-like of shape (n_points, n_dimensions), optional
        Where the operator is applied. The default is the nodes.
    size : int, optional
        How many nearest nodes each point uses. The default is twice the number of polynomials.
    kernel : str, default="cubic"
        Any that has as many derivatives as the operator, or a formula.
    degree : int, default=3
        The stencils are exact for polynomials up to this degree.
    epsilon : float, optional
        The factor on the distance. The default is one over the radius of each stencil.
    memory : float, default=4
        The GiB that the matrix may take.
    n_jobs : int, optional
        The number of threads, which changes no result. None is all cores.

    Returns
    -------
    scipy.sparse.csr_array of shape (n_points, n_nodes)
    """
    points = matrix(nodes, what="nodes")
    request = Request(
        nodes=points,
        at=None if at is None else matrix(at, what="at"),
        terms=_terms(operator, points.shape[1]),
        size=None if size is None else _whole(size, "size"),
        kernel=_options.kernel_name(kernel),
        degree=_whole(degree, "degree"),
        epsilon=epsilon,
        memory=memory,
    )
    width, columns, weights = _native.stencils(request, _options.threads(n_jobs))
    starts = np.arange(0, len(weights) + 1, width)
    return csr_array((weights, columns.view(np.intp), starts), shape=(len(starts) - 1, len(points)))


def _whole(value: object, what: str) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise ValueError(f"{what} must be a whole number from 0 up, not {value!r}")
    return int(value)


def _terms(operator: object, dimensions: int) -> list[tuple[list[int], Floats]]:
    if isinstance(operator, str) and operator == "laplacian":
        operator = {tuple(2 * axis): 1 for axis in np.eye(dimensions, dtype=int)}
    if not isinstance(operator, Mapping):
        raise ValueError(
            f'operator must be "laplacian" or a dictionary such as {{(2, 0): 1}}, not {operator!r}'
        )
    terms = []
    for orders, given in operator.items():
        coefficients = np.atleast_1d(plain(given, "a coefficient"))
        if coefficients.ndim > 1 or np.iscomplexobj(coefficients):
            raise ValueError(
                f"the coefficient of {orders} must be a real number, or a list of them"
            )
        whole = [_whole(order, "an order") for order in np.ravel(orders).tolist()]
        terms.append((whole, np.require(coefficients, np.float64, ["A", "C"])))
    return terms
