"""Each type of column or array becomes the numbers, dates or categories that it stands for."""

import json
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rbfnet import RBFFeatures, RBFInterpolator, RBFRegressor, RBFWarning, load

pytestmark = pytest.mark.filterwarnings("error")
close = np.testing.assert_allclose

ZONED = "%Y-%m-%dT%H:%M:%S%:z"
# `date -u -d 2024-01-01 +%s`, and the next day.
DAYS = [1704067200, 1704153600]
ISO = ["2024-01-01", "2024-01-02"]
DATES = [date(2024, 1, 1), date(2024, 1, 2)]
EAST = timezone(timedelta(hours=2))
AWARE = [datetime(2024, 1, 1, 2, tzinfo=EAST), datetime(2024, 1, 2, tzinfo=UTC)]
SPANS = [timedelta(seconds=1.5), timedelta(days=1)]


def exact():
    return RBFRegressor(kernel="linear", centers="all", ridge=0)


def objects(*cells):
    return pd.Series(cells, dtype=object)


def arrow(cells):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells)))


@pytest.mark.parametrize(
    ("series", "kind", "values"),
    [
        (objects(np.float32(0.5), np.int8(2)), "number", [0.5, 2]),
        (objects(Decimal("0.1"), 2), "number", [0.1, 2]),
        (objects(np.False_, True), "number", [0, 1]),
        (pd.Series([0, 2], dtype="Sparse[int]"), "number", [0, 2]),
        (pd.Series([1, 2], dtype="UInt8"), "number", [1, 2]),
        (pd.Series([False, True], dtype="boolean"), "number", [0, 1]),
        (arrow([Decimal("0.1"), Decimal(2)]), "number", [0.1, 2]),
        (pl.Series([Decimal("0.1"), Decimal(2)]), "number", [0.1, 2]),
        (objects(*SPANS), "number", [1.5, 86400]),
        (objects(np.timedelta64(1, "ns"), pd.Timedelta(2, "ns")), "number", [1e-9, 2e-9]),
        (pd.Series([1, 2], dtype="m8[ns]"), "number", [1e-9, 2e-9]),
        (arrow(SPANS), "number", [1.5, 86400]),
        (pl.Series(SPANS, dtype=pl.Duration("ms")), "number", [1.5, 86400]),
        (objects(*DATES), "date", DAYS),
        (arrow(DATES), "date", DAYS),
        (pl.Series(DATES), "date", DAYS),
        (pd.Series(pd.period_range("2024-01", periods=2, freq="M")), "date", [DAYS[0], 1706745600]),
        (objects(time(0, 1), time(12)), "date", [60, 43200]),
        (pl.Series([time(0, 1), time(12)]), "date", [60, 43200]),
        (pd.Series(ISO), "date", DAYS),
        (pl.Series(ISO), "date", DAYS),
        (objects(*AWARE), "zoned", DAYS),
        (arrow(AWARE), "zoned", DAYS),
        (pd.Series(pd.to_datetime(AWARE, utc=True)).dt.tz_convert("Asia/Tokyo"), "zoned", DAYS),
        (pl.Series(AWARE).dt.convert_time_zone("Asia/Tokyo"), "zoned", DAYS),
        (pd.Series([moment.isoformat() for moment in AWARE]), "zoned", DAYS),
        (pd.Series(["02134", "NA"]), "category", ["02134", "NA"]),
        (pl.Series(["1.1", "1.10"]), "category", ["1.1", "1.10"]),
        (pd.Series([ISO[0], "soon"]), "category", [ISO[0], "soon"]),
        (pd.Series(ISO, dtype="category"), "category", ISO),
        (pd.Series(pd.to_datetime(ISO), dtype="category"), "category", ISO),
        (pd.Series([2, 10], dtype="category"), "category", ["2", "10"]),
        (pl.Series(ISO, dtype=pl.Enum(ISO)), "category", ISO),
    ],
)
def test_a_column_with_a_gap_keeps_its_type(series, kind, values, tmp_path):
    if isinstance(series, pl.Series):
        frame = series.extend_constant(None, 1).to_frame("x")
    else:
        frame = series.reindex(range(3)).to_frame("x")
    with pytest.warns(RBFWarning) as caught:
        exact().fit(frame, [1, 2, 3]).save(tmp_path / "model.json")
    assert any('1 in "x"' in str(warning.message) for warning in caught)
    file = json.loads((tmp_path / "model.json").read_text())
    [feature] = file["features"]
    assert (feature["kind"], feature.get("format")) == (
        ("date", ZONED) if kind == "zoned" else (kind, None)
    )
    assert feature.get("categories", file["coverage"]["min"] + file["coverage"]["max"]) == values


