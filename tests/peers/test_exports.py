"""Exported C under gcc, and exported graphs under ONNX Runtime, against `predict`."""

import ctypes
import io
import json
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from scipy.special import erf

GCC = "gcc -std=c99 -pedantic -Wall -Wextra -Werror -O2".split()
KINDS = ['a "*/ b', "é/*??/", "z\\"]
KERNELS = [
    *"gaussian linear thin-plate logistic cubic quintic multiquadric inverse-multiquadric".split(),
    *"inverse-quadratic matern12 matern32 matern52 wendland".split(),
    "formula:sin(s)/s",
    "formula:min(2,abs(cos(s))^1.7+tanh(s))*(1+s^2)^-1.5",
    "formula:2",
    "formula:erf(s)/s+atan(pi*s-3)+sinh(sin(s))*log(cosh(cos(s)))+(1-cos(s))/s^2",
]
FEW = "--centers 12 --width spacing --scale standard --ridge 1e-4"
OPTIONS = [
    *(f"{FEW} --kernel {kernel}" for kernel in KERNELS),
    *(
        f"--centers 12 --epsilon 3 --scale standard --normalized --kernel {kernel}"
        for kernel in ["gaussian", "logistic", "matern52", "wendland", "formula:exp(-s^2)"]
    ),
    f"{FEW} --tail none",
    f"{FEW} --tail cubic --features time,lon",
    f"{FEW} --target y,size",
    f"{FEW} --na -999",
    f"{FEW} --transform log --warp quantile",
    f"{FEW} --bounds 4.5:6",
    f"{FEW} --transform log --bounds :6",
    f"{FEW} --periodic time=1y,time=1w,size=2.5 --geographic lon,lat --tail linear",
    "--features time --centers all --kernel cubic --ridge 0 --scale standard",
    "--features time --centers all --kernel gaussian --sigma 3e6 --ridge 1e-9",
    "--features lon,lat --centers 12 --epsilon 1e-3 --tail linear --basis stable",
    "--centers 12 --width neighbors:2",
    "--distance manhattan --budget 0.1",
    "--width learn-metric --budget 0.1",
    "--search wide --budget 1 --geographic lon,lat",
    f"{FEW} --target kind",
    f"{FEW} --target kind --labels ordinal",
    "--target kind --search wide --budget 1",
]


def table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "time": np.round(random.uniform(1.5e9, 1.7e9, rows)),
            "lon": random.uniform(-180, 180, rows),
            "lat": random.uniform(-90, 90, rows),
            "size": random.lognormal(size=rows),
            "kind": random.integers(0, 3, rows).astype(float),
        }
    )
    waves = np.sin(frame.time / 5e6) + np.cos(np.radians(frame.lat - frame.lon))
    return frame.assign(y=4 + waves + (frame["size"] > 1) + frame.kind)


def queries(training):
    """New rows, rows on centers, rows far away and before 1970, and rows with gaps."""
    far = table(12, 2).assign(size=np.geomspace(1e-3, 3e3, 12), time=np.linspace(-2.3e9, 4.2e9, 12))
    rows = pd.concat([table(30, 1), training[:5], far.round({"time": 0})], ignore_index=True)
    rows.loc[0, "size"], rows.loc[1, "kind"], rows.loc[2, "time"] = np.nan, np.nan, np.nan
    rows.loc[3, "kind"], rows.loc[4, "lat"], rows.loc[5, "size"] = 3, -90, -999
    # The leap day of 2024, and the first second after it.
    rows.loc[6:7, "time"] = [1709208000, 1709251200]
    return rows


def write(rbfnet, name, frame):
    names = frame.kind.map(dict(enumerate([*sorted(KINDS), "unseen"])))
    frame = frame.assign(time=pd.to_datetime(frame.time, unit="s"), kind=names)
    frame.to_csv(rbfnet.directory / name, index=False)
    return name


def compile_c(directory, compiler=GCC):
    subprocess.run(
        [*compiler, "-shared", "-fPIC", "net.c", "-o", "net.so", "-lm"], cwd=directory, check=True
    )
    return ctypes.CDLL(str(directory / "net.so"))


def by_c(function, features, outputs):
    function.argtypes = [np.ctypeslib.ndpointer(features.dtype, flags="C")] * 2
    results = np.empty((len(features), outputs), features.dtype)
    for row, result in zip(features, results, strict=True):
        function(row, result)
    return results


