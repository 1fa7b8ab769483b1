"""Rasters as GDAL reads them."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from scipy.spatial import Delaunay

SCATTERED = Path(os.environ["RBFNET_REFERENCE_DATA"], "scattered")


def table(rbfnet, *words):
    return pd.read_csv(io.StringIO(rbfnet.run("predict", *words)))


def assert_same(path, cells, east, north, bands):
    with rasterio.open(path) as raster:
        rows, columns = rasterio.transform.rowcol(raster.transform, cells[east], cells[north])
        centers = np.transpose(raster.xy(rows, columns))
        values = raster.read(masked=True)
    assert centers == pytest.approx(cells[[east, north]].to_numpy(), rel=1e-12, abs=1e-9)
    assert np.array_equal(values.filled(np.nan)[:, rows, columns].T, cells[bands], equal_nan=True)
    assert values.count() == cells[bands].count().sum()


def test_a_table_of_cells_gives_a_band_for_each_output(rbfnet):
    cells, name = SCATTERED / "meuse_cells.csv", 'Zn <µg/g> & "more"'
    samples = pd.read_csv(SCATTERED / "meuse_covariates.csv").rename(columns={"zinc": name})
    samples.to_csv(rbfnet.directory / "samples.csv", index=False)
    rbfnet.run("fit", "samples.csv", "--categorical", "soil", "--uncertainty", "-o", "model.json")
    words = "model.json", cells, "--std", "--interval", 0.9, "--mask-beyond", 150
    rbfnet.run("predict", *words, "--crs", "EPSG:28992", "-o", "map.tif")
    expected = table(rbfnet, *words)
    with rasterio.open(rbfnet.directory / "map.tif") as raster:
        assert raster.crs.to_epsg() == 28992 and raster.res == (40, 40)
        assert raster.descriptions == tuple(expected) and len(raster.descriptions) == 4
    assert 0 < expected[name].isna().sum() < len(expected) / 2
    placed = pd.read_csv(cells).join(expected)
    assert_same(rbfnet.directory / "map.tif", placed, "x", "y", list(expected))
    with pytest.raises(subprocess.CalledProcessError) as failure:
        rbfnet.run("predict", "model.json", "samples.csv", "-o", "map.tif")
    assert "do not lie on an even grid" in failure.value.stderr


def test_a_grid_has_round_cells_and_may_fix_other_features(rbfnet):
    rbfnet.run("fit", SCATTERED / "meuse_covariates.csv", "--categorical", "soil", "-o", "m.json")
    for grid, name, size in [
        ("auto,dist=0.1,soil=2", "auto.tif", (20, 20)),
        ("auto,dist=0.1,soil=2", "auto.asc", (20, 20)),
        ("y=330000:333000:250,soil=1,x=179000:181000:100,dist=0", "given.tif", (100, 250)),
    ]:
        rbfnet.run("predict", "m.json", "--grid", grid, "--mask", "-o", name)
        with rasterio.Env(AAIGRID_DATATYPE="Float64"):
            with rasterio.open(rbfnet.directory / name) as raster:
                assert raster.res == size and raster.crs is None
            cells = table(rbfnet, "m.json", "--grid", grid, "--mask")
            assert_same(rbfnet.directory / name, cells, "x", "y", ["zinc"])


@pytest.mark.parametrize("options", [[], ["--kernel", "thin-plate", "--centers", "all"]])
def test_a_map_across_the_date_line_is_narrow_and_in_degrees(rbfnet, options):
    east, north = np.random.default_rng(0).uniform([170, -25], [190, -10], (150, 2)).T
    samples = {"lat": north, "lon": (east + 180) % 360 - 180, "t": east - north}
    pd.DataFrame(samples).to_csv(rbfnet.directory / "fiji.csv", index=False)
    rbfnet.run("fit", "fiji.csv", *options, "-o", "model.json")
    rbfnet.run("predict", "model.json", "--grid", "auto", "-o", "map.tif")
    with rasterio.open(rbfnet.directory / "map.tif") as raster:
        assert raster.crs.to_epsg() == 4326
        assert raster.bounds == pytest.approx([170, -25, 190, -10], abs=0.5)
        values = np.ravel(list(raster.sample([(175, -20), (185, -15)])))
    assert values == pytest.approx([195, 200], abs=1)


def test_a_turned_meuse_gives_the_same_map_and_the_mask_follows_its_hull(rbfnet):
    samples, cells = (pd.read_csv(SCATTERED / f"{it}.csv") for it in ("meuse", "meuse_cells"))
    maps = []
    for angle in np.radians([75, 30, 0]):
        for name, rows in ("samples.csv", samples), ("cells.csv", cells):
            turned = (rows.x + 1j * rows.y).to_numpy() * np.exp(1j * angle)
            rows.assign(x=turned.real, y=turned.imag).to_csv(rbfnet.directory / name, index=False)
        rbfnet.run("fit", "samples.csv", "-o", "model.json")
        maps.append(table(rbfnet, "model.json", "cells.csv").zinc)
    assert max(np.median(abs(other / maps[-1] - 1)) for other in maps) < 0.02
    kept = table(rbfnet, "model.json", "--grid", "auto", "--mask").dropna()[["x", "y"]]
    assert np.mean(Delaunay(samples[["x", "y"]]).find_simplex(kept) < 0) < 0.1
