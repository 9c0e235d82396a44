"""Awkward arrays for property tests, and a bit-for-bit comparison."""

from contextlib import ExitStack, contextmanager
from importlib import import_module
from unittest.mock import patch

import ml_dtypes
import numpy as np
import pytest
from hypothesis import strategies as st

import hotgather as hg
from hotgather._host import kernels
from hotgather._rules import chunks

INDEX_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i2", ">u4", ">i8"]
PADDED = np.dtype([("a", "u1"), ("b", "f8")], align=True)
DATA_DTYPES = [
    *["?", "u1", "i2", "f2", ml_dtypes.bfloat16, "f4", ">i4", "f8", "c8", "c16", "M8[s]", "O"],
    *["S3", "S7", "U3", "V20", "S40", "V100", "V300", PADDED],
]
LAYOUTS = ["c", "c", "c", "fortran", "sliced", "reversed", "padded", "unaligned"]


@contextmanager
def tiny_limits(chunk=7):
    """Send small inputs through the paths of large ones: many tiles, threads, streaming stores."""
    with patch.object(chunks, "CHUNK", chunk), ExitStack() as undo:
        if hg.backend() == "cython":
            pool, active = import_module("hotgather._ext.pool"), kernels.active
            undo.callback(pool.set_share, pool.set_share(1))
            undo.callback(active.set_limits, **active.set_limits(cache=0, near=0, small=0, block=200, table_uses=0))
            undo.callback(hg.set_num_threads, hg.get_num_threads())
            hg.set_num_threads(3)
        yield


def same_bits(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.hasobject:
        assert actual.tolist() == expected.tolist()
    else:
        raw = f"V{expected.itemsize}"
        assert actual.view(raw).tobytes() == expected.view(raw).tobytes()


def random_array(rng, shape, dtype):
    """Random bits: NaN payloads and padding too."""
    dtype = np.dtype(dtype)
    if dtype.kind in "ObU":
        return np.asarray(rng.integers(0, 2 if dtype.kind == "b" else 999, shape)).astype(dtype)
    return np.frombuffer(bytearray(rng.bytes(int(np.prod(shape)) * dtype.itemsize)), dtype).reshape(shape)


def laid_out(array, layout):
    """An equal array that lies another way in memory."""
    shape, dtype = array.shape, array.dtype
    if layout == "fortran":
        view = np.zeros(shape, dtype, order="F")
    elif layout == "sliced":
        view = np.zeros([2 * size for size in shape], dtype)[(..., *[slice(None, None, 2)] * array.ndim)]
    elif layout == "reversed":
        view = np.zeros(shape, dtype)[(..., *[slice(None, None, -1)] * array.ndim)]
    elif layout == "padded":
        view = np.zeros([size + 1 for size in shape], dtype)[(..., *map(slice, shape))]
    elif layout == "unaligned" and not dtype.hasobject:
        view = np.zeros(array.nbytes + 1, np.uint8)[1:].view(dtype).reshape(shape)
    else:
        view = np.zeros(shape, dtype)
    raw = dtype if dtype.hasobject else f"V{dtype.itemsize}"
    view.view(raw)[...] = array.view(raw)
    return view


@st.composite
def inputs(draw, array):
    """The array in some layout, perhaps broadcast along one axis, and read-only."""
    array = laid_out(array, draw(st.sampled_from(LAYOUTS)))
    if array.size and array.ndim and draw(st.integers(0, 7)) == 0:
        axis = draw(st.integers(0, array.ndim - 1))
        array = np.broadcast_to(array[(slice(None),) * axis + (slice(1),)], array.shape)
    array.flags.writeable = False
    return array


generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def shapes(draw, min_rank=0, max_rank=3):
    """Small sizes, and at most one that spans several vectors."""
    shape = draw(st.lists(st.sampled_from([2, 3, 1, 4, 2, 3, 5, 2, 1, 0]), min_size=min_rank, max_size=max_rank))
    if shape and draw(st.booleans()):
        shape[draw(st.integers(0, len(shape) - 1))] = draw(st.sampled_from([9, 17, 33, 70]))
    return tuple(shape)


@st.composite
def indices(draw, shape, sizes):
    """Indices into axes of `sizes`: all plain, or also negative, a little out of range, or extreme."""
    rng, dtype = draw(generators), np.dtype(draw(st.sampled_from(INDEX_DTYPES)))
    sizes = np.maximum(sizes, 1)
    reach = draw(st.sampled_from(["plain", "plain", "negative", "outside", "extreme"]))
    low, high = {"plain": (0, sizes), "negative": (-sizes, sizes)}.get(reach, (-sizes - 2, sizes + 2))
    limits = np.iinfo(dtype.newbyteorder("="))
    values = np.clip(rng.integers(low, high, shape), max(limits.min, -(2**63)), min(limits.max, 2**63 - 1))
    array = np.array(values, dtype)
    if reach == "extreme" and array.size:
        array.flat[rng.integers(array.size)] = draw(st.sampled_from([limits.min, limits.max]))
    return draw(inputs(array))


def agrees(function, reference, layout):
    """`function(out=...)` gives what `reference()` gives; or both raise IndexError."""
    try:
        expected = reference()
    except IndexError as error:
        with pytest.raises(IndexError, match=f"^(index|label) {error.args[0]} "):
            function(out=None)
        return
    if layout is None:
        result = function(out=None)
        if expected.ndim:
            assert type(result) is np.ndarray
            assert result.flags.c_contiguous
            assert result.flags.writeable
            assert result.flags.owndata
            same_bits(result, expected)
        else:
            assert not isinstance(result, np.ndarray)
            assert repr(result) == repr(expected[()])
    else:
        out = laid_out(random_array(np.random.default_rng(0), expected.shape, expected.dtype), layout)
        assert function(out=out) is out
        same_bits(out, expected)


out_layouts = st.sampled_from([None, None, None, None, *LAYOUTS[2:]])
