"""Jobs from all that the functions allow: any operation, rank, axis, mode and layout."""

from dataclasses import replace

import numpy as np

from ..jobs import ALPHABET, Job
from .chance import Draw

OPERATIONS = {
    "one_hot": 6, "gather": 6, "gather_elements": 2, "take_along_axis": 2, "gather_nd": 2,
    "multi_hot": 1, "from_one_hot": 2, "fill": 1,
}  # fmt: skip


def draw_encoding(draw: Draw, job: Job, items: int) -> Job:
    depth = draw.spread(2, min(100_000 if draw.random() < 0.4 else 64, items))
    rank = draw.choice([1, 1, 2, 2, 3, 4]) if items >= 2 * depth else 0
    shape = draw.shape(items // depth, rank)
    if job.op == "multi_hot":
        return replace(job, depth=depth, shape=(*shape, draw.spread(1, min(depth, 50))))
    job = replace(job, depth=depth, shape=shape, axis=draw.choice([rank, draw.randint(0, rank)]))
    if job.op == "one_hot" and job.dtype != "complex128" and draw.random() < 0.2:
        job = replace(job, on=7, off=2)
    return replace(job, letters=job.op == "one_hot" and rank > 0 and depth < len(ALPHABET) and draw.random() < 0.15)


def draw_gather(draw: Draw, job: Job, items: int) -> Job:
    itemsize = np.dtype(job.dtype).itemsize
    row = draw.choice([1, 1, 2, 3, draw.spread(1, 64), draw.spread(1, 2**20 // itemsize), draw.spread(1, 4096)])
    row = min(row, items)
    outer = 1 if job.op == "gather_nd" or draw.random() < 0.6 else draw.spread(1, items // row)
    count = max(items // row // outer, 1)
    size = draw.spread(2, max(min(count * 30, 2**28 // (itemsize * row * outer)), 2))
    before = draw.shape(outer, draw.randint(1, 2)) if outer > 1 else ()
    after = draw.shape(row, draw.randint(1, 2)) if row > 1 else ()
    if job.op in ("gather_elements", "take_along_axis"):
        return replace(job, data_shape=(*before, size, *after), shape=(*before, count, *after), axis=len(before))
    shape = draw.shape(count, draw.randint(int(count > 1), 2))
    if job.op == "gather":
        return replace(job, data_shape=(*before, size, *after), shape=shape, axis=len(before))
    coordinates = draw.randint(1, 3)
    return replace(job, data_shape=draw.shape(size, coordinates) + after, shape=(*shape, coordinates))


def draw_anything(draw: Draw, job: Job, items: int) -> Job:
    op = draw.choices(list(OPERATIONS), list(OPERATIONS.values()))[0]
    if op == "fill":
        return replace(job, op=op, shape=draw.shape(items, draw.randint(1, 5)), on=draw.choice([0, 1, 7]))
    job = replace(job, op=op, order=draw.rarely("random", "sorted", "repeated"))
    if op == "from_one_hot":
        job = replace(job, layout=draw.rarely("c", "fortran", "sliced"))  # a broadcast one would have empty rows
        job = replace(job, dtype=job.dtype.replace("complex128", "float64"))  # complex numbers have no order
    else:
        job = replace(job, layout=draw.rarely("c", "fortran", "sliced", "broadcast"))
        modes = ["fill"] if job.encodes else ["fill", "clip", "wrap"]
        job = replace(job, mode=draw.rarely("raise", *modes), out=draw.random() < 0.15)
    return draw.index_dtype((draw_encoding if job.encodes or op == "from_one_hot" else draw_gather)(draw, job, items))