def test_an_instant_is_the_same_float_in_every_unit_and_as_text():
    # For 1118 ms, whole seconds plus their fraction is another float than the quotient.
    moments = np.array([-1118, -1, 0, 1118, 1_704_067_200_123]).astype("M8[ms]")
    y = np.arange(len(moments))
    model = exact().set_params(ridge=1)
    expected = model.fit(pd.DataFrame({"x": moments.astype(str)}), y).centers_
    for unit in "ms", "us", "ns", "250us":
        times = moments.astype(f"M8[{unit}]")[:, None]
        np.testing.assert_array_equal(model.fit(times, y).centers_, expected)


@pytest.mark.parametrize("kind", ["M8", "m8"])
def test_arrays_of_times_are_seconds_wherever_they_are_given(kind):
    hours = np.arange(5).astype(f"{kind}[h]")
    query = np.array([[90]]).astype(f"{kind}[m]")
    model = exact().fit(hours[:, None], hours)
    for same in query, query.astype(f"{kind}[ns]"), query.tolist(), [[query[0, 0]]], [[5400]]:
        close(model.predict(same), [5400])
    close(model.score(hours[:, None], hours), 1)
    close(exact().fit(hours[:, None], pd.Series(hours)).predict(query), [5400])
    close(RBFInterpolator(hours[:, None], hours)(query), [5400])
    model.set_params(centers=hours[[0, 2]]).fit(hours[:, None], hours)
    close(model.centers_, [[0], [7200]])


def test_what_has_no_value_in_seconds_or_as_a_real_number_is_refused():
    with pytest.raises(ValueError, match="months and years"):
        exact().fit(np.array([[1], [2]], dtype="m8[M]"), [1, 2])
    with pytest.raises(ValueError, match="'z' holds complex"):
        exact().fit(pd.DataFrame({"z": [1j, 2]}), [1, 2])
    lists, structs = {"z": [[1, 2], [3, 4]]}, {"z": [{"a": 1}, {"a": 2}]}
    for frame in pd.DataFrame(lists), pl.DataFrame(lists), pl.DataFrame(structs):
        with pytest.raises(ValueError, match="'z' is nested"):
            exact().fit(frame, [1, 2])


@pytest.mark.parametrize(
    "held", [["False", "True"], ["FALSE", "TRUE"], ["false", "true"], ["0", "1"], [0, 1]]
)
@pytest.mark.parametrize("dtype", [bool, "boolean", object, "category"])
def test_booleans_predict_however_a_model_holds_them(held, dtype, tmp_path):
    exact().fit(pd.DataFrame({"is_on": held}), [3, 5]).save(tmp_path / "model.json")
    frame = pd.DataFrame({"Is On": [True, False]}, dtype=dtype)
    close(load(tmp_path / "model.json").predict(frame), [5, 3])


@pytest.mark.parametrize("cells", [ISO, DATES, [Decimal("1.50"), Decimal("2.25")]])
def test_a_model_that_holds_categories_keeps_them(cells):
    model = exact().fit(pd.DataFrame({"x": map(str, cells)}, dtype="category"), [3, 5])
    close(model.predict(pd.DataFrame({"x": cells})), [3, 5])


def test_numbers_find_a_category_by_value_and_text_by_its_spelling():
    model = exact().fit(pd.DataFrame({"x": ["0.1", "02", "1.1"]}), [3, 5, 10])
    for cells in [0.1, 2.0], np.float32([0.1, 2]), [Decimal("0.10"), 2], pd.Categorical([0.1, 2]):
        close(model.predict(pd.DataFrame({"x": cells})), [3, 5])
    with pytest.warns(RBFWarning, match='not fitted on.*"1.10"'):
        model.predict(pd.DataFrame({"x": ["1.10"]}))


