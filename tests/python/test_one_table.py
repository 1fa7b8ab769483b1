"""A typed table gives one model and the same predictions, as any kind of file or frame."""

import io
import itertools
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from rbfnet import RBFClassifier, RBFRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore::rbfnet.RBFWarning")

ROWS = 60
# From 0001-01-01 to 9999-12-31.
LAST_DAY = 3_652_058
FILES = ["csv", "xlsx", "parquet", "parts"]
SOURCES = ["pandas", "polars", *FILES]
KINDS = {
    "number": "number",
    "integer": "number",
    "boolean": "number",
    "duration": "number",
    "text": "category",
    "category": "category",
    "day": "date",
    "moment": "date",
    "zoned": "date",
    "ancient": "date",
    "single": "number",
    "grade": "category",
    "typed": "category",
}


def generated(seed):
    """Columns in any order, with gaps in about half. An odd seed has a boolean target."""
    random = np.random.default_rng(seed)

    def times(kind):
        seconds = random.integers(0, 10**6 if kind == "m8" else 2 * 10**9, ROWS)
        unit = random.choice(["s", "ms", "us", "ns"])
        return pd.Series(seconds.astype(f"{kind}[s]").astype(f"{kind}[{unit}]"))

    zone = str(random.choice(["UTC", "Europe/Oslo", "America/St_Johns"]))
    days = np.append([0, LAST_DAY], random.integers(0, LAST_DAY, ROWS - 2))
    columns = {
        "number": pd.Series(random.normal(0, 100, ROWS).round(3)),
        "integer": pd.Series(random.integers(-1000, 1000, ROWS), dtype="Int64"),
        "boolean": pd.Series(random.random(ROWS) < 0.5, dtype="boolean"),
        "duration": times("m8"),
        "text": pd.Series(random.choice(["Zürich", "a, b", 'the "c"', "02134"], ROWS)),
        "category": pd.Series(random.choice(["oak", "elm", "ash"], ROWS), dtype="category"),
        "day": times("M8").dt.date,
        "moment": times("M8"),
        "zoned": times("M8").dt.tz_localize("UTC").dt.tz_convert(zone),
        "ancient": pd.Series(np.datetime64("0001-01-01") + days).dt.date,
        "single": pd.Series(random.integers(-800, 800, ROWS) / 8, dtype="float32"),
        "grade": pd.Series(random.choice([0.1, 0.7], ROWS), dtype="float32").astype("category"),
        "typed": pd.Series(random.choice(["Yes", "yes", "YES", "no", "No", "AA", "Aa"], ROWS)),
    }
    table = pd.DataFrame()
    for name in random.permutation(list(columns)).tolist():
        table[name] = columns[name].mask(random.random(ROWS) < random.choice([0, 0.1]))
    y = (columns["number"] / 100 + random.random(ROWS)).round(3)
    return table.assign(y=y > 0.5 if seed % 2 else y)


def write_parts(table):
    """The later parts have another order of columns, a stored index, and text for categories."""
    Path("table.parts").mkdir()
    table[:20].to_parquet("table.parts/0.parquet")
    table[20:40].iloc[:, ::-1].to_parquet("table.parts/1.parquet", index=True)
    table[40:].astype({"category": "string"}).to_parquet("table.parts/2.parquet")


def write(table):
    """Text has no type for durations, and a workbook has none for zones."""
    table.to_parquet("table.parquet")
    write_parts(table)
    table = table.assign(grade=table.grade.astype("float32").astype("string"))
    table.assign(duration=table.duration.dt.total_seconds()).to_csv("table.csv", index=False)
    cells = table.assign(zoned=table.zoned.map(pd.Timestamp.isoformat, na_action="ignore"))
    book = openpyxl.Workbook()
    book.active.append(list(table))
    for row in cells.astype(object).itertuples(index=False):
        book.active.append([None if pd.isna(cell) else cell for cell in row])
    book.save("table.xlsx")


class Table:
    """One generated table, which is fitted and predicted from any of the sources."""

    def __init__(self, seed, command):
        table = generated(seed)
        write(table)
        # Polars has only text for categories.
        grades = pl.col("grade").cast(pl.String).cast(pl.Categorical)
        self.frames = {"pandas": table, "polars": pl.from_pandas(table).with_columns(grades)}
        self.kind = RBFClassifier if table.y.dtype == bool else RBFRegressor
        self.command = command

    def fit(self, source):
        path = f"{source}.json"
        if source in FILES:
            options = "--target y --categorical grade --centers 8 --width spacing"
            self.command(f"fit table.{source} {options} -o {path}")
        else:
            frame = self.frames[source]
            features = [name for name in frame.columns if name != "y"]
            self.kind(centers=8, width="spacing").fit(frame[features], frame["y"]).save(path)
        return json.loads(Path(path).read_text())

    def predict(self, fitted_on, source):
        path = f"{fitted_on}.json"
        if source not in FILES:
            return load(path).predict(self.frames[source]).astype(float)
        output = io.StringIO(self.command(f"predict {path} table.{source}"))
        return pd.read_csv(output).y.to_numpy(float)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("source", SOURCES[1:])
def test_every_source_gives_the_same_model(source, seed, command):
    table = Table(seed, command)
    expected = table.fit("pandas")
    model = table.fit(source)
    assert {feature["name"]: feature["kind"] for feature in model["features"]} == KINDS
    typed = next(feature for feature in model["features"] if feature["name"] == "typed")
    assert sorted(map(str.lower, typed["categories"])) == ["aa", "aa", "no", "yes"]
    assert model == expected


@pytest.mark.parametrize("seed", range(2))
def test_a_model_from_any_source_predicts_the_same_on_all(seed, command):
    table = Table(seed, command)
    for source in SOURCES:
        table.fit(source)
    expected = table.predict("pandas", "pandas")
    assert np.ptp(expected) > 0.5
    for pair in itertools.product(SOURCES, repeat=2):
        np.testing.assert_array_equal(table.predict(*pair), expected, err_msg=str(pair))
