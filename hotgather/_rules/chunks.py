"""Cutting arrays into pieces, so that NumPy's temporaries stay small and in the cache."""

from collections.abc import Iterator
from itertools import product

from hotgather._rules.types import Box, Shape

CHUNK = 2**16


def boxes(shape: Shape, limit: int | None = None) -> Iterator[Box]:
    """Cover `shape` in C order with boxes of at most `limit` elements, each contiguous in a C-ordered array."""
    if 0 in shape:
        return iter(())
    room = max(CHUNK if limit is None else limit, 1)
    cuts: list[list[slice]] = []
    for size in reversed(shape):
        step = min(size, room)
        cuts.insert(0, [slice(start, min(start + step, size)) for start in range(0, size, step)])
        room = room // size if step == size else 1
    return product(*cuts)
