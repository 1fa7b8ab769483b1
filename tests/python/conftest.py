import os
import subprocess

import numpy as np
import pytest


@pytest.fixture
def waves():
    """600 noisy points of a smooth surface."""
    random = np.random.default_rng(0)
    x = random.random((600, 2))
    return x, np.sin(3 * x[:, 0]) * np.cos(2 * x[:, 1]) + 0.05 * random.standard_normal(600)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command that RBFNET_COMMAND names, in the test's own directory."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        words = [os.environ["RBFNET_COMMAND"], *line.split()]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout

    return run
