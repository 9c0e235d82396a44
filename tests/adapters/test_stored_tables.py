import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given, settings
from valid_gathers import valid_gathers

import hotgather as hg


@pytest.fixture(params=["h5py", "chunked h5py", "zarr", "xarray"])
def store(request, tmp_path, monkeypatch):
    """Puts an array into storage. `store.reads` has the number of elements of each read."""
    library = pytest.importorskip(request.param.split()[-1])
    files, reads = [], []

    def count(kind):
        read = kind.__getitem__

        def counted(*arguments, **keywords):
            result = read(*arguments, **keywords)
            reads.append(np.size(result))
            return result

        monkeypatch.setattr(kind, "__getitem__", counted)

    def store(values, chunk=2):
        path, chunks = tmp_path / str(len(files)), tuple(max(min(size, chunk), 1) for size in values.shape)
        if request.param == "zarr":
            stored = library.create_array({}, data=values, chunks=chunks)
        elif request.param == "xarray":
            pytest.importorskip("h5netcdf")
            library.DataArray(values, dims=list("xyz")[: values.ndim]).to_netcdf(path, engine="h5netcdf")
            files.append(stored := library.open_dataarray(path, engine="h5netcdf"))
        else:
            files.append(library.File(path, "w"))
            is_chunked = "chunked" in request.param and values.size and values.ndim
            stored = files[-1].create_dataset("table", data=values, chunks=chunks if is_chunked else None)
        reads.clear()
        return stored

    count(library.Array if request.param == "zarr" else pytest.importorskip("h5py").Dataset)
    store.reads, store.kind = reads, request.param
    yield store
    for file in files:
        file.close()


@settings(max_examples=60)
@given(call=valid_gathers())
def test_every_gather_equals_the_core(store, call):
    function, data, indices, options, _ = call
    table, expected = store(data), function(data, indices, **options)
    assert_same(function(table, indices, **options), expected)
    out = np.empty_like(expected, order="F")
    assert function(table, indices, out=out, **options) is out
    assert_same(out, expected)


DATA = np.arange(2000 * 1024, dtype=np.int32).reshape(2000, 1024)


def test_only_the_selection_is_read(backend, store):
    table = store(DATA, chunk=100)
    for call, most in [
        (lambda x: hg.gather(x, [1999, 3, -1, 7, 3]), 3 * 1024),
        (lambda x: hg.gather(x, [[1000, 5000]], axis=1, mode="fill"), 2000),
        (lambda x: hg.gather(x, 4), 1024),
        (lambda x: hg.gather_nd(x, ([0, 1999, 900], [1023, 0, 500])), 3),
        (lambda x: hg.gather_elements(x, [[1999, 0, 700]]), 3),
        (lambda x: hg.take_along_axis(x, [-1, 0, 10**6], None), 3),
        (lambda x: hg.take_along_axis(x, [[1500]], 0), 1024),
    ]:
        store.reads.clear()
        assert_same(call(table), call(DATA))
        assert sum(store.reads) == most  # each time, so the table has not been loaded either


def test_many_indices_share_their_reads(store):
    data = np.arange(10**6)
    table, indices = store(data, chunk=10**4), np.random.default_rng(0).integers(-(10**6), 10**6, 10**5)
    assert_same(hg.gather(table, indices), data[indices])
    assert len(store.reads) <= 8
    assert max(store.reads) <= 2**17
    table = store(data.reshape(1000, 1000), chunk=10)
    assert_same(hg.gather_nd(table, divmod(indices, 1000)), data[indices])
    assert len(store.reads) <= 8


@pytest.mark.parametrize(
    ("library", "make"),
    [("torch", "tensor"), ("pandas", "Series"), ("xarray", "DataArray"), ("polars", "Series"), ("pyarrow", "array")],
)
def test_the_indices_give_their_kind(store, library, make):
    indices, data = getattr(pytest.importorskip(library), make)([5, 900]), DATA[:, 0].copy()
    result = hg.gather(store(data), indices)
    assert sum(store.reads) == 2
    assert store.kind == "xarray" or type(result).__module__ == type(indices).__module__
    assert_same(result, data[[5, 900]])


def test_lazy_indices(store):
    indices = pytest.importorskip("dask.array").arange(2, chunks=1)
    assert_same(hg.gather(store(DATA[:3, :2]), indices).compute(), DATA[:2, :2])


def test_bad_calls_read_nothing(backend, store):
    table = store(DATA[:3, :2])
    with pytest.raises(hg.OutOfRangeError, match=r"index 3 at position \(1,\)"):
        hg.gather(table, [0, 3])
    with pytest.raises(TypeError, match="out has dtype"):
        hg.gather(table, [0], out=np.empty((1, 2)))
    assert store.reads == []


def test_other_uses_read_it_whole(backend, store):
    assert_same(hg.one_hot(store(np.array([1, 0])), 2), hg.one_hot([1, 0], 2))
    assert_same(hg.gather([5, 6], store(np.array([1, 0]))), [6, 5])
    assert_same(hg.from_one_hot(store(np.eye(2))), [0, 1])
    assert_same(hg.take_along_axis(store(np.array(7)), [0, 0], None), [7, 7])


def test_the_dtypes_of_hdf5(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "file", "w") as file:
        file["text"], file["nothing"] = ["a", "bc", "d"], h5py.Empty("f")
        file["records"] = records = np.array([(1, 2.5), (3, 4.5), (5, 6.5)], ">i2,<f8")
        assert hg.gather(file["text"], [2, 0, 9], mode="fill", fill_value=b"?").tolist() == [b"d", b"a", b"?"]
        assert_same(hg.gather(file["records"], [2, 0]), records[[2, 0]])
        with pytest.raises(ValueError, match="no shape"):
            hg.gather(file["nothing"], [0])
        with pytest.raises(TypeError, match="a shape of its own"):
            hg.gather(file.create_dataset("pairs", (3,), np.dtype("(2,)i4")), [0])
        vast = file.create_dataset("vast", (2**40, 2**20), "i1", chunks=(8, 8), fillvalue=3)
        assert hg.gather_nd(vast, [[0, 0], [-1, -1]]).tolist() == [3, 3]


def test_an_opened_array_is_decoded_and_keeps_its_coordinates(tmp_path):
    xr, _, _ = (pytest.importorskip(name) for name in ("xarray", "h5netcdf", "h5py"))
    array = xr.DataArray([[0.5, np.nan], [1.5, 2.0], [3.0, 4.0]], {"y": [7, 8, 9], "x": ["a", "b"]}, name="v")
    encoding = {"v": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "chunksizes": (2, 1)}}
    array.to_netcdf(tmp_path / "file", engine="h5netcdf", encoding=encoding)
    with xr.open_dataarray(tmp_path / "file", engine="h5netcdf") as opened:
        assert hg.gather(opened.T[:, ::-1], [2, 0], axis="y").identical(array.T[:, [0, 2]])
        assert not opened.variable._in_memory


def test_zarr_chunks_of_different_sizes():
    zarr = pytest.importorskip("zarr")
    with zarr.config.set({"array.rectilinear_chunks": True}):
        table = zarr.create_array({}, shape=(6, 2), dtype="i8", chunks=[[1, 2, 3], [2]])
        table[...] = np.arange(12).reshape(6, 2)
        assert hg.gather(table, [5, 0, 2]).tolist() == [[10, 11], [0, 1], [4, 5]]
