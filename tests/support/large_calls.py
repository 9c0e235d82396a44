"""Random calls whose sizes lie on both sides of the kernels' fixed tile and scratch sizes.

They are too large for the loop oracle, so plain NumPy checks them. `one_case` is a function of its seed: the tests
run the first seeds, and `tools/fuzz` draws new ones.
"""

import math
from functools import partial

import ml_dtypes
import numpy as np
from assertions import assert_matches_reference
from random_arrays import DATA_DTYPES, INDEX_DTYPES, LAYOUTS, pick, random_array, with_layout

import hotgather as hg

FIXED_SIZES = [8, 16, 24, 32, 48, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 2**14, 2**15, 2**16]
MAX_BYTES = 2**21


def draw_size(rng, limit):
    """Draw a size of at most `limit`. It is either small, or close to a multiple of one of the fixed sizes."""
    fitting = [size for size in FIXED_SIZES if size < limit]
    if not fitting or rng.random() < 0.4:
        largest = min(limit, pick(rng, [4, 4, 9, 40]))
        return int(rng.integers(1, max(largest, 1) + 1))
    size = pick(rng, fitting)
    multiple = size * pick(rng, [1, 1, 1, 2, 3])
    offset = pick(rng, [-2, -1, -1, 0, 0, 1, 1, size // 2])
    return min(multiple + offset, limit)


def draw_shape(rng, rank, limit):
    sizes = []
    for _ in range(rank):
        sizes.append(draw_size(rng, limit // math.prod(sizes)))
    return tuple(rng.permutation(sizes).tolist())


def with_random_layout(rng, array):
    return with_layout(array, pick(rng, [*LAYOUTS, *["c"] * 5]))


def draw_indices(rng, shape, sizes, has_bad_indices):
    """Draw indices that are consecutive, repeated or random. With `has_bad_indices`, some lie outside the axis."""
    dtype = np.dtype(pick(rng, [*INDEX_DTYPES, "i8", "i8", "i4", "u1"]))
    values = np.asarray(rng.integers(0, sizes, shape))
    if np.ndim(sizes) == 0 and rng.random() < 0.3:
        run_length, step = pick(rng, [3, 64, 5000]), pick(rng, [0, 1])
        run, offset = np.divmod(np.arange(values.size), run_length)
        values = ((values.ravel()[run] + offset * step) % sizes).reshape(shape)
    if has_bad_indices:
        outside = rng.integers(-2 * np.asarray(sizes), 2 * np.asarray(sizes) + 1, shape)
        values = np.where(rng.random(shape) < pick(rng, [0.5, 0.01, 1 / values.size]), outside, values)
    limits = np.iinfo(dtype.newbyteorder("="))
    values = np.clip(values, limits.min, min(limits.max, 2**63 - 1))
    return with_random_layout(rng, np.asarray(values).astype(dtype))


def resolve(indices, sizes, mode, wrap_negative):
    """Return the position that each index selects, and a mask of the indices that are out of range."""
    values = indices.astype(np.int64)
    if wrap_negative:
        values = np.where((values < 0) & (values >= -np.asarray(sizes)), values + sizes, values)
    if mode == "clip":
        values = np.clip(values, 0, np.subtract(sizes, 1))
    elif mode == "wrap":
        values = values % sizes
    outside = (values < 0) | (values >= sizes)
    if mode == "raise" and outside.any():
        raise IndexError(indices[outside][0])
    return np.where(outside, 0, values), outside


def draw_gather(rng):
    """Draw a gather. Return the call, which takes `out`, and a function that computes the expected result."""
    dtypes = [dtype for dtype in DATA_DTYPES if dtype != "O"]
    common_dtypes = ["u1", "i2", "f4", "f8"]
    dtype = np.dtype(pick(rng, dtypes + common_dtypes * 5))
    limit = MAX_BYTES // max(dtype.itemsize, 8)
    shape = draw_shape(rng, rng.integers(1, 5), limit)
    axis, operation = int(rng.integers(len(shape))), pick(rng, ["gather", "gather", "take_along_axis", "gather_nd"])
    max_count, sizes = limit // (math.prod(shape) // shape[axis]), shape[axis]
    if operation == "gather":
        batch = int(rng.integers(axis + 1)) * pick(rng, [0, 0, 1])
        index_shape, options = shape[:batch] + draw_shape(rng, pick(rng, [1, 1, 2]), max_count), {"batch_dims": batch}
    elif operation == "gather_nd":
        batch = axis * pick(rng, [0, 0, 1])
        sizes = shape[batch : axis + 1]
        max_count = limit // (math.prod(shape) // math.prod(sizes))
        index_shape, options = (*shape[:batch], draw_size(rng, max_count), len(sizes)), {"batch_dims": batch}
    else:
        index_shape = [pick(rng, [size, size, size, 1]) for size in shape]
        index_shape[axis], options = pick(rng, [shape[axis], draw_size(rng, max_count)]), {}
    mode, wrap_negative = pick(rng, ["raise", "raise", "fill", "clip", "wrap"]), pick(rng, [True, False])
    data = with_random_layout(rng, random_array(rng, shape, dtype))
    indices = draw_indices(rng, tuple(index_shape), sizes, rng.random() < (0.2 if mode == "raise" else 0.7))

    def reference():
        items = data.view(f"V{dtype.itemsize}")
        at, outside = resolve(indices, sizes, mode, wrap_negative)
        if operation == "take_along_axis":
            result = np.take_along_axis(items, at, axis)
        else:
            if operation == "gather":
                at = at.reshape(*shape[:batch], *[1] * (axis - batch), *index_shape[batch:], 1)
            outside = outside.reshape(at.shape).any(-1)
            before = batch if operation == "gather_nd" else axis
            leading_indices = np.indices(shape[:before] + (1,) * (outside.ndim - before), sparse=True)[:before]
            result = items[(*leading_indices, *np.moveaxis(at, -1, 0))]
            outside = outside.reshape(outside.shape + (1,) * (result.ndim - outside.ndim))
        return np.where(outside, np.zeros((), items.dtype), result).view(dtype)

    if operation != "gather_nd":
        options["axis"] = axis
    return partial(getattr(hg, operation), data, indices, mode=mode, wrap_negative=wrap_negative, **options), reference


def draw_encoding(rng):
    """Draw a `one_hot` or a `multi_hot`, and return it as `draw_gather` does."""
    dtype = np.dtype(pick(rng, ["f4", "f4", "u1", "u1", "i2", "f8", ">i4", "c16", "S3"]))
    limit = MAX_BYTES // max(dtype.itemsize, 4)
    rank = int(rng.integers(1, 4))
    multi = rng.random() < 0.25
    *shape, depth = draw_shape(rng, rank + 1, limit)
    axis = -1 if multi else int(rng.integers(-1, rank))
    mode = pick(rng, ["raise", "fill"])
    on, off, fill = np.array([7, pick(rng, [0, 0, 2]), 5]).astype(dtype)
    options = {"mode": mode, "wrap_negative": pick(rng, [True, False]), "on_value": on, "off_value": off}
    labels = draw_indices(rng, tuple(shape), depth, rng.random() < (0.2 if mode == "raise" else 0.7))
    if mode == "fill" and rng.random() < 0.5:
        options["fill_value"] = fill

    def reference():
        at, outside = resolve(labels[..., None], depth, mode, options["wrap_negative"])
        hot = (at == np.arange(depth)) & ~outside
        if multi:
            hot, outside = hot.any(-2), outside.any(-2)
        result = np.where(hot, on, np.where(outside, options.get("fill_value", off), off))
        return np.moveaxis(result, -1, axis).astype(dtype)

    function = hg.multi_hot if multi else partial(hg.one_hot, axis=axis)
    return partial(function, labels, depth, dtype=dtype, **options), reference


def draw_decoding(rng):
    """Draw a `from_one_hot` of few distinct values, so that many rows have ties or are entirely off."""
    dtype = np.dtype(pick(rng, ["f4", "f4", "f8", "f2", ml_dtypes.bfloat16, "?", "u1", "i1", "i2", "i4", "u8", ">f4"]))
    shape = draw_shape(rng, rng.integers(2, 4), MAX_BYTES // 8)
    axis = pick(rng, [-1, int(rng.integers(len(shape)))])
    if dtype.kind == "b":
        values = [0, 1]
    elif dtype.kind == "u":
        values = [0, 1, 100]
    else:
        values = [0, 1, -1, -100]
    if dtype.kind in "fV" and rng.random() < 0.5:  # The kind of bfloat16 is "V".
        values += [-0.0, np.nan, -np.nan, np.inf, -np.inf]
    values = rng.choice(values, pick(rng, [2, 2, 4]))
    is_random = rng.random(shape) < pick(rng, [1, 0.1, 1 / shape[axis], 3 / shape[axis]])
    scores = np.where(is_random, values[rng.integers(len(values), size=shape)], values[0])
    off = pick(rng, [0, 0, 1])

    def reference():
        return np.where((scores == off).all(axis), -1, scores.argmax(axis))

    encoded = with_random_layout(rng, scores.astype(dtype))
    return lambda out: hg.from_one_hot(encoded, axis=axis, off_value=off), reference


def one_case(seed):
    rng = np.random.default_rng(seed)
    draw = pick(rng, [draw_gather, draw_gather, draw_gather, draw_encoding, draw_encoding, draw_decoding])
    function, reference = draw(rng)
    layout = None if draw is draw_decoding or rng.random() < 0.7 else pick(rng, LAYOUTS)
    assert_matches_reference(function, reference, layout)
