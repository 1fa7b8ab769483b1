"""Writes the typed and the compressed files that the tests read. Run it in this folder."""

import bz2
import datetime as dt
import gzip
import lzma
import tarfile
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def workbooks() -> None:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["flag", "wait", "clock", "moment", "code", "y"])
    for k in range(4):
        moment = dt.datetime(2024, 1, 1 + k, 6, 30)
        code = ["02134", "10001"][k % 2]
        sheet.append([k > 1, dt.timedelta(hours=25 * k), dt.time(k, 1), moment, code, k + 0.5])
    book.save("types.xlsx")

    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["A title"], ["a", "b", "y", None], [1, None, 5], [2, 3, 6], [], [None, 4, 7]]:
        sheet.append(row)
    for cells in ["A1:C1", "A3:B3", "C3:D3", "A4:A6"]:
        sheet.merge_cells(cells)
    book.save("wide_cells.xlsx")

    pd.DataFrame({"a": [3, None, 0], "b": [2, None, 1]}).to_excel("gap.xlsx", index=False)


def parquet() -> None:
    columns = {
        "id": pa.array([2**53 + 1, None], pa.int64()),
        "small": pa.array([255, None], pa.uint8()),
        "single": pa.array([0.5, None], pa.float32()),
        "money": pa.array([Decimal("10.50"), None], pa.decimal128(9, 2)),
        "long": pa.array([Decimal("0.1"), None], pa.decimal128(38, 20)),
        "flag": pa.array([True, None]),
        "wait": pa.array([1500, None], pa.duration("ms")),
        "day": pa.array([dt.date(1969, 12, 31), None]),
        "clock": pa.array([dt.time(12, 30), None], pa.time32("ms")),
        "moment": pa.array([1_359_657_000, None], pa.timestamp("s")),
        "zoned": pa.array([1_359_657_000 * 10**9, None], pa.timestamp("ns", "Europe/Oslo")),
        "month": pa.array(pd.Series([pd.Period("2024-02"), None], dtype="period[M]")),
        "week": pa.array(pd.Series([pd.Period("2024-01-10", "W"), None], dtype="period[W]")),
        "kind": pa.array(["oak", None]).dictionary_encode(),
        "list": pa.array([[1, 2], None]),
        "x": pa.array([1.0, None]),
    }
    pq.write_table(pa.table(columns), "types.parquet", compression="zstd")

    texts = {
        "code": ["02134", "NA", "02134", "NA"],
        "version": ["1.1", "1.1", "1.2", "1.2"],
        "grade": pd.Categorical([3, 10, 10, 3]),
        "day": ["2024-01-01", "2024-01-02", "2024-01-04", None],
        "y": [0.5, 1.5, 2.5, 4.5],
    }
    pd.DataFrame(texts).to_parquet("text.parquet", compression="gzip", data_page_version="2.0")
    pd.DataFrame(texts).assign(version="1.10").to_parquet("later.parquet", compression="lz4")


def packed() -> None:
    header, rows = b"x,y\n", b"0,1\n1,3\n4,9\n"
    Path("line.csv.gz").write_bytes(gzip.compress(header) + gzip.compress(rows))
    Path("line.csv.bz2").write_bytes(bz2.compress(header + rows))
    Path("line.csv.xz").write_bytes(lzma.compress(header + rows))
    Path("line.csv.zst").write_bytes(pa.compress(header + rows, "zstd", asbytes=True))
    Path("prices.parquet.gz").write_bytes(gzip.compress(Path("prices.parquet").read_bytes()))
    with tarfile.open("line.tar.gz", "w:gz", format=tarfile.USTAR_FORMAT) as archive:
        archive.addfile(tarfile.TarInfo("line.csv"))
    with zipfile.ZipFile("line.zip", "w") as archive:
        archive.writestr("line.csv", header + rows)
    with zipfile.ZipFile("line.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", "")


if __name__ == "__main__":
    packed()
    workbooks()
    parquet()
