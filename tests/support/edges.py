"""Random calls whose sizes lie on both sides of the kernels' fixed tile and scratch sizes.

They are too large for the loop oracle, so plain NumPy checks them. `one_case` is a function of its seed: the tests
run the first seeds, and `tools/fuzz` draws new ones.
"""

import math
from functools import partial

import awkward
import ml_dtypes
import numpy as np

import hotgather as hg

FIXED_SIZES = [8, 16, 24, 32, 48, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 2**14, 2**15, 2**16]
MOST_BYTES = 2**21


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def draw_size(rng, most):
    fitting = [size for size in FIXED_SIZES if size < most]
    if not fitting or rng.random() < 0.4:
        return int(rng.integers(1, max(min(most, pick(rng, [4, 4, 9, 40])), 1) + 1))
    size = pick(rng, fitting)
    return min(size * pick(rng, [1, 1, 1, 2, 3]) + pick(rng, [-2, -1, -1, 0, 0, 1, 1, size // 2]), most)


def draw_shape(rng, rank, most):
    sizes = []
    for _ in range(rank):
        sizes.append(draw_size(rng, most // math.prod(sizes)))
    return tuple(rng.permutation(sizes).tolist())


def any_layout(rng, array):
    return awkward.laid_out(array, pick(rng, [*awkward.LAYOUTS, *["c"] * 5]))


def draw_indices(rng, shape, sizes, wild):
    """In order, in runs or at random. If `wild`, a few or many lie outside the axis."""
    dtype = np.dtype(pick(rng, [*awkward.INDEX_DTYPES, "i8", "i8", "i4", "u1"]))
    values = np.asarray(rng.integers(0, sizes, shape))
    if np.ndim(sizes) == 0 and rng.random() < 0.3:
        run, at = pick(rng, [3, 64, 5000]), np.arange(values.size)
        values = ((values.ravel()[at // run] + at % run * pick(rng, [0, 1])) % sizes).reshape(shape)
    if wild:
        outside = rng.integers(-2 * np.asarray(sizes), 2 * np.asarray(sizes) + 1, shape)
        values = np.where(rng.random(shape) < pick(rng, [0.5, 0.01, 1 / values.size]), outside, values)
    limits = np.iinfo(dtype.newbyteorder("="))
    return any_layout(rng, np.asarray(np.clip(values, limits.min, min(limits.max, 2**63 - 1))).astype(dtype))


def positions(indices, sizes, mode, wrap_negative):
    """Where the indices point, and which point nowhere."""
    values = indices.astype(np.int64)
    if wrap_negative:
        values = np.where((values < 0) & (values >= -np.asarray(sizes)), values + sizes, values)
    if mode in ("clip", "wrap"):
        values = np.clip(values, 0, np.subtract(sizes, 1)) if mode == "clip" else values % sizes
    outside = (values < 0) | (values >= sizes)
    if mode == "raise" and outside.any():
        raise IndexError(indices[outside][0])
    return np.where(outside, 0, values), outside


def draw_gather(rng):
    dtype = np.dtype(pick(rng, [*(d for d in awkward.DATA_DTYPES if d != "O"), *["u1", "i2", "f4", "f8"] * 5]))
    most = MOST_BYTES // max(dtype.itemsize, 8)
    shape = draw_shape(rng, rng.integers(1, 5), most)
    axis, operation = int(rng.integers(len(shape))), pick(rng, ["gather", "gather", "take_along_axis", "gather_nd"])
    room, sizes = most // (math.prod(shape) // shape[axis]), shape[axis]
    if operation == "gather":
        batch = int(rng.integers(axis + 1)) * pick(rng, [0, 0, 1])
        index_shape, options = shape[:batch] + draw_shape(rng, pick(rng, [1, 1, 2]), room), {"batch_dims": batch}
    elif operation == "gather_nd":
        batch = axis * pick(rng, [0, 0, 1])
        sizes = shape[batch : axis + 1]
        room = most // (math.prod(shape) // math.prod(sizes))
        index_shape, options = (*shape[:batch], draw_size(rng, room), len(sizes)), {"batch_dims": batch}
    else:
        index_shape = [pick(rng, [size, size, size, 1]) for size in shape]
        index_shape[axis], options = pick(rng, [shape[axis], draw_size(rng, room)]), {}
    mode, wrap_negative = pick(rng, ["raise", "raise", "fill", "clip", "wrap"]), pick(rng, [True, False])
    data = any_layout(rng, awkward.random_array(rng, shape, dtype))
    indices = draw_indices(rng, tuple(index_shape), sizes, rng.random() < (0.2 if mode == "raise" else 0.7))

    def reference():
        items, (at, outside) = data.view(f"V{dtype.itemsize}"), positions(indices, sizes, mode, wrap_negative)
        if operation == "take_along_axis":
            result = np.take_along_axis(items, at, axis)
        else:
            if operation == "gather":
                at = at.reshape(*shape[:batch], *[1] * (axis - batch), *index_shape[batch:], 1)
            outside = outside.reshape(at.shape).any(-1)
            before = batch if operation == "gather_nd" else axis
            ramps = np.indices(shape[:before] + (1,) * (outside.ndim - before), sparse=True)[:before]
            result = items[(*ramps, *np.moveaxis(at, -1, 0))]
            outside = outside.reshape(outside.shape + (1,) * (result.ndim - outside.ndim))
        return np.where(outside, np.zeros((), items.dtype), result).view(dtype)

    if operation != "gather_nd":
        options["axis"] = axis
    return partial(getattr(hg, operation), data, indices, mode=mode, wrap_negative=wrap_negative, **options), reference


def draw_encoding(rng):
    dtype = np.dtype(pick(rng, ["f4", "f4", "u1", "u1", "i2", "f8", ">i4", "c16", "S3"]))
    most, rank, multi = MOST_BYTES // max(dtype.itemsize, 4), int(rng.integers(1, 4)), rng.random() < 0.25
    *shape, depth = draw_shape(rng, rank + 1, most)
    axis, mode = -1 if multi else int(rng.integers(-1, rank)), pick(rng, ["raise", "fill"])
    on, off, fill = np.array([7, pick(rng, [0, 0, 2]), 5]).astype(dtype)
    options = {"mode": mode, "wrap_negative": pick(rng, [True, False]), "on_value": on, "off_value": off}
    labels = draw_indices(rng, tuple(shape), depth, rng.random() < (0.2 if mode == "raise" else 0.7))
    if mode == "fill" and rng.random() < 0.5:
        options["fill_value"] = fill

    def reference():
        at, outside = positions(labels[..., None], depth, mode, options["wrap_negative"])
        hot = (at == np.arange(depth)) & ~outside
        if multi:
            hot, outside = hot.any(-2), outside.any(-2)
        result = np.where(hot, on, np.where(outside, options.get("fill_value", off), off))
        return np.moveaxis(result, -1, axis).astype(dtype)

    function = hg.multi_hot if multi else partial(hg.one_hot, axis=axis)
    return partial(function, labels, depth, dtype=dtype, **options), reference


def draw_decoding(rng):
    """Few values, so that there are many ties, and rows whose largest is the off value."""
    dtype = np.dtype(pick(rng, ["f4", "f4", "f8", "f2", ml_dtypes.bfloat16, "?", "u1", "i1", "i2", "i4", "u8", ">f4"]))
    shape = draw_shape(rng, rng.integers(2, 4), MOST_BYTES // 8)
    axis = pick(rng, [-1, int(rng.integers(len(shape)))])
    values = [0, 1] if dtype.kind == "b" else [0, 1, 100] if dtype.kind == "u" else [0, 1, -1, -100]
    values += [-0.0, np.nan, -np.nan, np.inf, -np.inf] * (dtype.kind in "fV" and rng.random() < 0.5)
    values = rng.choice(values, pick(rng, [2, 2, 4]))
    rare = rng.random(shape) < pick(rng, [1, 0.1, 1 / shape[axis], 3 / shape[axis]])
    scores, off = values[rng.integers(len(values), size=shape) * rare], pick(rng, [0, 0, 1])

    def reference():
        return np.where((scores == off).all(axis), -1, scores.argmax(axis))

    encoded = any_layout(rng, scores.astype(dtype))
    return lambda out: hg.from_one_hot(encoded, axis=axis, off_value=off), reference


def one_case(seed):
    rng = np.random.default_rng(seed)
    draw = pick(rng, [draw_gather, draw_gather, draw_gather, draw_encoding, draw_encoding, draw_decoding])
    function, reference = draw(rng)
    layout = None if draw is draw_decoding or rng.random() < 0.7 else pick(rng, awkward.LAYOUTS)
    awkward.agrees(function, reference, layout)
