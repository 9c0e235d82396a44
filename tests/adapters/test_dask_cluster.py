"""Dask with two worker processes on loopback."""

import sys

import numpy as np
import pytest
from assertions import assert_same

import hotgather as hg

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")

MEMORY_LIMIT = 400 * 2**20


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        memory_limit=MEMORY_LIMIT,
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def test_an_encoding_far_larger_than_memory_streams_through_a_sum(client):
    depth, rows = 1000, 2_500_000
    encoded = hg.one_hot(da.arange(rows, chunks=10_000) % depth, depth)
    assert encoded.nbytes > 20 * MEMORY_LIMIT
    workers = set(client.nthreads())
    assert_same(client.compute(encoded.sum(axis=0)).result(), np.full(depth, rows / depth, np.float32))
    assert set(client.nthreads()) == workers  # none was restarted for its memory


def test_every_function(client):
    rng = np.random.default_rng(0)
    table, indices = rng.random((6, 6)), rng.integers(6, size=(6, 2))
    encoder = hg.OneHot(classes=range(5, -1, -1))

    def calls(data, rows, picks):
        return [
            encoder.decode(encoder(picks)),
            hg.from_one_hot(data),
            hg.multi_hot(picks, 6),
            hg.gather(table, picks),
            hg.gather(data, picks, axis=1),
            hg.gather(data, [5, 9], mode="fill"),
            hg.gather_elements(rows, picks, axis=1),
            hg.take_along_axis(table, picks),
            hg.gather_nd(table, picks),
        ]

    lazy = calls(da.from_array(table, 3), da.from_array(table, (2, -1)), da.from_array(indices, 3))
    for result, expected in zip(client.compute(lazy, sync=True), calls(table, table, indices), strict=True):
        assert_same(result, expected)


def test_a_dataframe(client):
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(pd.DataFrame({"tags": ["b", "b|a", None, "c"]}), npartitions=2)
    with client.as_current():
        assert hg.get_dummies(frame, sep="|").sum().compute().to_dict() == {"tags_a": 1, "tags_b": 2, "tags_c": 1}
        with pytest.raises(ValueError, match="'c' at row 1 of partition 1"):
            hg.get_dummies(frame, sep="|", categories=["a", "b"]).compute()


def test_an_error_reaches_the_caller(client):
    with pytest.raises(hg.OutOfRangeError, match=r"label 5 at position \(5,\) is outside the range") as caught:
        client.compute(hg.one_hot(da.arange(6, chunks=2), 5)).result()
    assert (caught.value.position, caught.value.value) == ((5,), 5)


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be replaced")
def test_workers_get_the_mapped_values_of_a_replaced_file(client, tmp_path):
    np.save(tmp_path / "table.npy", [5, 6])
    result = hg.gather(np.load(tmp_path / "table.npy", mmap_mode="r"), da.arange(2, chunks=1))
    np.save(tmp_path / "new.npy", [7, 8])
    (tmp_path / "new.npy").replace(tmp_path / "table.npy")
    assert client.compute(result).result().tolist() == [5, 6]


@pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="the values are sent")
def test_workers_map_a_table_larger_than_their_memory(client, tmp_path):
    table = np.memmap(tmp_path / "table", np.uint8, "w+", shape=(4 * MEMORY_LIMIT // 64, 64))
    table[-1] = 7
    result = hg.gather(table, da.from_array(np.array([0, -1]), 1))
    assert client.compute(result).result().tolist() == [[0] * 64, [7] * 64]