@pytest.mark.parametrize("clock", ["", " 00:00", "T00:00:00.000000000"])
def test_dates_find_a_category_by_value_in_any_unit(clock):
    model = exact().fit(pd.DataFrame({"x": [day + clock for day in ISO]}, dtype="category"), [3, 5])
    for cells in DATES, np.array(ISO, "M8[s]"), np.array(ISO, "M8[ns]"):
        close(model.predict(pd.DataFrame({"x": cells})), [3, 5])


def test_times_without_a_zone_are_in_the_one_offset_of_the_training_times():
    local = pd.DataFrame({"x": pd.to_datetime(["2024-01-01 12:00", "2024-01-02 12:00"])})
    zoned = local.assign(x=local.x.dt.tz_localize("Europe/Oslo"))
    for frame in zoned, pl.from_pandas(zoned), zoned.astype(object), zoned.astype(str):
        model = exact().fit(frame, [3, 5])
        for query in local, local.astype(str), zoned.assign(x=zoned.x.dt.tz_convert("UTC")):
            close(model.predict(query), [3, 5])

    with pytest.raises(ValueError, match="had no time zone in training"):
        exact().fit(local, [3, 5]).predict(zoned)
    seasons = zoned.assign(x=zoned.x + pd.to_timedelta([0, 180], unit="D"))
    with pytest.raises(ValueError, match="had a time zone in training"):
        exact().fit(seasons, [3, 5]).predict(local)
    with pytest.raises(ValueError, match="only some times"):
        exact().fit(pd.DataFrame({"x": ["2024-01-01T12:00Z", "2024-01-02T12:00"]}), [3, 5])


def test_rare_types_are_read_or_their_column_is_named():
    views = pa.table({"x": pa.array(["oak", "elm"], pa.string_view())})
    assert exact().fit(views, [3, 5]).columns_ == ["x=elm", "x=oak"]
    wide = pl.DataFrame({"x": pl.Series([0, 2], dtype=pl.Int128)})
    close(exact().fit(wide, [3, 5]).predict(wide), [3, 5])
    structs = {"x": [{"a": 1}, {"a": 2}]}
    for frame in pl.DataFrame(structs), pd.DataFrame(structs), pa.table(structs):
        with pytest.raises(ValueError, match="'x' is nested"):
            exact().fit(frame, [3, 5])


def test_later_batches_take_the_types_of_the_first():
    model = RBFRegressor(kernel="linear", centers=2, tail="none", ridge=0)
    model.partial_fit(pd.DataFrame({"x": [ISO[0], "never"]}), [3, 5])
    model.partial_fit(pd.DataFrame({"x": [ISO[0]]}), [9])
    close(model.predict(pd.DataFrame({"x": [ISO[0], "never"]})), [6, 5])


def test_a_frame_without_names_goes_by_position_and_may_hold_text():
    frame = pd.DataFrame([[1.0, "a"], [2.0, "b"], [4.0, "a"]])
    model = exact().fit(frame, [3, 5, 7])
    assert model.columns_ == ["x1", "x2=a", "x2=b"]
    assert model.n_features_in_ == 2 and not hasattr(model, "feature_names_in_")
    close(model.predict(frame), [3, 5, 7])
    with pytest.warns(UserWarning, match="fitted without feature names"):
        close(model.predict(frame.set_axis(["p", "q"], axis=1)), [3, 5, 7])
    with pytest.raises(ValueError, match="expecting 2 features"):
        model.predict(frame[[0]])


def test_a_model_takes_only_its_features_and_as_the_types_it_holds(tmp_path):
    exact().fit(pd.DataFrame({"x": [1, 2]}), [3, 5]).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    close(model.predict(pd.DataFrame({"x": ["1.5"], "z": [1j], "list": [[1, 2]]})), [4])
    with pytest.raises(ValueError, match='"x" holds the text "tall"'):
        model.predict(pd.DataFrame({"x": ["tall"]}))
    model.fit(pd.DataFrame({"x": [1, 2]}, dtype="category"), [3, 5])
    with pytest.warns(RBFWarning, match="missing values"):
        close(model.predict(pl.DataFrame({"x": [2.0, np.nan]})), [5, 3])


def test_dates_are_a_numeric_target_for_the_transformer_too():
    days = pd.Series(pd.date_range("2024", periods=20).date, name="day")
    model = RBFFeatures(centers="forward:2").fit(np.arange(20)[:, None], days)
    assert (model.report_["task"], model.report_["targets"]) == ("regression", ["day"])
