"""Each peer's fastest ordinary ways to do a job. A peer yields nothing for a job that it cannot do.

Only NumPy and PyTorch can read strided arrays in place and write to `out`, so only they enter such jobs.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .convert import Way, onnx_model, same, to_library
from .jobs import ALPHABET, Job


def _in_mode(job: Job, select: Callable[[Any], Any], xp: Any, sizes: Any) -> Callable[[Any], Any]:
    """A gather that takes indices out of range, made from one that does not."""
    if job.mode == "raise":
        return select
    if job.mode == "wrap":
        return lambda i: select(i % sizes)
    if job.mode == "clip":
        return lambda i: select(i.clip(sizes * 0, sizes - 1))
    after = len(job.data_shape) - (job.shape[-1] if job.op == "gather_nd" else job.axis + 1)
    spread = (..., *[None] * (after if job.op in ("gather", "gather_nd") else 0))

    def filled(i: Any) -> Any:
        found = (i >= 0) & (i < sizes)
        return xp.where((found.all(-1) if job.op == "gather_nd" else found)[spread], select(i * found), 0)

    return filled


def _ramp(job: Job) -> np.ndarray:
    """The labels of the classes, along the class axis."""
    labels = np.frombuffer(ALPHABET.encode(), np.uint8)[: job.depth] if job.letters else np.arange(job.depth)
    return labels.astype(job.index_dtype).reshape((-1,) + (1,) * (len(job.shape) - job.class_axis))


def _cropper(job: Job) -> Callable[[Any], Any]:
    """Cuts the data down to the indices, for the peers whose element-wise gathers do not."""
    crop = tuple(map(slice, job.cropped_shape))
    return same if job.cropped_shape == job.data_shape else lambda table: table[crop]


def _batch_key(job: Job, convert: Callable[[np.ndarray], Any] = same) -> Callable[[Any], tuple[Any, ...]]:
    """Makes the `key` for which `data[key]` gathers in batches: ranges for the leading axes, then the indices."""
    by_points = job.op == "gather_nd"
    lead = job.batch_dims if by_points else job.axis
    picks = len(job.shape) - job.batch_dims - by_points
    grid = [convert(ramp[(..., *[None] * picks)]) for ramp in np.indices(job.data_shape[:lead], sparse=True)]
    spread = (*[slice(None)] * job.batch_dims, *[None] * (lead - job.batch_dims))
    parts = [(..., number) for number in range(job.shape[-1])] if by_points else [spread]
    return lambda i: (*grid, *(i[part] for part in parts))


def _flat_ways(job: Job, data: np.ndarray) -> Iterator[Way]:
    """NumPy's `take` on merged axes, which often beats its indexing by several arrays."""
    if job.op == "gather_nd":
        key, merged = _batch_key(job), job.batch_dims + job.shape[-1]
        rows, sizes = data.reshape(-1, *data.shape[merged:]), data.shape[:merged]
        yield Way("np flat take", lambda i: rows.take(np.ravel_multi_index(key(i), sizes), 0))
    elif job.batch_dims:
        key, rows = _batch_key(job), data.reshape(-1, *data.shape[job.axis + 1 :])
        starts = np.ravel_multi_index(key(np.zeros((1,) * len(job.shape), int)), data.shape[: job.axis + 1])
        yield Way("np flat take", lambda i: rows.take(starts + key(i)[-1], 0))
    elif job.is_elementwise and job.axis == data.ndim - 1 and job.cropped_shape == data.shape:
        starts = np.arange(0, data.size, job.sizes).reshape(*data.shape[:-1], 1)
        yield Way("np flat take", lambda i: data.take(starts + i))


def _picks_channels(job: Job) -> bool:
    """Whether the same few picks come from each of many rows."""
    return job.op == "gather" and job.axis > 0 and len(job.shape) == 1 and job.shape[0] <= 8 and job.mode == "raise"


