"""Describes the command, the Python package and the cargo features, one fact a line.

`interface.txt` is what this printed for release 0.1.0. An addition only adds lines, so a later
release must print all of those. After a release, add its new lines to that file:

    RBFNET_COMMAND=path/to/rbfnet python tests/released/interface.py path/to/its/source
"""

import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import rbfnet
import rbfnet.dask
from rbfnet import RBFClassifier, RBFFeatures, RBFInterpolator, RBFRegressor

X = np.linspace(0, 1, 40)[:, None]
Y = np.sin(6 * X[:, 0])
FRAME = pd.DataFrame({"x": X[:, 0], "kind": np.resize(["oak", "elm"], 40)})


def run(line, directory=None):
    words = [os.environ["RBFNET_COMMAND"], *line.split()]
    return subprocess.run(words, cwd=directory, capture_output=True, text=True, check=True).stdout


def flags():
    overview = run("-h")
    yield from flags_in("rbfnet", overview)
    commands = overview.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (?!help)(\w\S*)", commands, re.MULTILINE):
        yield from flags_in(name, run(f"{name} -h"))


def flags_in(command, text):
    usage = re.search(r"^Usage: .*", text, re.MULTILINE)[0]
    required = re.findall(r"--\S+ <\S+>|<\S+>", usage)
    yield f"{command} requires ({', '.join(re.sub('<.*>', 'VALUE', word) for word in required)})"

    # An entry starts near the margin, and may continue on lines that are indented further.
    entries = re.findall(r"^ {2,6}([-<\[].*(?:\n {7,}.*)*)", text, re.MULTILINE)
    position = 0
    for entry in entries:
        if flag := re.match(r"(?:(-\w), )?(--[\w-]+)( <)?", entry):
            name = f"{command} {flag[2]}"
            yield f"{name} {'takes a value' if flag[3] else 'is a switch'}"
            aliases = re.findall(r"--[\w-]+", "".join(re.findall(r"\[alias.*?\]", entry)))
            yield from (f"{name} is also {other}" for other in [flag[1], *aliases] if other)
        else:
            position += 1
            name = f"{command} argument {position}"
            yield f"{name} exists"
        for default in re.findall(r"\[default: ([\w.-]+)\]", entry):
            yield f"{name} defaults to {default}"
        for values in re.findall(r"\[possible values: (.*?)\]", entry):
            yield from (f"{name} may be {value}" for value in values.split(", "))


def choices():
    for option, lines in re.findall(r"^(--\S+)\n((?:  .*\n)+)", run("list"), re.MULTILINE):
        yield from (f"{option} may be {line.split()[0]}" for line in lines.splitlines())


def keys(path, value):
    """The path to each value in JSON, and its type. A null may become anything."""
    yield path
    if value is not None:
        yield f"{path} is {type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from keys(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from keys(f"{path}[]", item)


def json_keys():
    lines = [
        "fit sine.csv --centers 8 --holdout 0.2 -o sine.json",
        "fit sine.csv --centers grid:40 --sigma 1 --ridge 0",
        "fit iris.csv --centers 8 --width learn-features --holdout 0.2 -o iris.json",
        "evaluate sine.json sine.csv",
        "evaluate iris.json iris.csv",
        "inspect sine.json",
        "inspect iris.json",
        "cv sine.csv --centers 8 --width spacing",
        "cv iris.csv --centers 8 --width spacing",
        "compare sine.csv --centers grid:10",
        "compare sine.csv --centers grid:40 --sigma 1",
    ]
    with tempfile.TemporaryDirectory() as directory:
        run("demo stability --data sine.csv", directory)
        run("demo iris --data iris.csv", directory)
        for line in lines:
            yield from keys(line.split()[0], json.loads(run(f"{line} --json", directory)))


