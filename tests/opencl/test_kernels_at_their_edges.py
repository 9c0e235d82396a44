"""Each kernel and strategy, on small arrays that end where their buffers do. Oclgrind runs these too."""

import numpy as np
import pytest
from assertions import assert_same_bits
from devices import OpenCL, opencl_queue

import hotgather as hg


@pytest.fixture(params=["32 bits", "64 bits"])
def put(request, monkeypatch):
    queue = opencl_queue()
    from pyopencl.array import to_device

    if request.param == "64 bits":
        monkeypatch.setattr("hotgather._opencl.queue._NARROW", 0)
    return lambda array: to_device(queue, array)


@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
@pytest.mark.parametrize("depth", [1, 3, 19, 127, 300])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_one_hot(put, dtype, depth, axis):
    labels = np.random.default_rng(depth).integers(-1, depth + 1, (2, 17 if depth < 100 else 3))
    for values in ({}, {"on_value": 7, "off_value": 2}, {"fill_value": 5}):
        options = {"axis": axis, "dtype": dtype, "mode": "fill", **values}
        assert_same_bits(hg.one_hot(put(labels), depth, **options).get(), hg.one_hot(labels, depth, **options))


@pytest.mark.parametrize("position", [0, 17, 299])
def test_the_largest_label_gives_the_depth(put, position):
    assert hg.one_hot(put(np.where(np.arange(300) == position, 4, 1))).shape == (300, 5)


@pytest.mark.parametrize("row", [1, 3, 4])
@pytest.mark.parametrize("mode", ["fill", "wrap"])
def test_gathers(put, row, mode):
    rng = np.random.default_rng(row)
    data, indices = rng.random((5, 6, row), "f4"), rng.integers(-7, 8, (5, 3, 2))
    for call in (
        lambda data, indices: hg.gather(data, indices, 1, mode=mode, ignore_index=(3, -2), fill_value=9),
        lambda data, indices: hg.gather(data[::-1], indices, 1, batch_dims=1, mode=mode),
        lambda data, indices: hg.gather_nd(data[::-1, ::-2], indices, mode=mode),
        lambda data, indices: hg.gather_elements(data, indices, 2, mode=mode),
        lambda data, indices: hg.take_along_axis(data.T, indices[:, 0, 0], None, mode=mode),
    ):
        assert_same_bits(OpenCL.get(call(put(data), put(indices))), call(data, indices))


@pytest.mark.parametrize("has_out", [False, True])
def test_the_first_bad_index_is_named_and_out_is_unchanged(put, has_out):
    indices = np.zeros((300, 2), np.int64)
    indices[[299, 260, 7], [0, 0, 1]] = 50, 60, 70
    data = put(np.zeros((3, 3), "f4"))
    for call, shape in (
        (lambda out: hg.gather(data, put(indices), out=out), (300, 2, 3)),
        (lambda out: hg.gather_nd(data, put(indices), out=out), (300,)),
        (lambda out: hg.one_hot(put(indices), 3, out=out), (300, 2, 3)),
    ):
        out = put(np.full(shape, 4, "f4"))
        with pytest.raises(hg.OutOfRangeError) as error:
            call(out if has_out else None)
        assert (error.value.position, error.value.value) == ((7, 1), 70)
        assert (out.get() == 4).all()
