import errno
import mmap
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from graphrec.errors import ModelError
from graphrec.store import archive

ARRAYS = {
    "ids": np.array(["007", "", "a\0", "Café ☕", "\ud800", '"\n'], dtype=object),
    "none": np.array([], dtype=object),
    "paths/U-P.data": np.arange(12, dtype=np.float32).reshape(3, 4),
    "flags": np.array([True, False]),
}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "models" / "a.model"
    archive.save(path, "recommender", 2, {"seed": 1}, ARRAYS)
    return path


def assert_same(arrays):
    assert list(arrays) == list(ARRAYS)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


def test_everything_comes_back_exactly(saved):
    version, metadata, arrays = archive.load(saved, "recommender", 3)
    assert metadata == archive.load_header(saved, "recommender", 2).metadata == {"seed": 1}
    assert version == 2
    assert_same(arrays)
    assert all(array.flags.writeable for array in arrays.values())


def test_numbers_are_mapped_and_aligned(tmp_path):
    arrays = {"é" * size: np.arange(size * 3.0).reshape(size, 3).T for size in range(1, 40)}
    archive.save(path := tmp_path / "a.model", "recommender", 3, {}, arrays)
    for name, array in archive.load(path, "recommender", 3).arrays.items():
        np.testing.assert_array_equal(array, arrays[name])
        assert array.ctypes.data % 64 == 0
        assert isinstance(array.base.base.obj, mmap.mmap)


def test_a_large_file_is_verified_on_request(saved, monkeypatch):
    monkeypatch.setattr(archive, "ALWAYS_VERIFIED", 0)
    numbers = ARRAYS["paths/U-P.data"].tobytes()
    saved.write_bytes(saved.read_bytes().replace(numbers, numbers[::-1]))
    with pytest.raises(ModelError, match="damaged"):
        archive.load(saved, "recommender", 2, verify=True)


def test_only_the_owner_can_read_it(saved):
    assert saved.stat().st_mode & 0o777 == 0o600


def test_missing_newer_and_foreign_files_are_named(saved):
    with pytest.raises(ModelError, match="no model at"):
        archive.load(saved.with_name("b"), "recommender", 2)
    with pytest.raises(ModelError, match="newer release"):
        archive.load(saved, "recommender", 1)
    with pytest.raises(ModelError, match="not a forecaster"):
        archive.load(saved, "forecaster", 2)


def test_no_changed_byte_gives_other_arrays(saved):
    whole = saved.read_bytes()
    for position in range(len(whole)):
        saved.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        try:
            arrays = archive.load(saved, "recommender", 2).arrays
        except ModelError as error:
            assert "damaged" in str(error)
        else:
            assert_same(arrays)


def test_a_pickle_is_refused(saved):
    with zipfile.ZipFile(saved, "a") as file, file.open("arrays/x.npy", "w") as member:
        np.save(member, np.array([{}], dtype=object))
    with pytest.raises(ModelError, match="damaged"):
        archive.load(saved, "recommender", 2)


def test_a_full_disk_keeps_the_old_model(saved, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(ModelError, match="disk is full"):
        archive.save(saved, "recommender", 2, {"seed": 2}, {})
    assert archive.load(saved, "recommender", 2).metadata == {"seed": 1}
    assert list(saved.parent.iterdir()) == [saved]


def test_a_killed_save_leaves_the_old_model_and_is_tidied_up(saved):
    script = (
        "import os, sys; from graphrec.store import archive; os.fsync = os._exit; "
        "archive.save(sys.argv[1], 'recommender', 2, {}, {})"
    )
    subprocess.run([sys.executable, "-c", script, saved], check=False)
    assert len(list(saved.parent.iterdir())) == 2
    assert_same(archive.load(saved, "recommender", 2).arrays)
    archive.save(saved, "recommender", 2, {}, {})
    assert list(saved.parent.iterdir()) == [saved]
