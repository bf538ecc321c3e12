"""Large arrays wait in temporary files that nobody else can find."""

import errno
import os
import stat
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from graphrec.data.snapshot import Links
from graphrec.kernels.rows import Rows
from graphrec.runtime import spill
from graphrec.runtime.spill import Spill, release_pages, spilled

LONG = spill.SMALLEST // 4
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def open_files(folder):
    return [it for it in Path("/proc/self/fd").iterdir() if it.resolve().parent == folder]


def test_a_value_keeps_its_form_and_its_numbers():
    ends, weights = np.arange(LONG, dtype=np.int32), np.random.default_rng(0).random(LONG)
    matrix = csr_array((weights, (ends, ends)))
    value = {"links": Links(ends, ends[::-1], weights), "more": (matrix, Rows.of(matrix), "text")}
    held = spilled(value)
    release_pages()
    assert not np.shares_memory(held["links"].weight, weights)
    assert value["links"].weight is weights
    assert np.array_equal(held["links"].weight, weights)
    assert np.array_equal(held["links"].target, ends[::-1])
    assert (held["more"][0] != matrix).nnz == 0
    assert np.array_equal(held["more"][1].values, weights.astype(np.float32))
    assert spilled(held) is held


def test_only_equal_arrays_become_one():
    first, nearly = np.zeros(LONG), np.zeros(LONG)
    nearly[1] = 1
    one, same, other = Spill().hold((first, first.copy(), nearly))
    assert one is same
    assert (one.sum(), other.sum()) == (0, 1)


@on_linux
def test_a_file_has_no_name_is_private_and_goes_with_its_arrays(folder):
    held = spilled(np.ones(LONG))
    assert list(folder.iterdir()) == []
    found = {(stat.S_IMODE(it.stat().st_mode), it.stat().st_nlink) for it in open_files(folder)}
    assert found == {(0o600, 0)}
    del held
    assert open_files(folder) == []


@on_linux
def test_released_pages_leave_the_resident_memory():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    held = spilled(np.ones(2**22))
    assert held.sum() == len(held)
    before = resident()
    release_pages()
    assert before - resident() > held.nbytes // 2


def test_with_a_full_disk_the_arrays_stay_in_memory(monkeypatch):
    def full(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    array = np.ones(LONG)
    assert spilled(array) is array
