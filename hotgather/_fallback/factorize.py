"""Finding the distinct labels, with Python's dicts and NumPy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from hotgather._fallback.items import raw
from hotgather._rules import chunks
from hotgather._rules.labels.forms import Part, Text, object_array
from hotgather._rules.types import Array, DType


def factorize(parts: Sequence[Part]) -> tuple[Array, Array]:
    first = parts[0].values
    if not isinstance(first, np.ndarray) or first.dtype.kind in "OSU":
        return _factorize_with_dict(parts, first.dtype if isinstance(first, np.ndarray) else None)
    arrays = [(raw(np.asarray(values)), nulls) for values, nulls in parts]
    distinct = np.unique(np.concatenate([np.unique(bits if nulls is None else bits[~nulls]) for bits, nulls in arrays]))
    codes, done = np.empty(sum(part.size for part in parts), np.int32), 0
    for bits, nulls in arrays:
        part_codes = codes[done : done + len(bits)]
        done += len(bits)
        for box in chunks.boxes(bits.shape):
            part_codes[box] = distinct.searchsorted(bits[box])
        if nulls is not None:
            part_codes[nulls] = -1
    return codes, distinct.view(first.dtype)


def _factorize_with_dict(parts: Sequence[Part], dtype: DType | None) -> tuple[Array, Array]:
    known: dict[Any, int] = defaultdict(count().__next__)  # a new label gets the next code
    codes, done = np.empty(sum(part.size for part in parts), np.int32), 0
    is_text = isinstance(parts[0].values, Text) and not parts[0].values.is_bytes
    for part in parts:
        if isinstance(part.values, Text):  # read as bytes, so that only the distinct strings need decoding
            part = Part(Text(part.values.entries, part.values.buffers, is_bytes=True), part.nulls)
        for piece in _pieces(part):
            labels, piece_codes = piece.tolist(), codes[done : done + piece.size]
            if piece.nulls is None:
                piece_codes[:] = np.fromiter(map(known.__getitem__, labels), np.int32, len(labels))
            else:
                piece_codes[:] = [-1 if label is None else known[label] for label in labels]
            done += len(labels)
    distinct = [label.decode(errors="surrogateescape") for label in known] if is_text else known
    return codes, object_array(distinct).astype(dtype or object, copy=False)


def _pieces(part: Part) -> Iterable[Part]:
    """Cut a part into short pieces, so that few Python objects exist at once."""
    size, step = part.size, max(chunks.CHUNK // 8, 1)
    if 0 < size <= step:
        return [part]
    return (part.cut(start, min(start + step, size)) for start in range(0, size, step))
