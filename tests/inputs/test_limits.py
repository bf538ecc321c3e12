"""Small files that would swell to gigabytes."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

_READ_ALL = """
import resource, sys, psutil
from graphrec.errors import InputError
from graphrec.inputs import read_tables
cap = psutil.Process().memory_info().data + (1500 << 20)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for path in sys.argv[1:]:
    try:
        print(read_tables(pois=path).pois[["poi", "categories"]].to_numpy().tolist())
    except InputError as error:
        print(error)
"""


def workbook(path, sheet, cell):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")
    for row in (["poi", "category"], ["a", "Bar"], ["b"]):
        book["Sheet"].append(row)
    book["Sheet"].merge_cells("B2:B3")
    book[sheet]["F9"] = book[sheet][cell] = "x"
    book.save(path)
    return path


def open_document(path):
    stray = (
        '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/>'
        '</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="77"/>'
        '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
        "</table:table-row></table:table>"
    )
    with zipfile.ZipFile(Path(__file__).with_name("libreoffice.ods")) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, content in parts.items():
            new.writestr(name, content.replace(b"</table:table>", stray.encode(), 1))
    return path


def parquet(path, in_lists):
    rows = 200_000
    long = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["x" * 100_000])
    cells = (
        pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32), long) if in_lists else long
    )
    table = pa.table({"poi": pa.repeat("a", rows), "category": cells})
    pyarrow.parquet.write_table(table, path, compression="zstd", store_schema=False)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_each_is_read_or_refused_under_a_memory_cap(tmp_path):
    merged = "[['a', ('Bar',)], ['b', ('Bar',)]]"
    expected = {
        workbook(tmp_path / "a.xlsx", "Sheet", "BZ1048576"): merged,
        workbook(tmp_path / "b.xlsx", "Notes", "XFD1048576"): merged,
        open_document(tmp_path / "c.ods"): "Delete the stray ones",
        parquet(tmp_path / "d.parquet", in_lists=False): "over the limit of 1,000 characters",
        parquet(tmp_path / "e.parquet", in_lists=True): "over the limit of 1,000 characters",
    }
    done = subprocess.run(
        [sys.executable, "-c", _READ_ALL, *expected], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    for line, words in zip(done.stdout.splitlines(), expected.values(), strict=True):
        assert words in line
