"""How much memory a job has to move. The cache lines of data are an estimate, from the job's shapes."""

import math

import numpy as np

from .jobs import Job

LINE = 64


def _itemsize(job: Job) -> int:
    return np.dtype(job.dtype).itemsize


def _spread(job: Job) -> int:
    """The bytes from one item of the data to the next."""
    return _itemsize(job) * (2 if job.layout == "sliced" else 1)


def _stored_shape(job: Job) -> tuple[int, ...]:
    """Of the part of the data that indices can reach, less what is broadcast."""
    return (1, *job.cropped_shape[1:]) if job.layout == "broadcast" else job.cropped_shape


def _picked_axes(job: Job) -> range:
    if job.op == "gather_nd":
        return range(job.batch_dims, job.batch_dims + job.shape[-1])
    return range(job.axis, job.axis + 1)


def _inner_items(job: Job) -> int:
    """How many items lie between neighbours on the picked axes."""
    axes, shape = _picked_axes(job), _stored_shape(job)
    return math.prod(shape[: axes.start] if job.layout == "fortran" else shape[axes.stop :])


def _piece_items(job: Job) -> int:
    """How many neighbouring items are read together."""
    if job.is_elementwise:
        return 1
    return _inner_items(job) * (job.run if job.order == "consecutive" else 1)


def piece_bytes(job: Job) -> int:
    return _piece_items(job) * _spread(job)


def reach_bytes(job: Job) -> int:
    """The memory among which one index chooses. Of each slice, an element-wise index can reach only one line."""
    stride = _inner_items(job) * _spread(job)
    choices = math.prod(_stored_shape(job)[axis] for axis in _picked_axes(job))
    return choices * (min(stride, LINE) if job.is_elementwise else stride)


def line_reads(job: Job) -> float:
    """How often a gather turns to a cache line of its data. A line counts each time."""
    pieces = math.prod(job.result_shape) / _piece_items(job) / (job.run if job.order == "repeated" else 1)
    piece = piece_bytes(job)
    return pieces * (piece + LINE - math.gcd(piece, LINE)) / LINE  # a piece may straddle lines


def bytes_moved(job: Job) -> float:
    """The result written, the indices read, and the cache lines of data touched."""
    count = math.prod(job.shape)
    if job.op == "fill":
        return job.nbytes
    if job.op == "from_one_hot":
        return job.nbytes + count * 8
    indices = count * np.dtype(job.index_dtype).itemsize
    if job.sparse:
        return indices + count * (_itemsize(job) + 8)  # a value, a column and a row's start
    if job.encodes:
        return indices + job.nbytes
    table = math.prod(_stored_shape(job)) * _spread(job)
    # Reads that fall at random leave this part of the table untouched.
    missed = math.exp(-line_reads(job) * LINE / table)
    return indices + job.nbytes + table * (1 - missed)
