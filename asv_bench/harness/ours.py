"""How hotgather does a job, through each of its interfaces."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .convert import Way, onnx_model, same, to_library
from .jobs import ALPHABET, Job, encode


def hotgather(job: Job, data: Any) -> list[Way]:
    import hotgather as hg

    if job.interface == "onnx":
        import hotgather.onnx

        proto, feeds, wrap = onnx_model(job, data)
        model = hotgather.onnx.load(proto)
        return [Way("hotgather", lambda i: model.run(None, {**feeds, "i": i})[0], wrap)]
    wrap = to_library(job.interface, job, "i") if job.is_foreign else same
    table = to_library(job.interface, job, "d")(data) if job.is_foreign and data is not None else data
    call = _call(hg, job, table)
    return [Way("hotgather", (lambda i: call(i).compute()) if job.interface == "dask" else call, wrap)]


def answers_in_kind(library: str) -> bool:
    """Whether the library's arrays give one of its own. An older commit converts them, and gives a NumPy array."""
    import hotgather as hg

    job = encode("probe", (2,), 2, interface=library)
    labels = to_library(library, job, "i")(np.arange(2))
    return not isinstance(_call(hg, job, None)(labels), np.ndarray)


def _call(hg: Any, job: Job, data: Any) -> Callable[[Any], Any]:
    """Keywords are spelled out as a user would, since unpacking a dict costs as much as a tiny call."""
    axis, mode, dtype, on, off = job.axis, job.mode, np.dtype(job.dtype), job.on, job.off
    out = np.empty(job.result_shape, dtype) if job.out else None
    if job.op == "fill":
        return lambda shape: hg.tensor(shape).fill(on, dtype)
    function = getattr(hg, job.op)
    if job.op == "from_one_hot":
        return lambda encoded: function(encoded, axis=axis)
    if batch_dims := job.batch_dims:
        along = (axis,) if job.op == "gather" else ()
        return lambda i: function(data, i, *along, batch_dims=batch_dims, mode=mode, out=out)
    if job.op == "gather_nd":
        return lambda i: function(data, i, mode=mode, out=out)
    if not job.encodes:
        return lambda i: function(data, i, axis, mode=mode, out=out)

    depth, classes = (None, ALPHABET[: job.depth]) if job.letters else (job.depth, None)
    if job.op == "multi_hot":
        return lambda i: function(i, depth, dtype=dtype, on_value=on, off_value=off, mode=mode, out=out)
    if job.interface == "encoder":
        encoder = hg.OneHot(depth, axis=axis, dtype=dtype, on_value=on, off_value=off, mode=mode, classes=classes)
        return encoder if out is None else lambda i: encoder(i, out=out)
    if job.interface == "pandas":
        return lambda i: function(i, dtype=dtype)
    if job.sparse:
        return lambda i: function(i, depth, dtype=dtype, sparse=True)
    return lambda i: function(
        i, depth, axis=axis, dtype=dtype, on_value=on, off_value=off, mode=mode, classes=classes, out=out
    )
