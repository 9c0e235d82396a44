"""Finding the distinct labels, with Python's dicts and NumPy."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from hotgather._fallback.items import raw
from hotgather._rules import chunks
from hotgather._rules.labels.forms import Part, objects
from hotgather._rules.types import Array


def factorize(parts: Sequence[Part]) -> tuple[Array, Array]:
    first: Any = parts[0].values
    if not isinstance(first, np.ndarray) or first.dtype.kind in "OSU":
        return _by_dict(parts, first.dtype if isinstance(first, np.ndarray) else None)
    arrays = [(raw(np.asarray(values)), nulls) for values, nulls in parts]
    distinct = np.unique(np.concatenate([np.unique(bits if nulls is None else bits[~nulls]) for bits, nulls in arrays]))
    codes, done = np.empty(sum(part.size for part in parts), np.int32), 0
    for bits, nulls in arrays:
        own, done = codes[done : done + len(bits)], done + len(bits)
        for box in chunks.boxes(bits.shape):
            own[box] = distinct.searchsorted(bits[box])
        if nulls is not None:
            own[nulls] = -1
    return codes, distinct.view(first.dtype)


def _by_dict(parts: Sequence[Part], dtype: Any) -> tuple[Array, Array]:
    known: dict[Any, int] = defaultdict(count().__next__)
    codes, done = np.full(sum(part.size for part in parts), -1, np.int32), 0
    for part in parts:
        for (cut,) in chunks.boxes((part.size,), chunks.CHUNK // 8):
            piece = part.cut(cut.start, cut.stop)
            labels, present = piece.tolist(), slice(None) if piece.nulls is None else ~piece.nulls
            labels = labels if piece.nulls is None else [label for label in labels if label is not None]
            codes[done:][cut][present] = np.fromiter(map(known.__getitem__, labels), np.int32, len(labels))
        done += part.size
    return codes, objects(known).astype(dtype or object, copy=False)
