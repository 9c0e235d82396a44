import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from assertions import assert_same

import hotgather as hg

pytest.importorskip("dask.array")
PickledByFilename = pytest.importorskip("hotgather._adapters.dask.memmap").PickledByFilename


def resident_bytes(path):
    """How much of a mapped file this process has touched."""
    mapping = Path("/proc/self/smaps").read_text().split(str(path))[1]
    return int(mapping.split("Rss:")[1].split()[0]) * 1024


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "call",
    [
        lambda table: hg.gather(table, [5, 2**19]),
        lambda table: hg.gather(table[::-2, ::3], [5, 2**30], mode="fill"),
        lambda table: hg.gather(table.T, [5, 2**19], axis=1),
        lambda table: hg.gather_nd(table, [[5, 1], [2**19, 3]]),
        lambda table: hg.gather_elements(table, [[5, 2**19]]),
        lambda table: hg.take_along_axis(table, [[5], [2**19]], axis=0),
        lambda table: hg.gather(table, pytest.importorskip("torch").tensor([5, 2**19])),
        lambda table: hg.gather(table, pytest.importorskip("pandas").Series([5, 2**19])),
        lambda table: hg.gather(pytest.importorskip("xarray").DataArray(table), [5, 2**19]),
        lambda table: hg.gather(table, pytest.importorskip("dask.array").from_array([5, 2**19], 1)),
    ],
)
def test_a_table_is_read_only_where_indexed(backend, tmp_path, call):
    path, shape = tmp_path / "table", (2**20, 256)
    np.memmap(path, np.float32, "w+", shape=shape)[[5, -11]] = 7
    table = np.memmap(path, np.float32, "r", shape=shape)
    assert set(np.asarray(call(table)).flat) == {0, 7}
    assert 0 < resident_bytes(path) < table.nbytes / 50


by_name = pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="the values are sent")


@by_name
@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[:10:-3, 2:], lambda x: np.asarray(x.T), lambda x: x[:0]])
def test_a_mapped_array_is_shipped_by_name(tmp_path, view):
    np.save(tmp_path / "table.npy", np.arange(10_000).reshape(100, 100))
    array = view(np.load(tmp_path / "table.npy", mmap_mode="r"))
    message = pickle.dumps(PickledByFilename(array))
    assert len(message) < 1000
    assert_same(pickle.loads(message).array, array)


def test_changes_that_the_file_lacks_are_shipped(tmp_path):
    np.save(tmp_path / "table.npy", np.zeros(3))
    table = np.load(tmp_path / "table.npy", mmap_mode="c")
    table[1] = 7
    assert pickle.loads(pickle.dumps(PickledByFilename(table))).array.tolist() == [0, 7, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep a mapped file in place, or get the values")
@pytest.mark.parametrize("successor", [b"\2" * 8, b""])
def test_a_file_that_replaced_the_mapped_one_is_never_read(tmp_path, successor):
    path = tmp_path / "table"
    path.write_bytes(b"\1" * 8)
    table = np.memmap(path, mode="r")
    sent = pickle.dumps(pickle.loads(pickle.dumps(PickledByFilename(table))))  # by way of a scheduler
    path.unlink()
    path.write_bytes(successor)
    with pytest.raises(OSError, match="not the file that the table maps"):
        pickle.loads(sent).array.sum()
    assert pickle.loads(pickle.dumps(PickledByFilename(table))).array.tolist() == [1] * 8