def by_onnx(directory, features):
    graph = onnx.load(directory / "net.onnx")
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""}
    assert len({node.name for node in graph.graph.node} - {""}) == len(graph.graph.node)
    read = {name for node in graph.graph.node for name in node.input}
    assert {constant.name for constant in graph.graph.initializer} <= read
    session = onnxruntime.InferenceSession(directory / "net.onnx")
    return session.run(["outputs"], {"features": features})[0]


@pytest.mark.parametrize("options", OPTIONS)
def test_both_exports_equal_predict(rbfnet, options):
    assert_exports_equal_predict(rbfnet, table(80, 0), options)


def test_exports_know_what_a_gap_means(rbfnet):
    training = table(150, 0)
    training["y"] = training["size"] + np.random.default_rng(1).normal(0, 0.1, 150)
    training.loc[::5, ["size", "y"]] = np.nan, 9
    training.loc[1::7, "kind"] = np.nan
    model = assert_exports_equal_predict(rbfnet, training, "--features size,kind")
    assert model["report"]["components"][0]["gaps"] == ["size"]


def test_exports_have_a_log_factor_that_follows_the_level(rbfnet):
    training = table(400, 0)
    level = (training.lon + 180) / 360
    training["y"] = np.exp(4 * level + level**2 * np.random.default_rng(1).normal(size=400))
    model = assert_exports_equal_predict(rbfnet, training, "--features lon --transform log")
    assert model["transform"]["curves"][0]


def test_exports_have_the_ceiling_of_a_noisy_log(rbfnet):
    training = table(200, 0)
    noise = np.random.default_rng(1).normal(0, 0.5, 200)
    training["y"] = np.exp(np.sin(training.lon / 40) + noise)
    model = assert_exports_equal_predict(rbfnet, training, "--features lon --transform log")
    assert model["transform"]["ceilings"] == [pytest.approx(np.log(training.y.max()))]


@pytest.mark.parametrize(
    "options",
    [
        "--kernel matern52 --epsilon 1 --scale standard --ridge 1e-6 --tail linear",
        "--kernel cubic --scale standard --ridge 1e-6 --geographic lon,lat --transform log",
    ],
)
def test_exports_have_the_functions_of_gradients(rbfnet, options):
    training = table(30, 0)
    training["d(y)/d(lon)"] = np.sin(np.radians(training.lat - training.lon)) * np.pi / 180
    training["d(y)/d(lat)"] = -training["d(y)/d(lon)"].where(training.index % 2 == 0)
    model = assert_exports_equal_predict(rbfnet, training, f"--gradients {options}")
    assert len(model["components"][0]["slopes"]["centers"]) == 45


def test_exports_have_a_component_for_each_set_of_targets(rbfnet):
    training = table(80, 0)
    training.loc[::3, "y"] = np.nan
    model = assert_exports_equal_predict(rbfnet, training, f"{FEW} --target y,lon")
    assert len(model["components"]) == 2


@pytest.mark.parametrize("formula", ["sinh(s/9)", "cosh(s/9)", "atan(3-s^2)", "erf(3-s)"])
def test_the_functions_that_onnx_lacks_keep_their_digits(rbfnet, formula):
    (rbfnet.directory / "data.csv").write_text("x,y\n0,1\n1,2\n")
    options = f"--centers at:0 --epsilon 1 --tail none --ridge 0 --kernel formula:{formula}"
    rbfnet.run("fit", "data.csv", "-o", "model.json", *options.split())
    rbfnet.run("export", "model.json", "-o", "net.onnx")
    [[weight]] = json.loads(rbfnet.run("inspect", "model.json", "--json"))["weights"]
    s = np.geomspace(1e-8, 900, 200)[:, None]
    names = {"s": s, "sinh": np.sinh, "cosh": np.cosh, "atan": np.arctan, "erf": erf}
    expected = eval(formula.replace("^", "**"), names)
    assert by_onnx(rbfnet.directory, s) / weight == pytest.approx(expected, rel=1e-13)


