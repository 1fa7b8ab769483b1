"""Radial basis function networks: scikit-learn estimators, and interpolation as in SciPy."""

from importlib.metadata import version

from ._classifier import RBFClassifier
from ._compare import compare_solvers
from ._features import RBFFeatures
from ._interpolator import RBFInterpolator
from ._load import load
from ._minimize import minimize
from ._regressor import RBFRegressor
from ._stencils import stencils
from ._surface import surface
from ._warnings import RBFWarning

__version__ = version("rbfnet")
__all__ = [
    "RBFClassifier",
    "RBFFeatures",
    "RBFInterpolator",
    "RBFRegressor",
    "RBFWarning",
    "compare_solvers",
    "load",
    "minimize",
    "stencils",
    "surface",
]
