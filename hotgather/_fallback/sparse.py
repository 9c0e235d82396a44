"""The structure of a CSR result in NumPy."""

from collections.abc import Sequence

import numpy as np

from hotgather._rules import chunks
from hotgather._rules.labels.forms import index_dtype
from hotgather._rules.types import Array


def compress(columns: Sequence[Array], sizes: Sequence[int]) -> tuple[Array, Array]:
    rows, count, end = len(columns[0]), len(columns), 0
    dtype = index_dtype(rows * count, sum(sizes))
    indices, offsets = np.empty(rows * count, dtype), np.arange(0, rows * count + 1, count, dtype=dtype)
    for (cut,) in chunks.boxes((rows,), max(chunks.CHUNK // count, 256)):
        block = indices[end : end + (cut.stop - cut.start) * count].reshape(-1, count)
        first, has_gaps = 0, False
        for target, column, size in zip(block.T, columns, sizes, strict=True):
            labels = column[cut].astype(column.dtype.newbyteorder("="))  # a copy, which no other thread can change
            np.add(labels, first, out=target, dtype=dtype, casting="unsafe")
            if labels.item(labels.argmin()) < 0 or labels.item(labels.argmax()) >= size:
                has_gaps = True
                target |= -((labels < 0) | (labels >= size)).view(np.int8)  # sets those out of range to -1
            first += size
        ends = offsets[cut.start + 1 : cut.stop + 1]
        if has_gaps:
            stored = block.reshape(-1) >= 0
            ends[...] = stored.cumsum(dtype=dtype)[count - 1 :: count] + end
            indices[end : ends[-1]] = block.reshape(-1).compress(stored)
        elif end != cut.start * count:
            ends -= cut.start * count - end
        end = int(ends[-1])
    return indices[:end], offsets
