"""A fast path: a few labels become class numbers with a known depth, so that the shortcut can encode them.

Like a shortcut, this accepts less than the rules do, and leaves anything unusual to the operation.
"""

from typing import Any

import numpy as np

from hotgather._host import kernels
from hotgather._rules.labels.classes import Classes
from hotgather._rules.labels.keys import IGNORED
from hotgather._rules.plans import OneHotOptions
from hotgather._rules.types import Array, Shape

_FEW = 4096  # labels


def as_class_numbers(labels: Any, options: OneHotOptions) -> tuple[Array, tuple[Any, ...]] | None:
    """The numbers and the fields of their options, for a call with no `depth`."""
    multi, _, axis, on, off, dtype, mode, wraps, ignored, fill, classes, *rest = options
    if classes is None:
        largest = labels.item(labels.argmax()) if ignored is None and _is_array_of(labels, "iu") else -1
        # The general path names the label that makes a result too large.
        return (labels, (multi, largest + 1, *options[2:])) if largest >= 0 and largest * labels.size < 2**24 else None
    if classes.alphabet is not None or classes.depth >= 2**31 or wraps is not False or options.length is not None:
        return None
    columns = _columns(labels, classes, ignored) if ignored is None or type(ignored) is str else None
    if columns is None or columns.item(columns.argmin()) < 0:
        return None
    ignored = None if ignored is None else IGNORED  # so that `fill_value` is accepted as it would have been
    return columns, (multi, classes.depth, axis, on, off, dtype, mode, wraps, ignored, fill, None, *rest)


def _is_array_of(labels: Any, kinds: str) -> bool:
    return (
        type(labels) is np.ndarray and labels.dtype.kind in kinds and labels.dtype.isnative and 0 < labels.size <= _FEW
    )


def _columns(labels: Any, classes: Classes, ignored: str | None) -> Array | None:
    flat: Any
    shape: Shape
    if classes.types == {str}:
        if type(labels) is str:
            flat, shape = [labels], ()
        elif type(labels) is list and 0 < len(labels) <= _FEW and type(labels[0]) is str:
            flat, shape = labels, (-1,)
        elif _is_array_of(labels, "U"):
            flat, shape = labels.reshape(-1), labels.shape
        else:
            return None
    elif classes.are_integers and ignored is None and _is_array_of(labels, "iu"):
        if classes.channels and labels.shape[-1:] != (classes.channels,):
            return None
        flat, shape = labels.reshape(-1, classes.channels or 1), labels.shape[: labels.ndim - bool(classes.channels)]
    else:
        return None
    return kernels.active.look_up(classes.keys(() if ignored is None else (ignored,)), flat).reshape(shape)
