"""rbfnet against its peers: `contest.py COMMAND [JOB ...]`, as `cargo xtask bench` runs it.

Each contestant has a process of its own, one after the other. A child inherits its parent's peak
memory, so this script imports nothing large.
"""

import functools
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
# Predictions agree to this share of their size. Two tuned ridges differ, so their fits do too.
AGREEMENT = {"leave_one_out": 0.05, "normal": 1e-4, "same_fit": 1e-4, "svd": 1e-4}
# Two iterations to 1e-6 at the points differ by more between them.
AGREEMENT["scattered"] = 1e-4
# Two meshes of a torus agree on its volume to this share.
AGREEMENT["surface"] = 1e-3
CLOSE = 1e-6
# Our inertia may exceed the peer's by this share.
INERTIA = 0.02
# Each job's peers, and how many times faster than each we mean to be at each size.
TARGETS: dict[str, dict[str, dict[str, float]]] = {
    "normal": {
        "Ridge": {"A": 3.5, "B": 2, "C": 5, "D": 2, "E": 1.3},
        "NumPy": {"A": 1, "B": 1, "C": 1, "D": 1, "E": 1},
    },
    "svd": {"lstsq": {"A": 6, "B": 3, "C": 12}},
    "leave_one_out": {"RidgeCV": {"A": 15, "B": 10, "C": 20}},
    "predict": {"rbf_kernel": {"A": 8, "B": 6, "C": 9, "D": 3, "E": 1.3}},
    "k_means": {"KMeans": {"A": 10, "B": 10, "C": 10}, "MiniBatchKMeans": {"A": 1, "B": 1, "C": 1}},
    "thin_plate_fit": {"SciPy": {"3-D": 1.5}},
    "thin_plate_evaluation": {"SciPy": {"3-D": 15}},
}
FILE_ROWS = (500_000, 5_000_000)
# The peer's network in the jobs on files. In `same_fit` it is ours too.
FILE_CENTERS, FILE_GAMMA, FILE_RIDGE = 256, 0.25, 1e-2
SAME_FIT_ROWS = (500_000, 3_000_000)
# How many times faster we mean to be at the larger size, by the best of this many runs.
SAME_FIT_TARGETS = {"parquet": 3.0, "csv": 2.5}
SAME_FIT_RUNS = 3
# Our memory counts as flat if the peak at the larger size is at most this many times the smaller's.
FLAT_MEMORY = 1.25
# A table of `tables.py`, the GiB of `--memory`, the seconds of `--budget`, and other options.
LIMITED_FITS = [
    ("smooth:3000", 0.02, 60, ""),
    ("smooth:2000", 0.05, 60, "--uncertainty"),
    ("smooth:20000", 0.05, 2, "--centers 100 --width learn-centers"),
    ("smooth:20000", 0.05, 2, "--centers forward"),
    ("smooth:20000", 4, 2, "--centers cv"),
    ("categories:2700", 4, 1, ""),
    ("categories:100000", 0.75, 10, ""),
    ("targets:400", 0.1, 5, ""),
]
# Kernel, dimension and points, and how many times faster than ferreus_rbf we mean to be.
MANY_POINTS = {
    ("thin-plate", 2, 1_000_000): 5,
    ("linear", 3, 1_000_000): 3,
    ("cubic", 3, 100_000): 6,
}
# Ten times the points may take this many times as long.
GROWTH = 12
MOST_POINTS, MOST_MEBIBYTES = 10_000_000, 12 * 1024
# Jobs of `defaults.py`, their peers, and how many times faster than those we mean to be.
DEFAULT_FITS = {
    **dict.fromkeys(["diamonds", "elevators", "churn", "magic"], ("CatBoost", 0.5)),
    "fashion": ("NumPy", 1),
}
# How many times faster than treverhines-rbf we mean to be, on this many nodes.
STENCIL_TARGET, STENCIL_NODES = 5, 100_000
# The same for ferreus_rbf, from this many points with normals to a mesh.
CLOUD_TARGET, CLOUD_POINTS = 2, 100_000
RESULTS = "Our s, Peer's s, Ratio, Target, Our MiB, Peer's MiB, Difference"


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    answer: list[float]
    # Of the rate of a matrix product.
    share: float | None = None


def script(name: str, *arguments: object) -> list[str]:
    return [sys.executable, str(HERE / name), *map(str, arguments)]


def run_job(job: str, size: str, who: str) -> Run:
    return Run(**json.loads(subprocess.check_output(script("jobs.py", job, size, who))))


def run_program(words: list[str]) -> Run:
    start = time.perf_counter()
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"this failed: {' '.join(words)}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, [])


def difference(job: str, ours: Run, theirs: Run) -> tuple[str, bool]:
    """How the answers differ, and whether that is little enough."""
    if job == "k_means":
        excess = ours.answer[0] / theirs.answer[0] - 1
        return f"{excess:+.1%}", excess <= INERTIA
    gaps = (abs(a - b) for a, b in zip(ours.answer, theirs.answer, strict=True))
    share = max(gaps) / max(map(abs, theirs.answer))
    return f"{share:.0e}", share <= AGREEMENT.get(job, CLOSE)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(titles: str, names: int) -> None:
    cells = titles.split(", ")
    print("\n| " + " | ".join(cells) + " |\n|" + "---|" * names + "--:|" * (len(cells) - names))


