"""SciPy's own tests of its interpolator, run from its installed package against ours."""

import re
import subprocess
import sys

PLUGIN = """
import rbfnet, scipy.interpolate.tests.test_rbfinterp as tests
tests.RBFInterpolator = rbfnet.RBFInterpolator
"""
# They look for the words of SciPy's messages. We refuse or warn in the same cases.
WORDING = {
    "test_inconsistent_x_dimensions_error",
    "test_inconsistent_d_length_error",
    "test_y_not_2d_error",
    "test_inconsistent_smoothing_length_error",
    "test_invalid_kernel_name_error",
    "test_epsilon_not_specified_error",
    "test_x_not_2d_error",
    "test_degree_warning",
}
# docs/python.md lists these differences.
DIFFERENT = {"test_not_enough_observations_error", "test_rank_error", "test_chunking"}


def test_only_wording_and_documented_differences_fail(tmp_path):
    (tmp_path / "stand_in.py").write_text(PLUGIN)
    words = "-m pytest -q -rA --tb=no -p stand_in -p no:cacheprovider"
    words += " --pyargs scipy.interpolate.tests.test_rbfinterp"
    run = subprocess.run(
        [sys.executable, *words.split()], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    failed = set(re.findall(r"^(?:FAILED|ERROR) \S*::(test_\w+)", run.stdout, re.MULTILINE))
    assert failed <= WORDING | DIFFERENT
    assert len(re.findall(r"^PASSED ", run.stdout, re.MULTILINE)) >= 150, run.stdout[-2000:]