def warning_codes():
    """The codes that a fit or a prediction issues when it is given a cause for each."""

    def fit(x=X, y=Y, **options):
        return RBFRegressor(**{"centers": 5, "sigma": 0.2, "ridge": 0} | options).fit(x, y)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit(x=X.round(), centers="farthest:5")
        fit(centers=[0.2, 0.5, 100])
        fit(sigma=1e-5)
        fit(centers=20, sigma=5)
        fit(centers="grid:10", sigma=0.27, solver="normal", tail="none")
        fit(centers=20, sigma=5, solver="svd", refine=True)
        fit(x=X.round(1), centers="all", sigma=0.05)
        fit(y=np.resize([0, 1], 40), centers="all", sigma=5)
        fit(x=np.hstack([X, X]), tail="linear")
        fit(kernel="cubic", sigma=None, centers="all", tail="none")
        fit(x=FRAME.assign(x=FRAME.x.shift()))
        fit(x=FRAME).predict(FRAME.assign(kind="ash"))
        fit().predict([[100]])
        RBFClassifier(centers=5).fit(FRAME.assign(kind=np.resize(["oak", "Oak"], 40)), Y > 0)
    return (found.message.code for found in caught if found.category is rbfnet.RBFWarning)


def signature(name, function):
    required = []
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        fact = f"{name}({parameter.name}) is {parameter.kind.description}"
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            fact += f" at {place}"
        if parameter.default is not parameter.empty:
            fact += f", and defaults to {parameter.default!r}"
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            required.append(parameter.name)
        if parameter.name != "self":
            yield fact
    yield f"{name} requires ({', '.join(required)})"


def signatures():
    for module in (rbfnet, rbfnet.dask):
        for name in module.__all__:
            item = getattr(module, name)
            path = f"{module.__name__}.{name}"
            yield from signature(path, item)
            if inspect.isclass(item):
                yield from members(path, item)
    yield f"rbfnet.__version__ is {type(rbfnet.__version__).__name__}"


def members(path, kind):
    """Those that a class inherits from another package are not ours to hold."""
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        is_public = name == "__call__" or not name.startswith("_")
        if is_public and method.__module__.startswith("rbfnet"):
            yield from signature(f"{path}.{name}", method)


def attributes():
    regressor = RBFRegressor(centers=5, width="learn-features").fit(FRAME, Y)
    models = [
        regressor,
        RBFClassifier(centers=5).fit(FRAME, Y > 0),
        RBFFeatures(centers=5).fit(FRAME),
        RBFInterpolator(X, Y),
    ]
    for model in models:
        names = vars(model) if isinstance(model, RBFInterpolator) else dir(model)
        for name in names:
            if name[0] != "_" and (name[-1] == "_" or isinstance(model, RBFInterpolator)):
                value = getattr(model, name)
                shape = f" of {value.ndim} dimensions" if isinstance(value, np.ndarray) else ""
                yield f"{type(model).__name__}.{name} is {type(value).__name__}{shape}"
    yield from keys("report_", regressor.report_)
    yield from keys("compare_solvers()", rbfnet.compare_solvers(X, Y, centers=5))


def cargo_features(root):
    for crate in ("rbfnet", "rbfnet-cli"):
        features = tomllib.loads((root / "crates" / crate / "Cargo.toml").read_text())["features"]
        yield from (f"{crate} has {name}" for name in features)
        yield from (f"{crate} has {name} by default" for name in features["default"])


def describe(root):
    topics = {
        "flag": flags,
        "choice": choices,
        "json": json_keys,
        "warning": warning_codes,
        "signature": signatures,
        "attribute": attributes,
        "feature": lambda: cargo_features(root),
    }
    return {f"{topic}: {fact}" for topic, facts in topics.items() for fact in facts()}


def main():
    facts = describe(Path(sys.argv[1]))
    # A key's type implies the key.
    implied = {fact.partition(" is ")[0] for fact in facts if " is " in fact}
    print("\n".join(sorted(facts - implied)))


if __name__ == "__main__":
    main()
