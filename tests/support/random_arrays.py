"""Random arrays with unusual dtypes, shapes and memory layouts, for the property tests."""

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

INDEX_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i2", ">u4", ">i8"]
PADDED = np.dtype([("a", "u1"), ("b", "f8")], align=True)
DATA_DTYPES = [
    *["?", "u1", "i2", "f2", ml_dtypes.bfloat16, "f4", ">i4", "f8", "c8", "c16", "M8[s]", "O"],
    *["S3", "S7", "U3", "V20", "S40", "V100", "V300", PADDED],
]
# "c" is listed three times so that it is drawn more often.
LAYOUTS = ["c", "c", "c", "fortran", "sliced", "reversed", "padded", "unaligned"]


def pick(rng, choices):
    """Return one of the choices. Unlike `rng.choice`, this does not convert them to an array."""
    return choices[rng.integers(len(choices))]


def random_array(rng, shape, dtype):
    """Return an array of random bits, so that it has NaNs with payloads, and nonzero padding in structured items."""
    dtype = np.dtype(dtype)
    if dtype.kind in "ObU":  # Random bits are not valid objects, bools or text.
        high = 2 if dtype.kind == "b" else 999
        return np.asarray(rng.integers(0, high, shape)).astype(dtype)
    nbytes = int(np.prod(shape)) * dtype.itemsize
    return np.frombuffer(bytearray(rng.bytes(nbytes)), dtype).reshape(shape)


def with_layout(array, layout):
    """Return a copy of the array with the given memory layout."""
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
def input_arrays(draw, array):
    """Draw a read-only copy of the array in a random layout. Sometimes it is broadcast along one axis."""
    array = with_layout(array, draw(st.sampled_from(LAYOUTS)))
    if array.size and array.ndim and draw(st.integers(0, 7)) == 0:
        axis = draw(st.integers(0, array.ndim - 1))
        array = np.broadcast_to(array[(slice(None),) * axis + (slice(1),)], array.shape)
    array.flags.writeable = False
    return array


generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def shapes(draw, min_rank=0, max_rank=3):
    """Draw a shape of small sizes. At most one axis is long enough to span several SIMD vectors."""
    shape = draw(st.lists(st.sampled_from([2, 3, 1, 4, 2, 3, 5, 2, 1, 0]), min_size=min_rank, max_size=max_rank))
    if shape and draw(st.booleans()):
        shape[draw(st.integers(0, len(shape) - 1))] = draw(st.sampled_from([9, 17, 33, 70]))
    return tuple(shape)


@st.composite
def indices(draw, shape, sizes):
    """Draw indices into axes of the given sizes. Some draws include negative, out-of-range or extreme indices."""
    rng, dtype = draw(generators), np.dtype(draw(st.sampled_from(INDEX_DTYPES)))
    sizes = np.maximum(sizes, 1)
    kind = draw(st.sampled_from(["plain", "plain", "negative", "outside", "extreme"]))
    if kind == "plain":
        low, high = 0, sizes
    elif kind == "negative":
        low, high = -sizes, sizes
    else:
        low, high = -sizes - 2, sizes + 2
    limits = np.iinfo(dtype.newbyteorder("="))
    values = np.clip(rng.integers(low, high, shape), max(limits.min, -(2**63)), min(limits.max, 2**63 - 1))
    array = np.array(values, dtype)
    if kind == "extreme" and array.size:
        array.flat[rng.integers(array.size)] = draw(st.sampled_from([limits.min, limits.max]))
    return draw(input_arrays(array))


# The layout of an `out` argument, or None for a call without one.
out_layouts = st.sampled_from([None, None, None, None, *LAYOUTS[2:]])