def assert_exports_equal_predict(rbfnet, training, options):
    rbfnet.run("fit", write(rbfnet, "data.csv", training), "-o", "model.json", *options.split())
    model = json.loads(rbfnet.run("inspect", "model.json", "--json"))
    rows = queries(training)
    extra = ["--proba"] if model["classes"] else []
    written = rbfnet.run("predict", "model.json", write(rbfnet, "new.csv", rows), *extra)
    expected = pd.read_csv(io.StringIO(written))
    expected = expected.iloc[:, len(extra) :].to_numpy()

    features = np.ascontiguousarray(rows[model["features"]].to_numpy())
    rbfnet.run("export", "model.json", "-o", "net.c")
    rbfnet.run("export", "model.json", "-o", "net.onnx")
    size = max(np.abs(component["weights"]).max() for component in model["components"])
    # Far outside the data, a kernel that grows gives results far above the weights.
    allowed = 1e-9 * np.maximum(size, np.abs(expected))
    library = compile_c(rbfnet.directory, [*GCC, "-include", "net.h"])
    for got in (
        by_c(library.net_predict, features, expected.shape[1]),
        by_onnx(rbfnet.directory, features),
    ):
        assert got.shape == expected.shape
        assert (np.abs(got - expected) <= allowed).all()
    assert_gradient_equals_predict(rbfnet, model, library, features, training)
    return model


def assert_gradient_equals_predict(rbfnet, model, library, features, training):
    """For classes, the gradient is that of the probabilities, so differences stand in for it."""
    names, outputs = model["features"], model["classes"] or model["report"]["targets"]
    got = by_c(library.net_gradient, features, len(outputs) * len(names))
    got = got.reshape(len(features), len(outputs), len(names))
    written = pd.read_csv(io.StringIO(rbfnet.run("predict", "model.json", "new.csv", "--gradient")))
    if any(component["embedding"] for component in model["components"]):
        # Rounding in an embedding decides on which side of a cusp a training row lies.
        got, written = np.delete(got, range(30, 35), axis=0), written.drop(range(30, 35))
    for j, name in enumerate(names):
        if name == "kind":
            assert not got[..., j].any()
        elif model["classes"]:
            step = 1e-7 * training[name].std() * np.eye(len(names))[j]
            ends = [by_c(library.net_predict, features[8:30] + it, 3) for it in (step, -step)]
            expected = (ends[0] - ends[1]) / (2 * step[j])
            assert got[8:30, :, j] == pytest.approx(expected, abs=1e-4 * np.abs(expected).max())
        else:
            expected = written[[f"d({output})/d({name})" for output in outputs]].to_numpy()
            assert got[..., j] == pytest.approx(expected, abs=1e-6 * np.abs(expected).max())


def test_an_export_replaces_no_header_but_its_own(rbfnet):
    rbfnet.run("fit", write(rbfnet, "data.csv", table(30, 0)), "-o", "model.json", *FEW.split())
    header = rbfnet.directory / "net.h"
    header.write_text("int mine;\n")
    rbfnet.run("export", "model.json", "-o", "net.c")
    assert header.read_text() == "int mine;\n"
    header.unlink()
    rbfnet.run("export", "model.json", "-o", "net.c")
    assert "#define NET_FEATURES 5\n" in header.read_text()
    rbfnet.run("fit", "data.csv", "--features", "lon", "-o", "model.json", *FEW.split())
    rbfnet.run("export", "model.json", "-o", "net.c")
    assert "#define NET_FEATURES 1\n" in header.read_text()


def test_a_smooth_model_would_be_lost_in_single_precision(rbfnet):
    rbfnet.run("demo", "pump", "--data", "pump.csv")
    rbfnet.run("fit", "pump.csv", "--kernel", "gaussian", "--centers", "all", "-o", "pump.json")
    rbfnet.run("export", "pump.json", "-o", "pump.c")
    runs = np.loadtxt(rbfnet.directory / "pump.csv", delimiter=",", skiprows=1)
    source = (rbfnet.directory / "pump.c").read_text().replace("pump_", "net_")
    (rbfnet.directory / "net.c").write_text(source.replace("double", "float"))
    library = compile_c(rbfnet.directory, ["gcc"])
    single = by_c(library.net_predict, np.ascontiguousarray(runs[:, :3], np.float32), 1)
    error = np.sqrt(np.mean((single[:, 0] - runs[:, 3]) ** 2))
    print(f"In single precision the pump's RMSE is {error:.2g}")
    assert error > 0.1
