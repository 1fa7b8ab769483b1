"""Runs the command that RBFNET_COMMAND names on arrays."""

import io
import os
import subprocess

import numpy as np
import pytest


class Command:
    def __init__(self, directory):
        self.directory = directory

    def run(self, *arguments):
        words = [os.environ["RBFNET_COMMAND"], *map(str, arguments)]
        return subprocess.run(
            words, cwd=self.directory, capture_output=True, text=True, check=True
        ).stdout

    def write(self, name, x, y=None):
        names = [f"x{j}" for j in range(x.shape[1])] + ([] if y is None else ["y"])
        table = x if y is None else np.column_stack([x, y])
        np.savetxt(self.directory / name, table, delimiter=",", header=",".join(names), comments="")
        return name

    def fit(self, x, y, options):
        self.run("fit", self.write("data.csv", x, y), "-o", "model.json", *options.split())

    def predict(self, x, *options):
        text = self.run("predict", "model.json", self.write("new.csv", x), *options)
        return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)


@pytest.fixture
def rbfnet(tmp_path):
    return Command(tmp_path)
