"""The kinds of job that users make often, and that a draw from all jobs would seldom hit.

Each takes a gather that has only a name and a dtype, and about how many items the result should have.
"""

import math
from dataclasses import replace

import numpy as np

from ..jobs import Job, Shape
from .chance import Draw

MOST_DATA_BYTES = 2**28


def _room(job: Job, others: int) -> int:
    """The longest that one axis of the data can be, beside axes with that product."""
    return max(MOST_DATA_BYTES // (np.dtype(job.dtype).itemsize * others), 1)


def _rows(draw: Draw, job: Job, count: int, row_items: int) -> Shape:
    """The leading axes of about `count` rows of data, or as many as there is room for."""
    return draw.shape(max(min(count, _room(job, row_items)), 1), draw.randint(1, 2))


def _short_slice(draw: Draw) -> Shape:
    return draw.choice([(), (), (), (draw.randint(2, 4),), (draw.spread(2, 16),)])


def _same_picks(draw: Draw, job: Job, items: int, size: int, picks: int) -> Job:
    after = _short_slice(draw)
    before = _rows(draw, job, items // (picks * math.prod(after)), size * math.prod(after))
    return replace(job, data_shape=(*before, size, *after), shape=(picks,), axis=len(before))


def channels(draw: Draw, job: Job, items: int) -> Job:
    size = draw.randint(2, 8)
    return _same_picks(draw, job, items, size, draw.randint(1, size))


def few_columns(draw: Draw, job: Job, items: int) -> Job:
    size = draw.spread(9, 2048)
    return _same_picks(draw, job, items, size, draw.spread(1, min(size, 32)))


def small_table(draw: Draw, job: Job, items: int) -> Job:
    size, after = draw.choice([4, 16, 256, 256, 65536, draw.spread(2, 65536)]), _short_slice(draw)
    shape = draw.shape(max(items // math.prod(after), 1), draw.randint(1, 2))
    return replace(job, data_shape=(size, *after), shape=shape, axis=0, index_dtype=np.min_scalar_type(size - 1).name)


def planar_table(draw: Draw, job: Job, items: int) -> Job:
    """A small table that is gathered along its last axis, so that the result has a plane for each channel."""
    size, channels = draw.choice([4, 16, 256, draw.spread(2, 4096)]), draw.choice([2, 3, 3, 4, draw.spread(2, 32)])
    shape = draw.shape(max(items // channels, 1), draw.randint(1, 2))
    return draw.index_dtype(replace(job, data_shape=(channels, size), shape=shape, axis=1))


def sparse_picks(draw: Draw, job: Job, items: int) -> Job:
    """A few items from each long row, such as the scores of some classes."""
    size = draw.spread(64, 32768)
    picks, op = draw.spread(1, size / 32), draw.choice(["gather_elements", "take_along_axis"])
    before = _rows(draw, job, items // picks, size)
    return draw.index_dtype(replace(job, op=op, data_shape=(*before, size), shape=(*before, picks), axis=len(before)))


def plane_picks(draw: Draw, job: Job, items: int) -> Job:
    """One of many planes for each pixel, such as the score of its true class."""
    planes, batch = draw.spread(2, 150), draw.spread(1, 16)
    side = max(math.isqrt(min(items, _room(job, planes)) // batch), 2)
    job = replace(job, op="gather_elements", data_shape=(batch, planes, side, side), shape=(batch, 1, side, side))
    return draw.index_dtype(replace(job, axis=1, order=draw.choice(["random", "repeated"]), run=draw.spread(8, 256)))


def cached_table(draw: Draw, job: Job, items: int) -> Job:
    """Short rows from a table that outgrows a core's own cache, but fits the shared one."""
    after = _short_slice(draw)
    size = draw.spread(2**20, 2**24) // (math.prod(after) * np.dtype(job.dtype).itemsize)
    return draw.index_dtype(replace(job, data_shape=(size, *after), shape=(max(items // math.prod(after), 1),), axis=0))


def long_rows(draw: Draw, job: Job, items: int) -> Job:
    """A few very long rows, such as the images of a batch."""
    picks = min(draw.spread(1, 32), items)
    width = items // picks
    return replace(
        job, data_shape=(min(draw.spread(picks, 20 * picks), _room(job, width)), width), shape=(picks,), axis=0
    )


def short_rows(draw: Draw, job: Job, items: int) -> Job:
    size = draw.spread(2, 32)
    picks = draw.choice([1, size, draw.randint(1, size)])
    before, op = _rows(draw, job, items // picks, size), draw.choice(["gather_elements", "take_along_axis"])
    return draw.index_dtype(replace(job, op=op, data_shape=(*before, size), shape=(*before, picks), axis=len(before)))


def scalar_points(draw: Draw, job: Job, items: int) -> Job:
    rank = draw.randint(2, 4)
    side = draw.spread(64, min(items * 30, _room(job, 1))) ** (1 / rank)
    data_shape = tuple(draw.spread(side * 0.7, side) for _ in range(rank))
    return draw.index_dtype(replace(job, op="gather_nd", data_shape=data_shape, shape=(items, rank)))


def ordered(draw: Draw, job: Job, items: int) -> Job:
    """Filters, windows and repeats."""
    after = _short_slice(draw)
    count = max(items // math.prod(after), 1)
    size = min(draw.spread(count / 2, count * 10), _room(job, math.prod(after)))
    job = replace(job, data_shape=(size, *after), shape=(count,), axis=0)
    order = draw.choice(["sorted", "sorted", "consecutive", "consecutive", "repeated"])
    return draw.index_dtype(replace(job, order=order, run=job.run if order == "sorted" else draw.spread(4, 1024)))


def batched(draw: Draw, job: Job, items: int) -> Job:
    """Each item of a batch has its own indices: tokens of a sequence, points of a cloud, pixels of an image."""
    op, after = draw.choice(["gather", "gather", "gather_nd"]), draw.choice([(), (3,), (draw.spread(2, 512),)])
    between = (draw.spread(2, 16),) if op == "gather" and draw.random() < 0.3 else ()
    sizes = (draw.spread(2, 2048),) if op == "gather" else (draw.spread(2, 64), draw.spread(2, 64))
    width = math.prod(between + after)
    picks = draw.spread(1, min(math.prod(sizes), items // width))
    batch = _rows(draw, job, items // (picks * width), math.prod(sizes) * width)
    job = replace(job, op=op, data_shape=(*batch, *between, *sizes, *after), batch_dims=len(batch))
    if op == "gather_nd":
        return draw.index_dtype(replace(job, shape=(*batch, picks, len(sizes))))
    return draw.index_dtype(replace(job, shape=(*batch, picks), axis=len(batch + between)))


def cropped(draw: Draw, job: Job, items: int) -> Job:
    """`gather_elements` with indices that are smaller than the data on the other axes."""
    shape = draw.shape(min(items, _room(job, 8)), draw.randint(2, 3))
    data_shape = tuple(size + draw.spread(1, size) for size in shape)
    job = replace(job, op="gather_elements", data_shape=data_shape, shape=shape, axis=draw.randrange(len(shape)))
    return draw.index_dtype(job)


def masks(draw: Draw, job: Job, items: int) -> Job:
    """Images of labels, with long runs of one class."""
    depth, batch = draw.spread(2, 150), draw.spread(1, 16)
    side = max(math.isqrt(items // (depth * batch)), 2)
    job = replace(job, op="one_hot", shape=(batch, side, side), depth=depth, axis=draw.choice([1, 3]))
    return draw.index_dtype(replace(job, order="repeated", run=draw.spread(32, 4096)))


def short_encodings(draw: Draw, job: Job, items: int) -> Job:
    """One-hot rows of a few classes, or planes of a few labels."""
    plane = draw.choice([(), (), (draw.spread(2, 128),), (draw.randint(2, 19),) * 2])
    depth = draw.spread(2, 64 if plane else 20)
    count = max(items // (depth * math.prod(plane)), 1)
    return draw.index_dtype(replace(job, op="one_hot", shape=(count, *plane), depth=depth, axis=1))


def sparse(draw: Draw, job: Job, items: int) -> Job:
    dtype = job.dtype.replace("float16", "float32")  # SciPy has no float16
    job = replace(job, op="one_hot", shape=(max(items // 3, 1),), depth=draw.spread(2, 100_000), dtype=dtype)
    return draw.index_dtype(replace(job, sparse=True, rivals=("scipy", "sklearn")))


HABITS = {
    habit.__name__: habit
    for habit in (
        channels, few_columns, small_table, short_rows, scalar_points, ordered, batched, cropped,
        masks, short_encodings, sparse, planar_table, sparse_picks, plane_picks, cached_table, long_rows,
    )
}  # fmt: skip