def against(ratio: float, target: float) -> str:
    return f"{target:g}" + ("" if ratio >= target else ", missed")


def judge(job: str, labels: list[str], ours: Run, theirs: Run, target: float | None) -> bool:
    """Prints a row of the `RESULTS` after its `labels`, and returns whether the answers agree."""
    ratio = theirs.seconds / ours.seconds
    gap, agrees = difference(job, ours, theirs)
    row(
        *labels,
        *(f"{ours.seconds:.3f}", f"{theirs.seconds:.3f}", f"{ratio:.1f}"),
        "" if target is None else against(ratio, target),
        *(f"{ours.mebibytes:.0f}", f"{theirs.mebibytes:.0f}"),
        gap + ("" if agrees else ", too large"),
    )
    return agrees


def race(job: str) -> bool:
    """Prints a row for each size and peer, and returns whether all answers agree."""
    all_agree = True
    for size in next(iter(TARGETS[job].values())):
        ours = run_job(job, size, "rbfnet")
        for peer, targets in TARGETS[job].items():
            share = "" if ours.share is None else f"{ours.share:.0%}"
            labels = [job.replace("_", " "), size, peer, share]
            all_agree &= judge(job, labels, ours, run_job(job, size, peer), targets[size])
    return all_agree


def stream(command: str, folder: Path) -> None:
    heading("File, Rows, Fit s, MiB, Predict s, MiB, Peer's fit s, MiB", names=1)
    model, predicted = str(folder / "model.json"), str(folder / "predicted.csv")
    for kind in ("csv", "parquet"):
        for rows in FILE_ROWS:
            path = str(folder / f"table.{kind}")
            run_program(script("files.py", "write", path, rows))
            programs = [
                [command, "fit", path, "--centers", str(FILE_CENTERS), "-o", model],
                [command, "predict", model, path, "-o", predicted],
                script("files.py", "fit", path, FILE_CENTERS),
            ]
            figures = [
                f"{run.seconds:.1f} | {run.mebibytes:.0f}" for run in map(run_program, programs)
            ]
            row(kind, f"{rows:,}", *figures)


def fastest(words: list[str]) -> Run:
    return min((run_program(words) for _ in range(SAME_FIT_RUNS)), key=lambda run: run.seconds)


def answered(run: Run, predicted: Path) -> Run:
    return run._replace(answer=list(map(float, predicted.read_text().split()[1:])))


def same_fit(command: str, folder: Path) -> None:
    """Both sides get from a file to the same model, as their predictions must show."""
    heading(f"File, Rows, {RESULTS}", names=1)
    model, centers = str(folder / "model.json"), str(folder / "centers.csv")
    predicted = folder / "predicted.csv"
    run_program(script("files.py", "write", centers, FILE_CENTERS))
    options = f"--gamma {FILE_GAMMA} --ridge {FILE_RIDGE} --solver normal"
    options += " --kernel gaussian --scale none --tail constant --penalty weights"
    peaks = {}
    for (kind, target), rows in itertools.product(SAME_FIT_TARGETS.items(), SAME_FIT_ROWS):
        path = str(folder / f"table.{kind}")
        run_program(script("files.py", "write", path, rows))
        fit = [command, "fit", path, "--centers", f"file:{centers}", "-o", model, *options.split()]
        ours = fastest(fit)
        run_program([command, "predict", model, centers, "-o", str(predicted)])
        ours = answered(ours, predicted)
        theirs = answered(fastest(script("files.py", "solve", path, centers, predicted)), predicted)
        goal = target if rows == max(SAME_FIT_ROWS) else None
        if not judge("same_fit", [kind, f"{rows:,}"], ours, theirs, goal):
            sys.exit("the answers disagree: same_fit")
        peaks[kind, rows] = ours.mebibytes
    few, many = SAME_FIT_ROWS
    heading("File, Growth in rows, Growth in our memory, Target", names=1)
    for kind in SAME_FIT_TARGETS:
        growth = peaks[kind, many] / peaks[kind, few]
        verdict = "" if growth <= FLAT_MEMORY else ", missed"
        row(kind, f"{many / few:g}", f"{growth:.2f}", f"{FLAT_MEMORY:g}{verdict}")


def limits(command: str, folder: Path) -> None:
    """The peak may pass the limit by a quarter, and by 50 MiB for the process itself."""
    heading("Table, Options, --memory MiB, Allowed MiB, Peak MiB, --budget s, Whole fit s", names=2)
    path, model = str(folder / "table.csv"), str(folder / "model.json")
    for table, memory, budget, options in LIMITED_FITS:
        run_program(script("tables.py", table, path))
        with open(path) as file:
            targets = ",".join(name for name in next(file).strip().split(",") if name[0] == "y")
        words = f"--target {targets} --memory {memory} --budget {budget} {options}".split()
        run = run_program([command, "fit", path, "-o", model, *words])
        allowed = 1.25 * 1024 * memory + 50
        peak = f"{run.mebibytes:.0f}" + ("" if run.mebibytes <= allowed else ", too large")
        figures = f"{1024 * memory:.0f}", f"{allowed:.0f}", peak, budget, f"{run.seconds:.1f}"
        row(table, options, *figures)