def numpy(job: Job, data: Any) -> Iterator[Way]:
    out = np.empty(job.result_shape, job.dtype) if job.out else None
    axis, dtype, on = job.axis, np.dtype(job.dtype), job.on

    def delivered(call: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def copied(i: Any) -> Any:
            out[...] = call(i)
            return out

        return (lambda i: np.asarray(call(i), order="C")) if out is None else copied

    if job.data_shape and job.mode == "raise" and _is_plain(job):
        yield from _flat_ways(job, data)
    if job.op == "fill":
        yield Way("np.full", lambda shape: np.full(shape, on, dtype))
    elif job.op == "from_one_hot":
        yield Way("np.argmax", lambda encoded: encoded.argmax(axis))
    elif job.encodes:
        yield from _numpy_encodings(job, out, delivered)
    elif job.batch_dims:
        key = _batch_key(job)
        yield Way("np index", delivered(lambda i: data[key(i)]))
    elif job.op == "gather":
        lead, mode = (slice(None),) * axis, job.mode
        if _picks_channels(job):
            yield Way("np.stack", delivered(lambda i: np.stack([data[(*lead, pick)] for pick in i.tolist()], axis)))
        if mode == "fill":
            yield Way("np.take", delivered(_in_mode(job, lambda i: data.take(i, axis), np, job.sizes)))
        else:
            yield Way("np.take", lambda i: data.take(i, axis, out, mode))
        yield Way("np index", delivered(_in_mode(job, lambda i: data[(*lead, i)], np, job.sizes)))
    elif job.op == "gather_nd":
        columns = [(..., number) for number in range(job.shape[-1])]
        yield Way("np index", delivered(_in_mode(job, lambda i: data[tuple(i[c] for c in columns)], np, job.sizes)))
    else:
        table = _cropper(job)(data)
        select = _in_mode(job, lambda i: np.take_along_axis(table, i, axis), np, job.sizes)
        yield Way("np.take_along_axis", delivered(select))


def _numpy_encodings(job: Job, out: Any, delivered: Any) -> Iterator[Way]:
    at, shape, dtype = job.class_axis, job.result_shape, np.dtype(job.dtype)
    on, off = np.array(job.on, dtype), np.array(job.off, dtype)

    def scatter(i: np.ndarray) -> np.ndarray:
        result = out
        if out is None:
            result = np.zeros(shape, dtype) if job.off == 0 else np.full(shape, off)
        else:
            out.fill(off)
        if job.mode == "fill":
            where = np.nonzero(i < job.depth) if i.ndim else ()
            result[(*where[:at], i[where] if where else slice(i, i + 1), *where[at + (job.op == "multi_hot") :])] = on
        else:
            np.put_along_axis(result, i if job.op == "multi_hot" else np.expand_dims(i, at), on, at)
        return result

    if not job.letters:
        yield Way("np scatter", scatter)
    if job.op == "multi_hot":
        return
    ramp = _ramp(job)
    if job.depth <= 1000:
        table = np.where(np.arange(256 if job.letters else job.depth + 1)[:, None] == ramp.ravel(), on, off)
        if at == len(job.shape):
            yield Way("np table.take", lambda i: table.take(i, 0, out))
        elif job.letters:
            yield Way("np table.take", delivered(lambda i: np.moveaxis(table.take(i, 0), -1, at)))
    if (job.on, job.off) == (1, 0):
        spread = (*[slice(None)] * at, None)
        yield Way("np compare", delivered(lambda i: (i[spread] == ramp).astype(dtype, copy=False)))


def torch(job: Job, data: Any) -> Iterator[Way]:
    import torch

    def long(i: np.ndarray) -> Any:
        return torch.from_numpy(i).long()

    axis, dtype, shape = job.axis, getattr(torch, job.dtype), job.result_shape
    out = torch.empty(shape, dtype=dtype) if job.out else None
    if job.op == "fill":
        yield Way("torch.full", lambda shape: torch.full(shape, job.on, dtype=dtype))
    elif job.op == "from_one_hot":
        if dtype != torch.bool:
            yield Way("torch.argmax", lambda encoded: encoded.argmax(axis), torch.from_numpy)
    elif job.encodes:
        if job.mode != "raise" or job.letters:
            return
        at, multi = job.class_axis, job.op == "multi_hot"

        def scatter(i: Any) -> Any:
            result = torch.full(shape, job.off, dtype=dtype, out=out)
            return result.scatter_(at, i if multi else i.unsqueeze(at), job.on)

        yield Way("torch scatter", scatter, long)
        if (job.on, job.off) == (1, 0) and not multi and out is None and math.prod(shape) < 2**27:
            one_hot = torch.nn.functional.one_hot
            yield Way("F.one_hot", lambda i: one_hot(i, job.depth).movedim(-1, at).to(dtype).contiguous(), long)
    elif job.batch_dims:
        table, key = torch.from_numpy(data), _batch_key(job, torch.from_numpy)
        yield Way("torch index", lambda i: table[key(i)].contiguous(), long)
        if job.op == "gather" and len(job.shape) == job.batch_dims + 1:
            spread = (..., *[None] * (data.ndim - axis - 1))
            yield Way("torch.gather", lambda i: torch.gather(table, axis, key(i)[-1][spread].expand(shape)), long)
    else:
        table = torch.from_numpy(data)
        if _picks_channels(job):
            yield Way(
                "torch.stack",
                lambda i: torch.stack([table.select(axis, pick) for pick in i.tolist()], axis, out=out).contiguous(),
            )
        direct = out if job.mode != "fill" and job.op != "gather_nd" else None
        if job.op == "gather":
            rows = direct if direct is None else direct.view(*shape[:axis], -1, *job.data_shape[axis + 1 :])
            label, select = "index_select", lambda i: torch.index_select(table, axis, i.view(-1), out=rows).view(shape)
        elif job.op == "gather_nd":
            label, select = "torch index", lambda i: table[i.unbind(-1)].contiguous()
        else:
            label, select = "torch.gather", lambda i: torch.gather(table, axis, i, out=direct)
        call = _in_mode(job, select, torch, torch.tensor(job.sizes))
        yield Way(label, call if out is direct else lambda i: out.copy_(call(i)), long)


def _is_plain(job: Job) -> bool:
    return job.layout == "c" and not job.out and not job.letters and job.op not in ("multi_hot", "fill")


def jax(job: Job, data: Any) -> Iterator[Way]:
    import jax
    import jax.numpy as jnp

    def run(table: Any, i: Any) -> Any:
        if job.op == "from_one_hot":
            return i.argmax(job.axis)
        if job.op == "one_hot":
            hot = jax.nn.one_hot(i, job.depth, dtype=bool, axis=job.axis)
            return jnp.where(hot, np.array(job.on, job.dtype), np.array(job.off, job.dtype))
        if job.batch_dims:
            return table[_batch_key(job)(i)]
        if job.op == "gather_nd":
            return _in_mode(job, lambda i: table[tuple(jnp.moveaxis(i, -1, 0))], jnp, job.sizes)(i)
        select = jnp.take if job.op == "gather" else jnp.take_along_axis
        return _in_mode(job, lambda i: select(_cropper(job)(table), i, job.axis), jnp, job.sizes)(i)

    def wrap(i: np.ndarray) -> Any:
        return convert(i if not job.data_shape or i.dtype.itemsize >= 4 else i.astype(np.int32))

    if _is_plain(job):
        convert = to_library("jax", job, "")
        table, compiled = None if data is None else convert(data), jax.jit(run)
        yield Way("jax.jit", lambda i: compiled(table, i).block_until_ready(), wrap)


def tensorflow(job: Job, data: Any) -> Iterator[Way]:
    import tensorflow as tf

    def wrap(i: np.ndarray) -> Any:
        takes = i.dtype in (np.int32, np.int64) or (job.op == "one_hot" and i.dtype == np.uint8 and job.depth < 256)
        return tf.constant(i if takes else i.astype(np.int32))

    if not _is_plain(job):
        return
    if job.op == "one_hot":
        on, off, depth = map(tf.constant, (np.array(job.on, job.dtype), np.array(job.off, job.dtype), job.depth))
        one_hot = tf.raw_ops.OneHot
        yield Way(
            "tf.one_hot", lambda i: one_hot(indices=i, depth=depth, on_value=on, off_value=off, axis=job.axis), wrap
        )
    elif job.data_shape and job.mode == "raise":
        table, crop = tf.constant(data), _cropper(job)
        if job.op == "gather_nd":
            yield Way("tf.gather_nd", lambda i: tf.gather_nd(table, i, job.batch_dims), wrap)
        elif job.op == "gather" or job.axis == data.ndim - 1:
            batch = job.batch_dims if job.op == "gather" else job.axis
            yield Way("tf.gather", lambda i: tf.gather(crop(table), i, axis=job.axis, batch_dims=batch), wrap)


def numba(job: Job, data: Any) -> Iterator[Way]:
    """The two loops that people write by hand. Neither checks its indices."""
    from numba import njit, prange

    @njit(parallel=True)
    def encode(labels: np.ndarray, depth: int, on: Any, off: Any) -> np.ndarray:
        result = np.full((len(labels), depth), off)
        for row in prange(len(labels)):
            result[row, labels[row]] = on
        return result

    @njit(parallel=True)
    def take(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        result = np.empty((len(rows), table.shape[1]), table.dtype)
        for row in prange(len(rows)):
            for column in range(table.shape[1]):
                result[row, column] = table[rows[row], column]
        return result

    if not _is_plain(job) or job.mode != "raise" or job.dtype in ("float16", "bfloat16"):
        return
    shape = job.result_shape
    if job.op == "one_hot" and job.class_axis == len(job.shape):
        on, off = np.array([job.on, job.off], job.dtype)
        yield Way("numba loop", lambda i: encode(i.reshape(-1), job.depth, on, off).reshape(shape), same)
    elif job.op == "gather" and job.axis == 0:
        table = data.reshape(len(data), -1)
        yield Way("numba loop", lambda i: take(table, i.reshape(-1)).reshape(shape), same)


def onnxruntime(job: Job, data: Any) -> Iterator[Way]:
    import onnxruntime as ort

    if not _is_plain(job) or not (job.op == "one_hot" or (job.data_shape and job.mode == "raise")):
        return
    if np.dtype(job.dtype).kind == "c" or (job.op == "one_hot" and not job.shape):
        return
    if job.op == "gather" and 0 < job.batch_dims < job.axis:
        return
    model, feeds, wrap = onnx_model(job, data)
    ort.set_default_logger_severity(4)
    try:
        session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    except ort.capi.onnxruntime_pybind11_state.NotImplemented:
        return
    yield Way("onnxruntime", lambda i: session.run(None, {**feeds, "i": i})[0], wrap)


def cv2(job: Job, data: Any) -> Iterator[Way]:
    import cv2

    if job.op != "gather" or job.mode != "raise" or not _is_plain(job) or job.dtype in ("int64", "complex128"):
        return
    shape = job.result_shape
    if data.ndim == 1 and len(data) <= 256 and job.index_dtype == "uint8" and len(job.shape) in (1, 2):
        table = np.resize(data, 256)
        yield Way("cv2.LUT", lambda i: cv2.LUT(i, table), np.atleast_2d)
    elif _picks_channels(job) and job.axis == data.ndim - 1 and job.sizes <= 8:
        image = data.reshape(1, -1, job.sizes)

        def mix(pairs: list[int]) -> np.ndarray:
            result = np.empty(shape, job.dtype)
            cv2.mixChannels([image], [result.reshape(1, -1, shape[-1])], pairs)
            return result

        yield Way("cv2.mixChannels", mix, lambda i: [n for to, pick in enumerate(i.tolist()) for n in (pick, to)])


# These enter only the jobs that name them as rivals.


def scipy(job: Job, data: Any) -> Iterator[Way]:
    from scipy.sparse import csr_array

    count, shape = job.shape[0], job.result_shape

    def build(i: np.ndarray) -> Any:
        return csr_array((np.ones(count, job.dtype), i.astype(np.int32), np.arange(count + 1, dtype=np.int32)), shape)

    yield Way("csr_array", build)


def sklearn(job: Job, data: Any) -> Iterator[Way]:
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(dtype=np.dtype(job.dtype)).fit(np.arange(job.depth)[:, None])
    yield Way("OneHotEncoder", encoder.transform, lambda i: i[:, None])


def pandas(job: Job, data: Any) -> Iterator[Way]:
    import pandas

    yield Way("pd.get_dummies", lambda i: pandas.get_dummies(i, dtype=job.dtype), to_library("pandas", job, "i"))


def xarray(job: Job, data: Any) -> Iterator[Way]:
    wrap = to_library("xarray", job, "i")
    if job.op == "gather":
        table = to_library("xarray", job, "d")(data)
        yield Way("isel", lambda i: table.isel({table.dims[job.axis]: i}), wrap)
    else:
        ramp = to_library("xarray", job, "class")(np.arange(job.depth, dtype=job.index_dtype))
        dims = [f"i{axis}" for axis in range(len(job.shape))]
        dims.insert(job.class_axis, "class0")
        yield Way("xr compare", lambda i: (i == ramp).transpose(*dims).astype(job.dtype, order="C"), wrap)


def dask(job: Job, data: Any) -> Iterator[Way]:
    ramp, spread = _ramp(job), (*[slice(None)] * job.class_axis, None)
    yield Way("dask compare", lambda i: (i[spread] == ramp).astype(job.dtype).compute(), to_library("dask", job, "i"))


GENERAL = ("numpy", "torch", "tensorflow", "jax", "onnxruntime", "cv2", "numba")