@functools.cache
def interpolate(*arguments: object) -> Run:
    return Run(**json.loads(subprocess.check_output(script("scattered.py", *arguments))))


def scattered(_command: str, _folder: Path) -> None:
    heading(f"Kernel, Dimensions, Points, {RESULTS}", names=1)
    for (kernel, dimension, count), target in MANY_POINTS.items():
        ours = interpolate(kernel, dimension, count, "uniform", "rbfnet")
        theirs = interpolate(kernel, dimension, count, "uniform", "ferreus_rbf")
        labels = [kernel, str(dimension), f"{count:,}"]
        if not judge("scattered", labels, ours, theirs, target):
            sys.exit("the answers disagree: scattered")


def growth(_command: str, _folder: Path) -> None:
    heading("Kernel, Layout, Dimensions, Points, Seconds, At ten times, Ratio, Target", names=2)
    for (kernel, dimension, count), layout in itertools.product(
        MANY_POINTS, ("uniform", "clustered")
    ):
        few, many = (
            interpolate(kernel, dimension, points, layout, "rbfnet").seconds
            for points in (count // 10, count)
        )
        verdict = f"{GROWTH}" + ("" if many <= GROWTH * few else ", missed")
        figures = f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}"
        row(kernel, layout, dimension, f"{count // 10:,}", *figures, verdict)


def most_points(_command: str, _folder: Path) -> None:
    heading("Kernel, Dimensions, Points, Seconds, MiB, Allowed MiB", names=1)
    run = interpolate("thin-plate", 2, MOST_POINTS, "uniform", "rbfnet")
    peak = f"{run.mebibytes:.0f}" + ("" if run.mebibytes <= MOST_MEBIBYTES else ", too large")
    row("thin-plate", 2, f"{MOST_POINTS:,}", f"{run.seconds:.0f}", peak, MOST_MEBIBYTES)


def stencils(_command: str, _folder: Path) -> None:
    heading(f"Operator, Nodes, {RESULTS}", names=1)
    ours, theirs = (
        Run(**json.loads(subprocess.check_output(script("stencils.py", who))))
        for who in ("rbfnet", "treverhines-rbf")
    )
    if not judge("stencils", ["Laplacian", f"{STENCIL_NODES:,}"], ours, theirs, STENCIL_TARGET):
        sys.exit("the answers disagree: stencils")


def surface(_command: str, _folder: Path) -> None:
    heading(f"Shape, Points, Our miss, Peer's miss, {RESULTS}", names=1)
    ours, theirs = (
        Run(**json.loads(subprocess.check_output(script("surface.py", who))))
        for who in ("rbfnet", "ferreus_rbf")
    )
    labels = ["torus", f"{CLOUD_POINTS:,}", *(f"{it.answer[1]:.0e}" for it in (ours, theirs))]
    if not judge("surface", labels, ours, theirs, CLOUD_TARGET):
        sys.exit("the answers disagree: surface")


def defaults(_command: str, _folder: Path) -> None:
    def fit(job: str, who: str) -> Run:
        return Run(**json.loads(subprocess.check_output(script("defaults.py", job, who))))

    heading("Table, Peer, Our s, Peer's s, Ratio, Target, Our error, Peer's error", names=2)
    for job, (peer, target) in DEFAULT_FITS.items():
        runs = fit(job, "rbfnet"), fit(job, peer)
        ratio = runs[1].seconds / runs[0].seconds
        seconds = [f"{run.seconds:.1f}" for run in runs]
        errors = [f"{run.answer[0]:.4g}" for run in runs]
        row(job, peer, *seconds, f"{ratio:.2f}", against(ratio, target), *errors)
    alone = fit("kin40k", "rbfnet")
    row("kin40k", "", f"{alone.seconds:.1f}", "", "", "", f"{alone.answer[0]:.4g}", "")


def main(command: str, *jobs: str) -> None:
    tables: dict[str, Callable[[str, Path], None]] = {
        "same_fit": same_fit,
        "files": stream,
        "limits": limits,
        "stencils": stencils,
        "surface": surface,
        "defaults": defaults,
        "scattered": scattered,
        "growth": growth,
        "most_points": most_points,
    }
    known = [*TARGETS, *tables]
    if unknown := set(jobs) - set(known):
        sys.exit(f"there is no job {unknown.pop()}; there are {', '.join(known)}")
    races = [job for job in TARGETS if job in jobs or not jobs]
    if races:
        heading(f"Job, Size, Peer, Our share, {RESULTS}", names=3)
    disputed = [job for job in races if not race(job)]
    for job, measure in tables.items():
        if job in jobs or not jobs:
            with tempfile.TemporaryDirectory() as folder:
                measure(command, Path(folder))
    if disputed:
        sys.exit(f"the answers disagree: {', '.join(disputed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
